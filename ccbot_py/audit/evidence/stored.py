"""Read evidence back from a crawl directory: its tables, and the captures that they point to."""

from pathlib import Path
from typing import TypeVar

import msgspec

from ccbot_py.archive.reader import record_at, stored_exchange
from ccbot_py.audit.evidence.evidence import Evidence, Unfollowed
from ccbot_py.audit.evidence.signals import parse_html
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import Outcome, Row, SideRequest
from ccbot_py.urls.normalize import resolve, resolve_all

SOURCES = 3  # pages that are named for a broken link
_MAX_SOURCE_PARSES = 200

R = TypeVar("R", Outcome, SideRequest)

# A page's links are many, and stay in the tables.
_WITHOUT_LINKS = (
    "* EXCLUDE (links, hosts) "
    "REPLACE (CASE WHEN status = 'redirect' THEN unfollowed END AS unfollowed)"
)


def outcome_rows(store: Store, where: str = "true", *parameters: object) -> list[Outcome]:
    """Each URL's last outcome, in the order of the crawl."""
    select = f"SELECT {_WITHOUT_LINKS} FROM {store.outcomes()} WHERE {where}"
    return _latest(store, Outcome, select, parameters)


def request_rows(store: Store, columns: str, where: str, *parameters: object) -> list[SideRequest]:
    select = f"SELECT {columns} FROM {store.requests()} WHERE {where}"
    return _latest(store, SideRequest, select, parameters)


def _latest(store: Store, kind: type[R], select: str, parameters: tuple[object, ...]) -> list[R]:
    rows = store.rows(f"{select} ORDER BY seq", *parameters)
    names = [column[0] for column in store.db.description]
    structs = (msgspec.convert(dict(zip(names, row, strict=True)), kind) for row in rows)
    return list({row.url: row for row in structs}.values())


def capture(root: Path, row: Row) -> Exchange | None:
    """The response as it was archived."""
    if row.filename is None or row.offset is None or row.length is None:
        return None
    return stored_exchange(record_at(root / row.filename, row.offset, row.length))


def add_rows(evidence: Evidence, store: Store, rows: list[Outcome] | list[SideRequest]) -> None:
    """Only responses that have not been read yet are taken from the WARCs."""
    for row in rows:
        read = row.url in evidence.readings
        evidence.add(row, None if read else capture(store.directory.root, row))


def add_everything(evidence: Evidence, store: Store) -> None:
    add_rows(evidence, store, request_rows(store, "*", "true"))
    add_rows(evidence, store, outcome_rows(store))


def add_links(evidence: Evidence, store: Store) -> None:
    """What the links tell: those that were not followed, and who links to dead URLs."""
    rows = store.rows("""
        SELECT target, reason, min(source) FROM unfollowed
        WHERE reason != 'suffix' AND target NOT IN (SELECT url FROM crawldb)
        GROUP BY ALL ORDER BY ALL""")
    evidence.unfollowed = [Unfollowed(*row) for row in rows]
    rows = store.rows(f"""
        SELECT target, min(source, {SOURCES}) FROM links
        WHERE target IN (SELECT url FROM outcomes WHERE status IN ('failed', 'redirect'))
        GROUP BY target""")
    evidence.sources = dict(rows)
    clickable: dict[str, set[str | None]] = {}
    for url, row in evidence.outcomes.items():
        if row.status == "failed" and (sources := evidence.sources.get(url)):
            for source in sources:
                if source not in clickable and len(clickable) < _MAX_SOURCE_PARSES:
                    page = capture(store.directory.root, evidence.outcomes[source])
                    clickable[source] = _clickable(page) if page else set()
            if not any(url in clickable.get(source, {url}) for source in sources):
                evidence.unseen_links.add(url)


def _clickable(page: Exchange) -> set[str | None]:
    """Where a visitor can go from the page: all but its <link>s, scripts and images."""
    root = parse_html(page)
    base = root.css_first("base[href]")
    url = (base and resolve(page.url, base.attributes["href"] or "")) or page.url
    nodes = root.css("a[href], area[href], frame[src], iframe[src]")
    hrefs = [node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes]
    for node in root.css("meta[http-equiv][content]"):
        hrefs.append((node.attributes["content"] or "").partition("=")[2].strip("'\" "))
    return set(resolve_all(url, hrefs))
