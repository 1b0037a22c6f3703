"""What the real CCBot did, by a server's own logs."""
