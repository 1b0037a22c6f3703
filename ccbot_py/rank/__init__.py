"""The web graph, and the ranks that tell the generator which domains matter."""
