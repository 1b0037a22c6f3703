"""What scripts/bench runs. Timings live here and never in the tests."""
