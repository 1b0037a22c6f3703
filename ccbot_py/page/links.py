"""Where a page leads: the links that a crawler follows, and the hosts that it names."""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from ccbot_py.exchange import Exchange
from ccbot_py.page.elements import FOLLOWED, MAX_LINKING_ELEMENTS, TAGS_FOR_LINKS, URL_ATTRIBUTES
from ccbot_py.page.tokens import Attributes, Tokens
from ccbot_py.urls.normalize import resolve, resolve_all, resolve_location, start_of_too_long
from ccbot_py.urls.parts import host, origin

_FOLLOWED_ATTRIBUTE = {tag: URL_ATTRIBUTES[tag][0] for tag in FOLLOWED}
# An anchor as most are written, with no entity in its href and no rel. It needs no more parsing.
_OTHER_ATTRIBUTES = r"""(?: (?!href|rel)[a-z-]++="[^"]*+")*+"""
_plain_anchor = re.compile(
    rf"""{_OTHER_ATTRIBUTES} href="(?!")([^"&#]*+#?)[^"&]*+"{_OTHER_ATTRIBUTES}"""
).fullmatch
_WORD = re.compile(r"[^\s,;]+")
_SPACED_COLON = re.compile(r":\s+")
_refresh = re.compile(
    r"""\s*+[\d.]++[\s;,]++(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
).match
_CSS_URL = re.compile(r"""url\s*+\(\s*+([^)\s]*+)(\s*+\))?""")
_CSS_IMPORT = re.compile(r"""@import\s++("[^"]++"|'[^']++')(\s*+;)?""")
_MAX_CSS, _MAX_CSS_URL = 100_000, 8_000  # characters
_MAX_TOO_LONG = 20  # of one page; each takes 4 kB in its row
_LINK_HEADER_URL = re.compile(r"<([^<>]*)>")


class Links(Struct, gc=False):
    follow: list[str]
    nofollow: list[str]
    hosts: list[str]
    cut: bool  # there were more than max_links, or more linking elements than are read
    too_long: list[str] = []  # the start of each that would be followed, but for its length


def find_links(tokens: Tokens, url: str, encoding: str, max_links: int) -> Links:
    hrefs: dict[str, None] = {}
    nofollow_hrefs: dict[str, None] = {}
    mentions: list[str] = []  # never followed, but edges of the web graph
    base_href = None
    page_nofollow = False
    in_textarea = False  # markup in it is a sample to copy
    places = tokens.find(TAGS_FOR_LINKS)
    for place in islice(places, MAX_LINKING_ELEMENTS):
        tag = tokens.tags[place]
        if tag == "a" and not in_textarea and (plain := _plain_anchor(tokens.insides[place])):
            hrefs[plain[1]] = None
            continue
        attributes = tokens.attributes(place)
        if tag in ("textarea", "/textarea"):
            in_textarea = tag == "textarea" and not tokens.closes_itself(place)
        elif in_textarea:
            continue
        elif tag in _FOLLOWED_ATTRIBUTE:
            if href := attributes.get(_FOLLOWED_ATTRIBUTE[tag]):
                # Most links of a long page differ only in the fragment. The "#" itself stays.
                href = href[: href.find("#") + 1] or href
                if "rel" in attributes and _is_nofollow(attributes["rel"]):
                    nofollow_hrefs[href] = None
                else:
                    hrefs[href] = None
        elif tag == "meta":
            page_nofollow = page_nofollow or forbids_following(attributes)
            if href := refresh_target(attributes):
                hrefs[href] = None
            elif (content := attributes.get("content")) and content.startswith(("http", "//")):
                mentions += [content] if "//" in content[:8] else []
        elif tag == "base":
            if base_href is None and "href" in attributes:
                base_href = attributes["href"]
        elif tag == "style":
            mentions += css_urls(tokens.codes[place] or "")
        else:
            mentions += filter(None, map(attributes.get, URL_ATTRIBUTES[tag]))

    base = (base_href and resolve(url, base_href)) or url
    targets = resolve_all(base, hrefs, encoding)
    follow = {to: None for to in targets if to and to != url}
    nofollow = [to for to in _resolved(base, nofollow_hrefs, encoding, url) if to not in follow]
    absolute = {mention for mention in mentions if "//" in mention}
    hosts = other_hosts(url, [*follow, *nofollow, *_resolved(base, absolute, encoding, url)])
    unread = next(places, None) is not None
    if page_nofollow:
        return Links([], [*follow, *nofollow][:max_links], hosts[:max_links], unread)
    cut = unread or len(follow) > max_links
    links = Links(list(follow)[:max_links], nofollow[:max_links], hosts[:max_links], cut)
    if None in targets:
        refused = (href for href, to in zip(hrefs, targets, strict=True) if not to)
        starts = filter(None, (start_of_too_long(base, href) for href in refused))
        links.too_long = list(islice(starts, _MAX_TOO_LONG))
    return links


def css_urls(css: str) -> list[str]:
    """Those that Common Crawl's extractor finds, in its order."""
    urls = []
    for pattern in (_CSS_URL, _CSS_IMPORT):
        for match in pattern.finditer(css):
            url, ending = match.groups()
            if ending and len(url) <= _MAX_CSS_URL:
                urls.append(url.strip("\"'\\"))
                if match.end() > _MAX_CSS:
                    break
    return list(filter(None, urls))


def redirect_target(exchange: Exchange) -> str | None:
    if exchange.status // 100 != 3 or exchange.status == 304:
        return None
    location = exchange.header("location")
    return resolve_location(exchange.url, location) if location else None


def header_hosts(exchange: Exchange) -> list[str]:
    """The other hosts that a redirect, or a page's Link and Content-Location headers, name."""
    urls = [redirect_target(exchange)]
    if exchange.status == 200:
        for name, value in exchange.headers:
            if "//" in value and (name := name.lower()) in ("link", "content-location"):
                targets = _LINK_HEADER_URL.findall(value) if name == "link" else [value]
                urls += [resolve_location(exchange.url, target) for target in targets]
    return other_hosts(exchange.url, filter(None, urls))


def other_hosts(url: str, targets: Iterable[str]) -> list[str]:
    root = origin(url) + "/"
    hosts = {host(target) for target in targets if not target.startswith(root)}
    return sorted(hosts - {host(url)}) if hosts else []


def _resolved(base: str, hrefs: Iterable[str], encoding: str, own: str) -> dict[str, None]:
    if not hrefs:
        return {}
    return {url: None for url in resolve_all(base, hrefs, encoding) if url and url != own}


def _words(value: str) -> list[str]:
    return _WORD.findall(value.lower())


def _is_nofollow(rel: str) -> bool:
    return "nofollow" in rel.lower() and "nofollow" in _words(rel)


def forbids_following(meta: Attributes) -> bool:
    if (meta.get("name") or "").strip().lower() != "robots":
        return False
    # "max-image-preview: none" is one directive, and not the word "none".
    words = _words(_SPACED_COLON.sub(":", meta.get("content") or ""))
    return "nofollow" in words or "none" in words


def refresh_target(meta: Attributes) -> str | None:
    if (meta.get("http-equiv") or "").strip().lower() != "refresh":
        return None
    match = _refresh(meta.get("content") or "")
    return match and (match[1] or match[2] or match[3])
