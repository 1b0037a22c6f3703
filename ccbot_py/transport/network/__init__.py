"""Requests over sockets: lookup, TLS, HTTP/1.1 and HTTP/2."""
