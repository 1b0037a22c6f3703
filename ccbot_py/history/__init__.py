"""What the real CCBot saved, by Common Crawl's index and archives."""
