"""A user's Scrapy spider, fed by the crawl and bound by its rules."""
