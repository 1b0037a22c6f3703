"""What a check saw of a site."""
