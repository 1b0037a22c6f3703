"""The fetcher: politeness, robots.txt, redirects and outcomes."""
