"""Running a check: its start, its crawl and what it saves."""
