"""Who stopped a request: firewalls and bot blockers, told by their responses.

A decisive header is trusted first, then a status with a marker, then a marker on a page that is
otherwise nearly empty. Prose alone never counts, so an article about firewalls passes.
"""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from ccbot_py.page.guard import tamed
from ccbot_py.page.signals.signatures import ALLOW_CCBOT, PRESENCE, SIGNATURES, Signature
from ccbot_py.page.tree import attributes_of, parse_html, spaced_text

MAX_BYTES = 128 * 1024  # that are searched; without its looks, a block page is far smaller
SPARSE_WORDS = 250  # a 200 with more words than this is a real page, unless a script's ID says so
CHALLENGE_ID = b'_challenge"'  # how such an ID ends; Anubis adds its owner's imprint to the page
_TERSE_WORDS = 40  # and with more than this, what it says proves nothing
_QUOTATIONS = "article, blockquote, code, pre, q, textarea"
_LOOKS = re.compile(rb"<style[^<]{10000,}+</style>|;base64,[\w+/=]++")
_MANAGED = re.compile(r"# (BEGIN|END) Cloudflare Managed content", re.IGNORECASE)


class Stop(Struct, frozen=True):
    vendor: str
    kind: str  # "challenge", "block" ...
    evidence: str
    certain: bool  # False where only third parties describe the marker

    def __str__(self) -> str:
        return f"{'' if self.certain else 'probably '}{self.vendor} ({self.kind})"

    @property
    def fix(self) -> str:
        return ALLOW_CCBOT.get(self.vendor) or (
            f"In {self.vendor}, exempt CCBot from the rule, by the address ranges that "
            "Common Crawl publishes in ccbot.json."
        )


class Classification(Struct, frozen=True):
    served_through: tuple[str, ...]  # true of healthy pages too, so it proves no block
    stopped_by: Stop | None


def classify(
    status: int, headers: Iterable[tuple[str, str]], body: bytes, status_line: str = ""
) -> Classification:
    lines = ["", status_line, *(f"{name}: {value.strip()}" for name, value in headers)]
    head = "\n".join(lines).lower()
    through = tuple(vendor for vendor, pattern in PRESENCE.items() if pattern.search(head))
    return Classification(through, _stopped_by(status, head, _LOOKS.sub(b"", body)[:MAX_BYTES]))


@lru_cache(256)
def robots_line_vendor(robots_txt: str, line_number: int) -> str | None:
    """The vendor that added this line of a robots.txt at its edge, if one did."""
    marks = _MANAGED.findall("\n".join(robots_txt.splitlines()[:line_number]))
    return "Cloudflare" if marks and marks[-1].upper() == "BEGIN" else None


@lru_cache(256)
def _possible_signatures(status: int, has_body: bool) -> list[Signature]:
    rows = (row for row in SIGNATURES if status in row.statuses or not row.statuses)
    return [row for row in rows if has_body or not row.needs_body]


def _stopped_by(status: int, head: str, body: bytes) -> Stop | None:
    places = None
    for row in _possible_signatures(status, bool(body)):
        found = [re.search(row.header, head)] if row.header else []
        if not all(found):
            continue
        if row.needs_body:
            places = places or _places(status, body)
            found += _markers(row, places)
        if all(found):
            evidence = " and ".join(f'"{match[0].strip()}"' for match in found if match)
            return Stop(row.vendor, row.kind, evidence, row.certain)
    return None


class _Places(Struct):
    """Where markers are looked for, in lower case."""

    title: str = ""
    markup: str = ""
    text: str = ""
    words: int = 0


def _markers(row: Signature, places: _Places) -> list[re.Match[str] | None]:
    if row.max_words is not None and places.words > row.max_words:
        return [None]
    title = [re.match(row.title, places.title)] if row.title else []
    markup = [re.search(pattern, places.markup) for pattern in row.markup]
    return title + markup + [re.search(pattern, places.text) for pattern in row.text]


def _places(status: int, body: bytes) -> _Places:
    source = body.decode("utf-8", "replace").lower()
    tree = parse_html(tamed(source))
    title = " ".join(node.text.strip() for node in tree.select("title")[:1])
    code = [node.text for node in tree.select("script")]
    for node in tree.select("script, link, meta, img, iframe, form, div[id]"):
        code += [f'{name}="{value}"' for name, value in attributes_of(node).items()]
    script_ids = [f'id="{node.attr("id")}"' for node in tree.select("script[id]")]
    tree.remove("script, style, title")
    words = spaced_text(tree).split()
    if status != 200:
        everything = " ".join(html.unescape(source).split())
        return _Places(title, everything, f"{' '.join(words)} {everything}", len(words))
    terse, quotes = len(words) <= _TERSE_WORDS, tree.select_one(_QUOTATIONS) is not None
    if len(words) > SPARSE_WORDS or (not terse and tree.select_one("article, blockquote")):
        return _Places(markup=" ".join(script_ids), words=len(words))
    return _Places(title, " ".join(code), " ".join(words) * (terse and not quotes), len(words))
