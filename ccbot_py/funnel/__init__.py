"""The crawl funnel: counts from outcome rows, and their tables and plots."""
