"""From evidence to findings. Each rule is a function that yields what it finds."""
