"""The columns of the stored tables. Times are epoch seconds on the crawl's clock."""

from types import UnionType
from typing import get_args

from msgspec import structs

from ccbot_py.outcomes import BROKE_OFF, Outcome, Row, SideRequest

CRAWLDB = {
    "url": "VARCHAR",
    "key": "UBIGINT",  # see urls.keys
    "origin": "VARCHAR",
    "domain": "VARCHAR",  # registered, by the ICANN part of the Public Suffix List
    "shard": "INTEGER",  # a hash of the domain; modulo the number of partitions, the partition
    # Nutch's CrawlDatum
    "state": "TINYINT",  # policies.columns.State
    "score": "DOUBLE",
    "next_fetch": "DOUBLE",
    "interval_days": "DOUBLE",
    "retries": "INTEGER",
    "signature": "VARCHAR",
    "modified": "DOUBLE",  # when the present content was first seen
    "last_seen": "DOUBLE",  # when a link, a sitemap or a seed list last named it
    # What it is scored by
    "seed_score": "DOUBLE",  # NULL unless it is a seed
    "priority": "DOUBLE",
    "inlinks": "INTEGER",  # the most that any one run has found
    "run_inlinks": "INTEGER",
    "inlinks_run": "INTEGER",  # the run that found `run_inlinks`
    # How it was found
    "found": "BIGINT",  # depth, then order of discovery; see FOUND
    "via": "VARCHAR",  # seed, link, sitemap or redirect
    "parent": "VARCHAR",
    "hops": "INTEGER",
    "linked_from": "VARCHAR",  # the latest page to link to it
    # Its last fetch
    "last_run": "INTEGER",  # with an outcome, even `skipped`
    "fetch_time": "DOUBLE",
    "target": "VARCHAR",
    "content_time": "DOUBLE",
    "server": "VARCHAR",
    "server_time": "DOUBLE",  # for If-Modified-Since; or LOST
}

# The `server_time` of a URL whose last answer the archive no longer holds. The next one ends that.
LOST = 0

# One number that is smaller for the shallower, then the earlier, way to a URL: the depth, the
# number of the row that names it, and its place in that row's links.
DEPTH_SHIFT = 48
FOUND = "((({depth})::BIGINT << 48) + (({seq})::BIGINT << 16) + least({place}, 65535))"

_SQL_TYPES: dict[object, str] = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    list[str]: "VARCHAR[]",
    list[float]: "DOUBLE[]",
    list[float | None]: "DOUBLE[]",
    list[tuple[str, str]]: "VARCHAR[][]",
}


def _columns(row: type[Row]) -> dict[str, str]:
    columns = {}
    for field in structs.fields(row):
        is_optional = isinstance(field.type, UnionType)
        columns[field.name] = _SQL_TYPES[get_args(field.type)[0] if is_optional else field.type]
    return columns


OUTCOMES, REQUESTS = _columns(Outcome), _columns(SideRequest)

# SQL for an outcome that brought a page, and did not break off.
WHOLE_CONTENT = f"status = 'success' AND coalesce(truncated, '') NOT IN {BROKE_OFF}"
# SQL for the parts of a normalised URL.
ORIGIN = "regexp_extract({url}, '^[a-z]+://[^/]+')"
HOST = r"regexp_extract({url}, '^[a-z]+://(\[[^\]]+\]|[^/:]+)', 1)"


def key(url: str) -> str:
    """SQL for a URL's key. DuckDB's md5_number_lower gives the same, four times as slowly."""
    return f"(md5_number({url}) >> 64)::UBIGINT"


def due_from(table: str = "") -> str:
    """SQL for the time from which a URL is due. That is any time if it was never tried, or if its
    capture is lost and no try has failed since."""
    return f"""
        CASE WHEN {table}fetch_time IS NULL OR ({table}server_time = {LOST} AND {table}retries = 0)
             THEN '-inf'::DOUBLE ELSE {scheduled_from(table)} END"""


def scheduled_from(table: str = "") -> str:
    """A tenth of the interval early, so that a monthly crawl never just misses a page."""
    return f"({table}next_fetch - 8640 * {table}interval_days)"


def features(now: float) -> str:
    """SQL for the columns of policies.columns.Pages, in order, and then `failed_tries`.

    A URL that is due only because its capture is lost is ranked as if a try had failed, and so goes
    last. Otherwise a crawl whose data is moved away after each run would never get further.
    """
    is_early = f"server_time = {LOST} AND {scheduled_from()} > {now!r}"
    return f"""
        url, key, coalesce(seed_score, 0) AS seed_score, inlinks,
        coalesce(priority, 0) AS priority, found >> {DEPTH_SHIFT} AS depth, state,
        if({is_early}, greatest(retries, 1), retries) AS retries,
        greatest(0, floor(({now!r} - next_fetch) / 86400)) AS overdue_days,
        CASE WHEN seed_score IS NULL THEN greatest(0, floor(({now!r} - last_seen) / 86400))
             ELSE 0 END AS unseen_days,
        retries AS failed_tries"""
