"""What to request next, and when. Nothing here does I/O or reads a clock."""
