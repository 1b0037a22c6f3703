"""Links that were refused when they were found, and that the crawl now accepts.

The page that holds one may answer 304 for ever, or not be due, so the link would not be found
again. Every run therefore puts the stored refusals to its own scope. That takes no record of the
old rules, and so covers whatever changed: the scope, a mapping, a filter's code or an opt-out.
"""

from collections.abc import Callable, Iterator

from ccbot_py.crawldb.answers import answer_rows, find_answers
from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store, parquet
from ccbot_py.scope import Scope

# These refusals come from the page or the sitemap itself, and no change of scope lifts them.
_NOT_BY_SCOPE = ("nofollow", "cross-submit", "redirect-limit")
_ROWS_AT_ONCE = 50_000


def admit_refused(merger: Merger, scope: Scope, run: Run) -> None:
    """Merge them into the CrawlDb, as if they had been found now. The caller commits."""
    store = merger.store
    if not _find_accepted(store, scope, merger.settings.sitemaps, run):
        return
    find_answers(store)
    tables = [_of_pages(store, rows) for rows in answer_rows(store)]
    if merger.settings.sitemaps:
        tables.append(_of_sitemaps(store))
    news = []
    for table in tables:
        store.run(f"""
            CREATE OR REPLACE TEMP TABLE mentions AS FROM {table} SEMI JOIN accepted USING (url)""")
        _drop_unheard(store, scope)
        if select := _news(store, run):
            news.append([select])
    if news:
        merger.merge(news, run.started, run.id)


def _find_accepted(store: Store, scope: Scope, sitemaps: bool, run: Run) -> bool:
    """Make the table `accepted`: once refused, now in scope, and not yet named in this run.

    Whether there are any. In most runs there are none, so this does not yet ask whether the links
    still stand.
    """
    manifest = store.manifest
    tables = list(store.in_batches(manifest.outcomes, schema.OUTCOMES))
    if sitemaps:
        tables += store.in_batches(manifest.requests, schema.REQUESTS)
    store.run("CREATE OR REPLACE TEMP TABLE refused (url VARCHAR)")
    insert = "INSERT INTO refused SELECT DISTINCT url FROM "
    if not sum(store.value(insert + _refusals(table)) for table in tables):
        return False
    origin = schema.ORIGIN.format(url="url")
    origins = f"SELECT DISTINCT {origin} FROM refused"
    named = f"(SELECT url FROM {store.crawldb()} WHERE last_seen >= {run.started!r})"
    candidates = f"""
        SELECT DISTINCT url FROM refused ANTI JOIN {named} USING (url)
        WHERE {origin} IN (FROM origins_in_scope)"""
    found = _keep(store, "origins_in_scope", origins, scope.includes)
    found = found and _keep(store, "accepted", candidates, lambda url: not scope.refusal(url))
    store.run("DROP TABLE refused")
    return found


def _refusals(rows: str, columns: str = "seq") -> str:
    """SQL for the URLs that scope refused in these rows, each beside its row's `columns`."""
    return f"""(
        SELECT pair[1] AS url, * EXCLUDE (pair) FROM (
            SELECT {columns}, unnest(unfollowed) AS pair,
                   generate_subscripts(unfollowed, 1) AS place FROM {rows})
        WHERE pair[2] NOT IN {_NOT_BY_SCOPE})"""


def _of_pages(store: Store, rows: str) -> str:
    """The refused links and redirects of pages that the CrawlDb has."""
    depths = f"(SELECT url, found >> {schema.DEPTH_SHIFT} AS own_depth FROM {store.crawldb()})"
    return _refusals(
        f"{rows} JOIN {depths} USING (url)",
        """seq, url AS parent, url AS speaker, if(status = 'redirect', 'redirect', 'link') AS via,
           least(own_depth + (status = 'success')::INTEGER, 32767) AS depth,
           if(status = 'redirect', hops + 1, 0) AS hops""",
    )


def _of_sitemaps(store: Store) -> str:
    """The refused entries of each site's sitemaps, as of the last run that read any."""
    latest = f"""(
        FROM {store.requests()} SEMI JOIN (
            SELECT origin, max(run) AS run FROM {store.requests()}
            WHERE kind = 'sitemap' AND http_status = 200 GROUP BY origin) USING (origin, run)
        WHERE kind = 'sitemap')"""
    return _refusals(
        latest,
        "seq, url AS parent, origin || '/' AS speaker, 'sitemap' AS via, 1 AS depth, 0 AS hops",
    )


def _drop_unheard(store: Store, scope: Scope) -> None:
    """From the table `mentions`. A page or a site that is now left out has no say."""
    pages = "SELECT DISTINCT speaker FROM mentions WHERE via <> 'sitemap'"
    _keep(store, "pages", pages, lambda url: not scope.refusal(url))
    sites = "SELECT DISTINCT speaker FROM mentions WHERE via = 'sitemap'"
    _keep(store, "sites", sites, lambda url: scope.includes(url.removesuffix("/")))
    store.run("""
        DELETE FROM mentions
        WHERE NOT if(via = 'sitemap', speaker IN (FROM sites), speaker IN (FROM pages))""")


def _news(store: Store, run: Run) -> str | None:
    found = schema.FOUND.format(depth="depth", seq="seq", place="place")
    path, count = store.write_scratch(f"""
        SELECT url, {run.started!r}::DOUBLE AS seen, {found} AS found, via, parent, hops,
               if(via = 'link', 1, NULL) AS inlinks, if(via = 'link', parent, NULL) AS linked_from
        FROM mentions""")
    return f"FROM {parquet([path])}" if count else None


def _keep(store: Store, table: str, select: str, test: Callable[[str], bool]) -> bool:
    """Make a table of those of the selected URLs that pass a test in Python. Whether any did."""
    store.run(f"CREATE OR REPLACE TEMP TABLE {table} (url VARCHAR)")
    has_rows = False
    for urls in _pieces(store, select):
        if passed := list(filter(test, urls)):
            store.rows(f"INSERT INTO {table} SELECT unnest(?::VARCHAR[])", passed)
            has_rows = True
    return has_rows


def _pieces(store: Store, select: str) -> Iterator[list[str]]:
    size = store.value(f"CREATE OR REPLACE TEMP TABLE untested AS {select}")
    for start in range(0, size, _ROWS_AT_ONCE):
        some = f"FROM untested WHERE rowid >= {start} AND rowid < {start + _ROWS_AT_ONCE}"
        yield [url for (url,) in store.rows(some)]
