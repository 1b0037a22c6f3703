"""Reading a release: the CDX API, `lookup` and `show`."""
