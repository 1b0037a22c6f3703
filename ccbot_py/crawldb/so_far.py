"""What a run has done so far, as its next round needs to know."""

from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.outcomes import Outcome

_HOST = schema.HOST.format(url="url")


def outcomes_by_host(store: Store, run: Run) -> dict[str, int]:
    if not run.outcomes:
        return {}
    return dict(
        store.rows(
            f"SELECT {_HOST}, count(*) FROM {store.outcomes([run.id])} GROUP BY ALL ORDER BY ALL"
        )
    )


def open_redirects(store: Store, run: Run) -> list[tuple[str, int, int]]:
    """URL, depth and hops of each redirect's target that is to be followed and has no outcome."""
    if not run.outcomes:
        return []
    outcomes = store.outcomes([run.id])
    return store.rows(f"""
        SELECT target, min(depth), min(hops) + 1 FROM {outcomes}
        WHERE status = 'redirect' AND links IS NOT NULL AND followed IS DISTINCT FROM false
          AND target NOT IN (SELECT url FROM {outcomes})
        GROUP BY target ORDER BY count(followed) DESC, min(seq)""")


def sitemaps_read(store: Store, run: Run) -> dict[str, tuple[str, int, list[str]]]:
    """By URL: for which origin, how many URLs it gave, and the sitemaps that it leads to."""
    if not store.manifest.has_rows(run):
        return {}
    rows = store.rows(f"""
        SELECT url, origin, coalesce(len(links), 0),
               coalesce(sitemaps, if(target IS NULL, [], [target]))
        FROM {store.requests([run.id])} WHERE kind = 'sitemap' AND started IS NOT NULL""")
    return {url: (origin, urls, sitemaps) for url, origin, urls, sitemaps in rows}


def open_sitemaps(store: Store, run: Run) -> list[tuple[str, str, int, int]]:
    """URL, origin, level and hops of each sitemap that was announced and has no row."""
    if not store.manifest.has_rows(run):
        return []
    rows = store.rows(f"""
        SELECT url, kind, origin, sitemaps, target FROM {store.requests([run.id])} ORDER BY seq""")
    named: dict[str, tuple[str, int, int]] = {}
    for url, kind, origin, sitemaps, target in rows:
        _, level, hops = named.get(url, (origin, -1, 0)) if kind == "sitemap" else (origin, -1, 0)
        for child in sitemaps or ():
            named.setdefault(child, (origin, level + 1, 0))
        if kind == "sitemap" and target:
            named.setdefault(target, (origin, level, hops + 1))
    done = {url for url, kind, *_ in rows if kind == "sitemap"}
    return [(url, *rest) for url, rest in named.items() if url not in done]


def listed_by_host(store: Store, run: Run) -> dict[str, int]:
    """The URLs on the fetch list that have no outcome yet."""
    if not (fetch_list := store.manifest.fetch_list):
        return {}
    done = f"(SELECT key FROM {store.crawldb()} WHERE last_run = {run.id})"
    return dict(
        store.rows(f"""
        SELECT {_HOST}, count(*) FROM {store.table(fetch_list.parts, {})}
        ANTI JOIN {done} USING (key) GROUP BY ALL ORDER BY ALL""")
    )


def outcome_rows(store: Store, run: Run) -> list[Outcome]:
    """In order, and without their links."""
    select = f"SELECT * EXCLUDE (links, unfollowed, hosts) FROM {store.outcomes([run.id])}"
    return store.structs(Outcome, f"{select} ORDER BY seq")
