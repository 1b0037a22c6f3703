"""URLs as the crawler sees them: one spelling each, their parts, and where they come from."""
