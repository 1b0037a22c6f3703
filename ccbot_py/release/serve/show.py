"""A saved response, as its headers and body, its text or its links."""

import re
import sys
from pathlib import Path
from typing import Literal

from ccbot_py.archive.reader import record_at, stored_exchange
from ccbot_py.errors import RunError
from ccbot_py.exchange import Exchange
from ccbot_py.files import printable
from ccbot_py.page.charset import decode_body
from ccbot_py.page.media import HTML_TYPES
from ccbot_py.page.parse import parse_page
from ccbot_py.release.serve.lookup import Row

_is_text = re.compile(r"text/.*|.*[/+](?:json|xml|javascript)").fullmatch

View = dict[str, str | list[str]]


def saved_response(root: Path, row: Row) -> Exchange:
    return stored_exchange(
        record_at(root / row["filename"], int(row["offset"]), int(row["length"]))
    )


def view(exchange: Exchange, row: Row, kind: Literal["response", "text", "links"]) -> View:
    if kind == "response":
        head = [exchange.status_line, *(f"{name}: {value}" for name, value in exchange.headers)]
        return {"head": head, "body": _body(exchange, row.get("mime-detected", ""))}
    page = parse_page(exchange, full=kind == "text", max_links=sys.maxsize)
    if exchange.status != 200 or page.media_type not in HTML_TYPES:
        raise RunError(
            f"{exchange.url} was saved as {page.media_type} with status {exchange.status};"
            " only HTML with status 200 has text and links"
        )
    return (
        {"text": page.text} if kind == "text" else {"links": page.links, "nofollow": page.nofollow}
    )


def for_terminal(view: View) -> str:
    """Lines and tabs stay; every other control character becomes a visible escape."""
    if "links" in view:
        lines = [*view["links"], *(f"{url}\tnofollow" for url in view["nofollow"])]
    else:
        text = str(view.get("text") or view.get("body", "")).replace("\r\n", "\n")
        lines = [*view["head"], ""] if "head" in view else []
        lines += text.removesuffix("\n").split("\n")
    return "".join("\t".join(map(printable, line.split("\t"))) + "\n" for line in lines)


def _body(exchange: Exchange, media_type: str) -> str:
    if exchange.body and not _is_text(media_type):
        return f"[{len(exchange.body):,} bytes of {media_type}; --raw writes them to a file]"
    return decode_body(exchange)[1]
