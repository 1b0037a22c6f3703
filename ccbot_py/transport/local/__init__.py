"""Requests answered in this process: by a folder, an app or a WARC file."""
