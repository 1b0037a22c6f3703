"""What `check` learns from one response. The page workers compute it, in their one parse."""
