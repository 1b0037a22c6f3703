"""`ccbot explain`: the story of one URL."""
