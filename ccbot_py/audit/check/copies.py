"""Forbidden pages' text under other URLs, as in a feed that holds whole posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.exchange import Exchange
from ccbot_py.page.media import HTML_TYPES
from ccbot_py.page.signals.content import block_key
from ccbot_py.page.signals.documents import Unreadable, body_text
from ccbot_py.page.signals.phrases import readings
from ccbot_py.page.signals.read import own_lines
from ccbot_py.page.signals.words import tokens
from ccbot_py.urls.normalize import resolve
from ccbot_py.wording import count

PASSAGE_WORDS = 8
MAX_PASSAGES = 12  # of one page, spread evenly from its start to its end
TEASER_WORDS = 60  # WordPress's excerpts have 55

Passage = tuple[str, ...]

_FULL_CONTENT = re.compile(
    r'<content:encoded|<content[ >]|"content_(?:html|text)"|"(?:content|body|html)": ?[{"]'
    r"|<description>(?:(?!</description>).){1500}",
    re.DOTALL,
)
_ITEM_URL = re.compile(
    r'(?:<link>|<link\b[^<>]*?href="|<guid[^<>]*+>|"(?:link|url|permalink|href|path)": ?")'
    r'([^\s"<>]++)'
)


def find_copies(evidence: Evidence, site: Site, folder: Path) -> Iterator[Finding]:
    """`folder` is the check's crawl directory."""
    if not evidence.expectations.forbid:
        return
    originals = dict(_forbidden_passages(evidence, site))
    sought = {passage for passages in originals.values() for passage in passages}
    hits: dict[str, set[Passage]] = {}
    html: set[str] = set()
    for media_type, exchange in _open_bodies(evidence, site, folder, with_html=bool(sought)):
        try:
            source = body_text(exchange, media_type)
        except Unreadable:
            continue
        if media_type in HTML_TYPES:
            html.add(exchange.url)
        elif media_type.endswith(("xml", "json")):
            yield from _judge_feed(evidence, exchange.url, source, originals)
        if sought and (found := _passages_in(source, sought)):
            hits[exchange.url] = found
    yield from _judge_hits(originals, hits, html)


def _forbidden_passages(evidence: Evidence, site: Site) -> Iterator[tuple[str, dict[Passage, int]]]:
    """For each forbidden page that we can read: passages, each with its place in the text."""
    for url, held in evidence.held.items():
        if url != held.url or held.media_type not in HTML_TYPES:
            continue
        if not any(map(evidence.expectations.forbidding, held.urls)):
            continue
        # An archived page has its own finding, and its other spellings would seem to be copies.
        if any(map(evidence.archived, held.urls)) or not (exchange := site.read(url)):
            continue
        passages, place = [], 0
        for line in own_lines(exchange):
            if line.is_label or evidence.repeats.is_common(block_key(line.text)):
                continue
            words = tokens(line.text)
            last = len(words) - PASSAGE_WORDS
            starts = [*range(0, last, PASSAGE_WORDS), last] if last >= 0 else []
            passages += [(tuple(words[at : at + PASSAGE_WORDS]), place + at) for at in starts]
            place += len(words)
        step = len(passages) // MAX_PASSAGES + 1
        yield url, dict(passages[::-step])


def _open_bodies(
    evidence: Evidence, site: Site, folder: Path, with_html: bool
) -> Iterator[tuple[str, Exchange]]:
    """What is archived and not forbidden, and the files that one link would get archived."""
    forbidding = evidence.expectations.forbidding
    for url, row in evidence.outcomes.items():
        if evidence.archived(url) and not forbidding(url):
            is_wanted = with_html or row.media_type not in HTML_TYPES
            if is_wanted and (exchange := capture(folder, row)):
                yield row.media_type or "", exchange
    for url, why in evidence.known.items():
        held = evidence.held.get(url)
        if not held or why not in ("not-linked", "nofollow") or any(map(forbidding, held.urls)):
            continue
        is_wanted = with_html or held.media_type not in HTML_TYPES
        if is_wanted and evidence.robots(url).allows(url) and (exchange := site.read(url)):
            yield held.media_type, exchange


def _passages_in(source: str, sought: set[Passage]) -> set[Passage]:
    found: set[Passage] = set()
    for text in readings(source):
        words = tokens(text)
        windows = zip(*(words[start:] for start in range(PASSAGE_WORDS)), strict=False)
        found |= sought.intersection(windows)
    return found


def _judge_hits(
    originals: dict[str, dict[Passage, int]], hits: dict[str, set[Passage]], html: set[str]
) -> Iterator[Finding]:
    on_pages = Counter(passage for url in hits.keys() & html for passage in hits[url])
    # What most public pages say is the site's, not the forbidden page's.
    common = {passage for passage, pages in on_pages.items() if pages > max(2, len(html) / 2)}
    owners: dict[Passage, list[str]] = defaultdict(list)
    for original, passages in originals.items():
        for passage in passages.keys() - common:
            owners[passage].append(original)
    for url, found in hits.items():
        whole, partial = [], []
        for original in sorted({each for passage in found for each in owners.get(passage, ())}):
            places = {key: at for key, at in originals[original].items() if key not in common}
            held = [at for passage, at in places.items() if passage in found]
            share, is_past_teaser = len(held) / len(places), max(held) > TEASER_WORDS
            if url in html:
                # A list may quote the whole of a short post, and a tiny site share its small print.
                is_rare = any(on_pages[each] <= len(html) / 2 for each in found & places.keys())
                is_copy = is_past_teaser and is_rare and share >= 0.8
            else:
                is_copy = share == 1 or (is_past_teaser and share >= 0.5)
            if is_copy:
                whole.append(original)
            elif share == 1 or (is_past_teaser and share >= 1 / 3):
                partial.append(original)
        if whole:
            message = "It holds the text of pages that --forbid matches, and robots.txt allows it."
            fix = "Disallow this URL too, or leave those pages' text out of it."
            yield finding("forbidden-archived", url, message, _examples(whole), fix=fix)
        elif partial:
            message = "It holds much of the text of pages that --forbid matches."
            yield finding("forbidden-copy", url, message, _examples(partial))


def _judge_feed(
    evidence: Evidence, url: str, source: str, originals: dict[str, dict[Passage, int]]
) -> Iterator[Finding]:
    """For forbidden pages that we may not read, and so have no text to look for."""
    source = source.replace("\\/", "/")
    if not _FULL_CONTENT.search(source):
        return
    unread = []
    for item in dict.fromkeys(resolve(url, href) for href in _ITEM_URL.findall(source)):
        if item and evidence.expectations.forbidding(item):
            held = evidence.held.get(item)
            unread += [] if held and originals.get(held.url) else [item]
    if unread:
        message = "This feed or API gives whole texts, and lists pages that --forbid matches."
        yield finding("forbidden-copy", url, message, _examples(unread))


def _examples(urls: list[str]) -> str:
    return urls[0] if len(urls) == 1 else f"{count(len(urls), 'page')}, such as {urls[0]}"
