"""The CDX API's answers, with no HTTP in sight: a query in; status, type and body out."""

import heapq
import json
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC
from email.utils import format_datetime
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.release.catalog import COLLINFO, Collection
from ccbot_py.release.index.zipnum import Block, Index, Row, parse_line
from ccbot_py.release.optout import OptOuts
from ccbot_py.release.serve.query import OUTPUTS, Query, moment, parse_query

MAX_QUERY_SECONDS = 5.0
JSON_TYPE = "application/json; charset=utf-8"


class Reply(Struct):
    status: int
    content_type: str
    body: bytes


def message(status: int, text: str) -> Reply:
    return Reply(status, JSON_TYPE, json.dumps({"message": text}).encode())


def collections(root: Path) -> list[Collection] | None:
    """None if the list of crawls is missing or damaged."""
    try:
        return msgspec.json.decode((root / COLLINFO).read_bytes(), type=list[Collection])
    except (OSError, msgspec.DecodeError):
        return None


def answer(index: Index, ledger: OptOuts, arguments: dict[str, list[str]]) -> Reply:
    try:
        return _answer(index, ledger, parse_query(arguments))
    except UsageError as error:  # never a 5xx, which clients retry without end
        return message(400, str(error))


def _answer(index: Index, ledger: OptOuts, query: Query) -> Reply:
    blocks = index.blocks(query.prefixes)
    if query.count_pages:
        # cluster.idx cannot tell whether a lone block holds a match.
        if len(blocks) == 1 and all(map(ledger.covers_line, index.lines(blocks, query.prefixes))):
            blocks = []
        counts = {
            "pages": _pages(blocks, query),
            "pageSize": query.page_size,
            "blocks": len(blocks),
        }
        return Reply(200, OUTPUTS[query.output], f"{json.dumps(counts)}\n".encode())

    # An empty result has a page 0 too. Clients stop only at the 400 for the page after the last.
    last_page = max(_pages(blocks, query) - 1, 0)
    if not 0 <= query.page <= last_page:
        raise UsageError(f"Page {query.page} invalid: First Page is 0, Last Page is {last_page}")
    page = blocks[query.page * query.page_size :][: query.page_size]
    rows = _ordered(_matching(index.lines(page, query.prefixes), ledger, query), query)
    if query.output == "link":
        text = ",\n".join(map(_memento_link, rows))
    else:
        text = "\n".join(_format(row, query) for row in rows)
    if not text:
        return message(404, f"No Captures found for: {query.url}")
    return Reply(200, OUTPUTS[query.output], f"{text}\n".encode())


def _pages(blocks: list[Block], query: Query) -> int:
    return -(-len(blocks) // query.page_size)


def _matching(lines: Iterable[bytes], ledger: OptOuts, query: Query) -> Iterator[Row]:
    deadline = time.thread_time() + MAX_QUERY_SECONDS
    for line in lines:
        if query.filters and time.thread_time() > deadline:
            raise UsageError("The filters take too long; simplify them, or lower pageSize")
        row = parse_line(line)
        if (
            query.start <= row["timestamp"] <= query.end
            and all(passes(row, line) for passes in query.filters)
            and not ledger.covers_line(line)
        ):
            yield row


def _ordered(rows: Iterator[Row], query: Query) -> Iterable[Row]:
    if (closest := query.closest) is not None:
        return heapq.nsmallest(query.limit, rows, lambda r: abs(moment(r["timestamp"]) - closest))
    if query.reverse:
        return reversed(deque(rows, query.limit))
    return islice(rows, query.limit)


def _format(row: Row, query: Query) -> str:
    if query.output == "text":
        return " ".join(row.get(field, "-") for field in query.fields.values() or row)
    if query.fields:
        row = {name: row[field] for name, field in query.fields.items() if field in row}
    elif query.output == "json" and "charset" in row:
        row = _with_encoding(row)
    if query.output == "json":
        return json.dumps(row)
    start = [row.pop(name) for name in ("urlkey", "timestamp") if name in row]
    return " ".join([*start, json.dumps(row)] if row or not start else start)


def _with_encoding(row: Row) -> Row:
    """Common Crawl's server renames `charset`, and moves it behind `languages`."""
    items = [("encoding" if name == "charset" else name, value) for name, value in row.items()]
    if "languages" in row:
        at = list(row).index("charset")
        items.insert(at + 1, items.pop(at))
    return dict(items)


def _memento_link(row: Row) -> str:
    date = format_datetime(moment(row["timestamp"]).replace(tzinfo=UTC), usegmt=True)
    return f'<{row["url"]}>; rel="memento"; datetime="{date}"'
