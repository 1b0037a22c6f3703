"""The columns of the stored tables. Times are epoch seconds on the crawl's clock."""

CRAWLDB = {
    "url": "VARCHAR",
    "key": "UBIGINT",  # see fetch.supply.url_key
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
    "server_time": "DOUBLE",
}

# One number that is smaller for the shallower, then the earlier, way to a URL: the depth, the
# number of the row that names it, and its place in that row's links.
DEPTH_SHIFT = 48
FOUND = "((({depth})::BIGINT << 48) + (({seq})::BIGINT << 16) + least({place}, 65535))"

_ROW = {
    "run": "INTEGER",
    "seq": "BIGINT",
    "url": "VARCHAR",
    "reason": "VARCHAR",
    "detail": "VARCHAR",
    "started": "DOUBLE",
    "ended": "DOUBLE",
    "captured": "DOUBLE",
    "wait": "DOUBLE",
    "http_status": "INTEGER",
    "bytes": "BIGINT",
    "truncated": "VARCHAR",
    "target": "VARCHAR",
    "links": "VARCHAR[]",
    "unfollowed": "VARCHAR[][]",
    "hosts": "VARCHAR[]",
    "filename": "VARCHAR",
    "offset": "BIGINT",
    "length": "BIGINT",
    "signals": "VARCHAR",
}

# These two mirror Outcome and SideRequest in ccbot_py.outcomes.
OUTCOMES = _ROW | {
    "status": "VARCHAR",
    "fetch_state": "VARCHAR",
    "listed": "BOOLEAN",
    "depth": "INTEGER",
    "hops": "INTEGER",
    "followed": "BOOLEAN",
    "server": "VARCHAR",
    "server_time": "DOUBLE",
    "http_version": "VARCHAR",
    "tls_version": "VARCHAR",
    "ip": "VARCHAR",
    "media_type": "VARCHAR",
    "links_cut": "BOOLEAN",
    "digest": "VARCHAR",
}
REQUESTS = _ROW | {
    "kind": "VARCHAR",
    "origin": "VARCHAR",
    "text": "VARCHAR",
    "content_type": "VARCHAR",
    "crawl_delay": "DOUBLE",
    "sitemaps": "VARCHAR[]",
    "priorities": "DOUBLE[]",
    "intervals": "DOUBLE[]",
    "problems": "VARCHAR[]",
}

# SQL for the parts of a normalised URL.
ORIGIN = "regexp_extract({url}, '^[a-z]+://[^/]+')"
HOST = r"regexp_extract({url}, '^[a-z]+://(\[[^\]]+\]|[^/:]+)', 1)"


def due_from(table: str = "") -> str:
    """SQL for the time from which a URL is due: a tenth of its interval early, so that a monthly
    crawl never just misses a page, and at any time if it was never tried."""
    return (
        f"CASE WHEN {table}fetch_time IS NULL THEN '-inf'::DOUBLE"
        f" ELSE {table}next_fetch - 8640 * {table}interval_days END"
    )


def features(now: float) -> str:
    """SQL for the columns of policies.columns.Pages, in order."""
    return f"""
        key, coalesce(seed_score, 0) AS seed_score, inlinks, coalesce(priority, 0) AS priority,
        found >> {DEPTH_SHIFT} AS depth, state, retries,
        greatest(0, floor(({now!r} - next_fetch) / 86400)) AS overdue_days,
        CASE WHEN seed_score IS NULL THEN greatest(0, floor(({now!r} - last_seen) / 86400))
             ELSE 0 END AS unseen_days"""
