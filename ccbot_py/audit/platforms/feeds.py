"""The pages that any site's RSS, Atom, JSON Feed or JSON API gives."""

import json
import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import chain
from typing import Any
from urllib.parse import parse_qs

from ccbot_py.audit.platforms.listing import Item, spelled, words_in, words_in_summary
from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.urls.normalize import resolve

_LINKS = ("link", "url", "permalink", "href", "path")
_BODIES = ("content", "content_html", "content_text", "body", "html", "text", "markdown")
_SUMMARIES = ("description", "summary", "excerpt")
_SAME_TEXT = ("rendered", "processed", "html", "value")  # an API may give one text in several forms

_is_feed = re.compile(r"<(?:rss|feed|rdf:RDF|entry|item)[\s>]").search
_is_a_path = re.compile(r"[^\s<>]{0,500}(?:/[^\s<>]{0,500}|\.html?(?:#\S*)?)").fullmatch
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_LINK = re.compile(r"<link(\s[^<>]*+)?>([^<]*+)")
_ATTRIBUTE = re.compile(r"""\s(rel|href)=["']([^"']*+)""")
_MEDIAWIKI_GENERATOR = re.compile(r"<generator>MediaWiki\b")
_LINES_OF_CHANGE = re.compile(r"<div>(.*?)(?:</div>|\Z)", re.DOTALL)
_BEFORE_SPECIAL_PAGE = re.compile(r"(\w+://[^/]+(?:/[^:]*[/=]|/))[^:/=]+:")


def items_in(exchange: Exchange) -> list[Item]:
    """Nothing, if the answer is neither a feed nor JSON. Its Content-Type is not trusted."""
    source = decode_body(exchange)[1]
    found = _feed_entries(source) if is_feed(source) else _json_entries(parse_json(source))
    items = []
    for link, words in found:
        if url := resolve(exchange.url, link):
            # A feed of comments links to each one's place on its page.
            items.append(Item(url, 0 if "#comment-" in link else words))
    return items


def is_feed(source: str) -> bool:
    return source.lstrip().startswith("<") and _is_feed(source, 0, 2000) is not None


def parse_json(source: str) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None


def objects_in(data: Any) -> Iterator[dict[str, Any]]:
    """Every JSON object at any depth, in the document's order."""
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


def text_of_field(value: Any) -> str:
    """A text may be a string, an object around one, or a tree with the words in its leaves."""
    if isinstance(value, str):
        return value
    parts = []
    for node in objects_in(value):
        texts = (node.get(key) for key in (*_SAME_TEXT, "text"))
        parts.append(next((text for text in texts if isinstance(text, str)), ""))
    return " ".join(parts)


def split_at(name: str, xml: str) -> list[str]:
    """What precedes the first such element, and then each of them.

    An XML parser would stop at a feed's first fault, and miss the texts after it.
    """
    plain = _CDATA.sub(lambda section: escape(section[1]), xml)
    return re.split(rf"<(?:{name})(?:\s[^<>]*+)?>", plain)


def child_text(name: str, xml: str) -> str:
    found = re.search(rf"<{name}(?:\s[^<>]*+)?(?<!/)>(.*?)(?:</{name}>|\Z)", xml, re.DOTALL)
    return unescape(found[1]) if found else ""


def _feed_entries(source: str) -> Iterator[tuple[str, int]]:
    head, *entries = split_at("item|entry", source)
    pages = _BEFORE_SPECIAL_PAGE.match(_link(head)) if _MEDIAWIKI_GENERATOR.search(head) else None
    for entry in entries:
        link = _link(entry) or (child_text("guid", entry) or child_text("url", entry)).strip()
        body = child_text("content:encoded", entry) or child_text("content", entry)
        summary = child_text("description", entry) or child_text("summary", entry)
        # MediaWiki links to a diff. The feed's own link shows how its pages' URLs are written.
        if pages and (title := _title_in(link)):
            link = pages[1] + spelled(title)
            body, summary = " ".join(_LINES_OF_CHANGE.findall(summary)), ""
        if link:
            yield link, words_in(body) or words_in_summary(summary)


def _title_in(link: str) -> str:
    return parse_qs(link.partition("?")[2]).get("title", [""])[0]


def _link(xml: str) -> str:
    for attributes, text in _LINK.findall(xml):
        named = dict(_ATTRIBUTE.findall(attributes))
        if named.get("rel", "alternate") == "alternate":
            link: str = named.get("href", text)
            return link.strip().replace("&#038;", "&").replace("&amp;", "&")
    return ""


def _json_entries(data: Any) -> Iterator[tuple[str, int]]:
    """Keys that we do not know count too: any path is the link, and any long text the body."""
    for node in objects_in(data):
        strings = [value for value in node.values() if isinstance(value, str)]
        links = [node[key] for key in _LINKS if node.get(key) and isinstance(node[key], str)]
        link = next(chain(links, filter(_is_a_path, strings)), None)
        counts = [words_in(text_of_field(node.get(key))) for key in _BODIES]
        counts += [words_in_summary(text_of_field(node.get(key))) for key in _SUMMARIES]
        counts += map(words_in_summary, strings)
        if link and (max(counts) or (links and node.keys() & {"title", *_BODIES, *_SUMMARIES})):
            yield link, max(counts)
            if not link.startswith(("/", "http")):  # a search index names pages from the top
                yield "/" + link, max(counts)
                yield "../" + link, max(counts)  # which for /docs/search/ is /docs/
