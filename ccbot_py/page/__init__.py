"""One parse of a capture gives its links, text, metadata and language."""
