"""`replay.html`: a simulated crawl, played from its stored rows."""
