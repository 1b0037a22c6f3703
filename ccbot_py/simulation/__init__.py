"""Months of crawling by the production engine, on a generated web."""
