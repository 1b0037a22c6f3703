"""What to request next, and when."""
