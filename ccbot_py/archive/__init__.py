"""Captures as bytes on disk: WARC, WAT and WET records, index lines, and segments."""
