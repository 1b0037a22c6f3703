"""The CrawlDb: every known URL with its state, and the stages that read and write it."""
