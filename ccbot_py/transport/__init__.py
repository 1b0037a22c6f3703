"""Request in, raw exchange out: HTTP/1.1, HTTP/2, a folder, an app or a WARC file."""
