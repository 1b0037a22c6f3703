"""The crawler's rules, seen only from outside: by the server's log, the tables and the archive.

They hold however the fetcher, the frontier and the CrawlDb are built.
"""
