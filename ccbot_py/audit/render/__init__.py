"""`check --render`: what a visitor's browser shows, held against what CCBot saved."""
