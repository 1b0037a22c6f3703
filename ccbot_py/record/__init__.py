"""What the real CCBot did: in Common Crawl's archives, and in your server's logs."""
