"""The two indexes: ZipNum for the CDX API, and the URL Index in Parquet."""
