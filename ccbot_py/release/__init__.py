"""A crawl directory as a Common Crawl release: lists, indexes, queries, opt-outs."""
