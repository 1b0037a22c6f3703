"""Update: fold the fetch tasks' journals into the outcome tables and the CrawlDb, in one commit."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from ccbot_py.archive import journal
from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Part
from ccbot_py.crawldb.store.sql import Store, empty, quoted_file
from ccbot_py.outcomes import BROKE_OFF

# A row holds all of a page's links, so it can be anything from 100 bytes to 50 MB. DuckDB takes
# thousands of rows at a time from one file; only small files keep that within memory.
SLICE_BYTES = 16_000_000


def update(merger: Merger) -> int:
    """Fold in the closed journals. Returns the number of outcomes."""
    store = merger.store
    directory, manifest = store.directory, store.manifest
    journal.recover_returned(directory.root)
    if not (folders := directory.journals()):
        return 0
    journal.recover(directory.root, folders)
    run, count = manifest.runs[-1], 0
    news: list[list[str]] = []
    for folder in folders:
        if (first := _first_seq(folder)) is None:
            continue
        if run.crawl not in manifest.unreleased:
            manifest.unreleased.append(run.crawl)
        # Each task counted its own rows. From here on, no two rows have one number.
        shift = manifest.next_seq - first
        outcomes = _store_rows(
            store, folder / journal.OUTCOMES, manifest.outcomes, schema.OUTCOMES, shift
        )
        requests = _store_rows(
            store, folder / journal.REQUESTS, manifest.requests, schema.REQUESTS, shift
        )
        for each in outcomes:
            rows, redirects = _take_note(store, each, "status = 'redirect'")
            count += rows
            run.may_have_redirects |= redirects > 0
            news.append([_fetches(each), _links(each), *([_redirects(each)] if redirects else [])])
        for each in requests:
            _, sitemaps = _take_note(store, each, "kind = 'sitemap' AND len(links) > 0")
            news += [[_sitemaps(each)]] if sitemaps else []
    if news:
        merger.merge(news, run.clock, run.id)
    run.outcomes += count
    manifest.journal += len(folders)
    directory.commit()
    return count


def _take_note(store: Store, table: str, condition: str) -> tuple[int, int]:
    """Move the row counter and the run's clock past these rows. Returns how many there are, and
    how many meet the condition."""
    manifest, run = store.manifest, store.manifest.runs[-1]
    rows, meeting, last, time = store.rows(f"""
        SELECT count(*), count(*) FILTER ({condition}), max(seq), max(ended) FROM {table}""")[0]
    manifest.next_seq = max(manifest.next_seq, (last or 0) + 1)
    run.clock = max(run.clock, time or 0)
    return rows, meeting


def _first_seq(folder: Path) -> int | None:
    firsts = []
    for path in folder / journal.OUTCOMES, folder / journal.REQUESTS:
        if not _is_empty(path):
            with path.open("rb") as file:
                firsts.append(json.loads(file.readline()).get("seq", 0))
    return min(firsts, default=None)


def journal_rows(path: Path, columns: Mapping[str, str]) -> str:
    """SQL that stands for one of the journal's files as a table."""
    if _is_empty(path):
        return empty(columns)
    types = ", ".join(f"\"{name}\": '{kind}'" for name, kind in columns.items())
    return (
        f"read_json({quoted_file(path)}, format = 'newline_delimited', columns = {{{types}}},"
        f" hive_partitioning = false, maximum_object_size = {_longest_line(path)})"
    )


def _is_empty(path: Path) -> bool:
    return not path.exists() or not path.stat().st_size


def _longest_line(path: Path) -> int:
    """DuckDB's buffers follow this."""
    with path.open("rb", buffering=2**20) as file:
        return max(2**20, max(map(len, file)) + 1)


def _store_rows(
    store: Store, path: Path, parts: list[Part], columns: Mapping[str, str], shift: int
) -> list[str]:
    """Move a journal file into Parquet. Returns SQL for its rows, a slice at a time."""
    table, run = path.stem, store.manifest.runs[-1]
    slices: list[str] = []
    for piece in _slices(path, store.directory.scratch / "slice.jsonl"):
        select = f"SELECT * REPLACE (seq + {shift} AS seq) FROM {journal_rows(piece, columns)}"
        size = piece.stat().st_size
        # A run's newest file is written again with the new rows, while it is small.
        last = parts[-1] if parts and not slices else None
        only_new = "{}"
        if last and last.run == run.id and last.bytes and last.bytes + size <= SLICE_BYTES:
            select += f" UNION ALL BY NAME FROM {store.table([parts.pop()], columns)}"
            size += last.bytes
            only_new = f"(FROM {{}} WHERE seq >= {store.manifest.next_seq})"
        parts.append(part := store.write(table, select))
        part.run, part.bytes, part.columns = run.id, size, len(columns)
        slices.append(only_new.format(store.table([part], columns)))
    return slices


def _slices(path: Path, scratch: Path) -> Iterator[Path]:
    """The lines of a file, about SLICE_BYTES at a time."""
    if _is_empty(path):
        return
    if path.stat().st_size <= SLICE_BYTES:
        yield path
        return
    with path.open("rb") as file:
        while lines := file.read(SLICE_BYTES):
            scratch.write_bytes(lines + file.readline())
            yield scratch


def _fetches(outcomes: str) -> str:
    # Empty pages are not copies of each other. A body that broke off must not earn a 304 later.
    return f"""
        SELECT url, run, ended AS time, coalesce(captured, ended) AS captured,
               fetch_state, target, server,
               CASE WHEN status = 'success' THEN if(bytes = 0, md5(url), digest) END AS signature,
               if(truncated IN {BROKE_OFF}, NULL, server_time) AS server_time
        FROM {outcomes}"""


def _links(outcomes: str) -> str:
    # Grouping on numbers alone, and joining the pages' URLs in afterwards, keeps this small.
    found = schema.FOUND.format(depth="least(depth + 1, 32767)", seq="seq", place="place")
    return f"""
        SELECT link AS url, latest.ended AS seen, found, 'link' AS via, first.url AS parent,
               0 AS hops, inlinks, latest.url AS linked_from
        FROM (
            SELECT link, count(*)::INTEGER AS inlinks, min({found}) AS found, max(seq) AS last
            FROM (SELECT seq, depth, unnest(links) AS link, generate_subscripts(links, 1) AS place
                  FROM {outcomes} WHERE status = 'success')
            GROUP BY link
        )
        JOIN {outcomes} AS first ON first.seq = (found >> 16) & 4294967295
        JOIN {outcomes} AS latest ON latest.seq = last"""


def _redirects(outcomes: str) -> str:
    # `hops` is kept so that a later run does not take up a chain where this one had to stop.
    found = schema.FOUND.format(depth="depth", seq="seq", place=0)
    return f"""
        SELECT links[1] AS url, ended AS seen, {found} AS found, 'redirect' AS via, url AS parent,
               hops + 1 AS hops
        FROM {outcomes} WHERE status = 'redirect' AND links IS NOT NULL"""


def _sitemaps(requests: str) -> str:
    found = schema.FOUND.format(depth=1, seq="seq", place="place")
    return f"""
        SELECT link AS url, ended AS seen, {found} AS found, 'sitemap' AS via, sitemap AS parent,
               0 AS hops, priority, seconds / 86400 AS interval_days
        FROM (SELECT seq, ended, url AS sitemap, unnest(links) AS link,
                     unnest(priorities) AS priority, unnest(intervals) AS seconds,
                     generate_subscripts(links, 1) AS place
              FROM {requests} WHERE kind = 'sitemap')"""
