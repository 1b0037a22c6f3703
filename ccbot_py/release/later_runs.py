"""The archived pages that robots.txt has closed since. Only the CrawlDb's rows can tell."""

from functools import lru_cache
from pathlib import Path

from ccbot_py.crawldb.store.directory import Directory


def disallowed_urls(root: Path) -> frozenset[str]:
    """A later failure changes nothing. Only a response shows that the URL is open again."""
    directory = Directory(root)
    if directory.exists:
        directory.load()
    if len(directory.manifest.runs) < 2:  # a run gives each URL one outcome
        return frozenset()
    return _read(root, directory.manifest.generation, directory.manifest.runs[-1].wall_started)


@lru_cache(1)
def _read(root: Path, *version: float) -> frozenset[str]:
    """The answer is kept for that `version` of the state, since a program may ask page by page."""
    from ccbot_py.crawldb.store.views import read_store  # DuckDB is slow to import

    with read_store(root) as store:
        rows = store.rows(f"""
            SELECT url FROM {store.outcomes()}
            WHERE url IN (SELECT url FROM {store.outcomes()} WHERE reason = 'robots-disallow')
            GROUP BY url
            HAVING max(seq) FILTER (reason = 'robots-disallow')
                 > max(seq) FILTER (http_status IS NOT NULL)""")
    return frozenset(url for (url,) in rows)
