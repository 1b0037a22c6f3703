"""One site's installation of a platform: the table's knowledge, applied to that site's URLs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, quote, unquote

from turbohtml import Element

from ccbot_py.audit.platforms.answers import READERS, Answer, Linked, Named
from ccbot_py.audit.platforms.feeds import is_feed, items_in, parse_json
from ccbot_py.audit.platforms.listing import Item, Listing, spelled, words_in
from ccbot_py.audit.platforms.table import PLATFORMS, Platform, Route
from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.source import read_source
from ccbot_py.page.tokens import Tokens, lexer, tokenize
from ccbot_py.page.tree import build_tree
from ccbot_py.urls.normalize import resolve
from ccbot_py.urls.parts import host, origin, path_and_query, site
from ccbot_py.urls.patterns import without_overlaps

__all__ = ["Installation", "Item", "Listing", "items_in", "recognise"]

_HEADER_LINK = re.compile(r"<([^<>]*+)>([^<]*+)")


class Installation:
    """URLs go in and come out in normal form."""

    def __init__(self, platform: Platform, folder: str, facts: dict[str, str]) -> None:
        """`folder` is a URL that ends in a slash. `facts` has `page`, which is a path."""
        self.name = platform.name
        self.folder = folder
        self.is_wiki = platform.wiki is not None
        self._platform = platform
        self._facts = facts
        self._tools: dict[str, bool] = {}  # each URL is asked about many times

    def is_tool(self, url: str) -> bool:
        """Whether it is the platform's machinery, and no page that anyone means."""
        if url not in self._tools:
            self._tools[url] = self._match(self._platform.tools, url) is not None
        return self._tools[url]

    def pages_behind(self, url: str) -> list[str]:
        """The usual URLs of the pages whose text this URL gives, by its spelling alone."""
        found = self._match(self._platform.known_doors, url)
        names = re.split(r"[|\n]", found["name"]) if found else []
        pages = [page for name in names if name for page in self._usual_urls(name)]
        return [page for page in pages if page != url]

    def doors(self, page_url: str) -> list[str]:
        """Read-only URLs that may give that page's text, the likeliest first."""
        address = self._address(page_url)
        if not address or self.is_tool(page_url):
            return []
        path, query = address
        fields = self._match(self._platform.numbered, page_url) or {}
        if wiki := self._platform.wiki:
            if path == wiki.script and (name := query.get(wiki.parameter)):
                name = spelled(wiki.with_colons(name))
                fields |= {"name": name, "parent": name.rpartition(":")[0]}
                fields |= {"file": name.replace(":", "/"), "escaped": name.replace(":", "%3A")}
        elif path:
            slug = path.rstrip("/").rpartition("/")[2].removesuffix(".html")
            fields |= {"name": quote(path), "slug": quote(slug)}
            fields["words"] = quote(slug).replace("-", "+")
        return [url for url in self._filled(self._platform.doors, fields) if url != page_url]

    def pages_included(self, page: Exchange) -> list[str]:
        """The usual URLs of the other pages that this one was put together from."""
        pattern = self._platform.included
        names = re.findall(pattern, decode_body(page)[1]) if pattern else []
        return [url for name in names for url in self._usual_urls(name)]

    def doors_by_number(self) -> list[str]:
        """Examples of the URLs that give any page, or an old revision of it, by a number."""
        return self._filled(self._platform.doors_by_number, {})

    def catalogues(self) -> list[str]:
        """Read-only URLs that list the pages, or give many texts."""
        return self._filled(self._platform.catalogues, {})

    def unlinked_urls(self) -> list[str]:
        return self._filled(self._platform.unlinked, {})

    def disallow_paths(self) -> list[str]:
        """What robots.txt must disallow to close the doors, beside the pages themselves."""
        paths = [path_and_query(url) for url in self._filled(self._platform.disallow, {})]
        if wiki := self._platform.wiki:
            spellings = (self._facts["folder"] + wiki.script + mark for mark in "?/")
            paths += [each for each in spellings if not self._facts["page"].startswith(each)]
        return without_overlaps(paths)

    def read(self, exchange: Exchange) -> Listing:
        """What the answer of a door or a catalogue gives."""
        if exchange.status != 200:
            return Listing()
        source = decode_body(exchange)[1]
        is_html = "html" in (exchange.header("content-type") or "") and not is_feed(source)
        data = parse_json(source)
        root = build_tree(exchange).root if is_html and data is None else None
        items = [
            Item(url, item.words)
            for item in items_in(exchange)
            for url in [item.url, *self.pages_behind(item.url)]
        ]
        more = [href for href, rest in _header_links(exchange) if 'rel="next"' in rest]
        for found in READERS[self.name](Answer(exchange.url, source, data, root)):
            if isinstance(found, Named):
                items += [Item(url, found.words) for url in self._usual_urls(found.name)]
            elif isinstance(found, Linked):
                items += [Item(url, 0) for url in _on_site(exchange.url, [found.href])]
            else:
                more.append(found.href)
        # What is left is the text of one page: in the site's HTML, or bare.
        if data is None and not is_feed(source) and not source.startswith(("<mediawiki", "<?xml")):
            words = self._words_of_page(root, source)
            items += [Item(url, words) for url in self.pages_behind(exchange.url)]
        further = [url for url in _on_site(exchange.url, more) if url != exchange.url]
        is_broken_json = data is None and "json" in (exchange.header("content-type") or "")
        return Listing(items, further, is_whole=not exchange.truncated and not is_broken_json)

    def _words_of_page(self, root: Element | None, source: str) -> int:
        if root is None or "<body" not in source:  # a fragment has no furniture around it
            return words_in(source)
        return sum(words_in(node.html) for node in root.select(self._platform.text))

    def _usual_urls(self, name: str) -> list[str]:
        """More than one where a setting decides that the home page does not show."""
        page, wiki = self._facts["page"], self._platform.wiki
        if not wiki:
            return _on_site(self.folder, [page + quote(name, errors="replace")])
        separators = wiki.separators
        if "?" in page:
            name, separators = wiki.with_colons(name), ":"
        return _on_site(self.folder, [page + spelled(name).replace(":", s) for s in separators])

    def _address(self, url: str) -> tuple[str, dict[str, str]] | None:
        """The path below the folder, and the parameters. A wiki's page is given as its script's."""
        if site(host(url)) != site(host(self.folder)):
            return None
        path, _, query_text = path_and_query(url).partition("?")
        query = dict(parse_qsl(query_text))
        folder = path_and_query(self.folder)
        below = unquote(path.removeprefix(folder)) if path.startswith(folder) else None
        if wiki := self._platform.wiki:
            if below == "":
                return wiki.script, query
            starts = [f"{folder}{wiki.script}/"]
            if below is None or not re.fullmatch(wiki.files, below):
                starts.append(self._facts["page"])
            for start in starts:
                if path.startswith(start) and path != start:
                    return wiki.script, query | {wiki.parameter: unquote(path.removeprefix(start))}
        return None if below is None else (below, query)

    def _match(self, routes: Iterable[Route], url: str) -> dict[str, str] | None:
        """The named groups of the first route that fits."""
        if not (address := self._address(url)):
            return None
        path, query = address
        for route in routes:
            parts = [(route.path, path)]
            parts += [(pattern, query.get(name, "")) for name, pattern in route.query.items()]
            found = [_fullmatch(pattern, text, self._facts) for pattern, text in parts]
            if all(found):
                return {name: text for m in found if m for name, text in m.groupdict().items()}
        return None

    def _filled(self, templates: Iterable[str], fields: dict[str, str]) -> list[str]:
        hrefs = []
        for template in templates:
            with suppress(KeyError):
                href = template.format_map(self._facts | fields)
                hrefs.append(href if template.startswith("{page}") else f"./{href}")
        return _on_site(self.folder, hrefs)


def recognise(exchange: Exchange) -> Installation | None:
    """The installation that sent this page, by its headers and HTML."""
    html = read_source(exchange).html
    tokens = tokenize(html, lexer(links_only=True))  # a tree would take far longer
    metas = map(tokens.attributes, tokens.find({"meta"}))
    generators = [
        meta.get("content", "") for meta in metas if meta.get("name", "").lower() == "generator"
    ]
    generators.append(exchange.header("x-generator") or "")
    hrefs = [href for href, _ in _header_links(exchange)]
    hrefs += _attributes(tokens, "link", "href") + _attributes(tokens, "script", "src")
    resources = [path_and_query(url) for url in _on_site(exchange.url, hrefs)]
    for platform in PLATFORMS:
        folder = _first_group(platform.signs, resources, {})
        if not folder and any(each.startswith(platform.generator) for each in generators):
            folder = path_and_query(exchange.url).partition("?")[0].rpartition("/")[0] + "/"
        if not folder:
            continue
        facts = {"folder": folder, "page": folder}
        for name, pattern in platform.facts.items():
            if found := re.search(pattern, html):
                facts[name] = found[1]
        if wiki := platform.wiki:
            links = _on_site(exchange.url, _attributes(tokens, "a", "href"))
            page = _first_group(wiki.page_links, [*resources, *map(path_and_query, links)], facts)
            facts["page"] = page or f"{folder}{wiki.script}?{wiki.parameter}="
        return Installation(platform, origin(exchange.url) + folder, facts)
    return None


def _fullmatch(pattern: str, text: str, facts: dict[str, str]) -> re.Match[str] | None:
    """A fact stands in a pattern as `{special}`, and matches with or without its escapes."""
    for name, value in facts.items():
        if f"{{{name}}}" in pattern:
            either = f"(?:{re.escape(value)}|{re.escape(unquote(value))})"
            pattern = pattern.replace(f"{{{name}}}", either)
    return re.fullmatch(pattern, text, re.DOTALL)


def _first_group(patterns: Iterable[str], texts: list[str], facts: dict[str, str]) -> str | None:
    matches = (_fullmatch(pattern, text, facts) for pattern in patterns for text in texts)
    return next((found[1] for found in matches if found), None)


def _on_site(base: str, hrefs: Iterable[str]) -> list[str]:
    """Resolved, each once. What a server names on another site is left out."""
    urls = dict.fromkeys(resolve(base, href) for href in hrefs)
    return [url for url in urls if url and site(host(url)) == site(host(base))]


def _attributes(tokens: Tokens, tag: str, name: str) -> list[str]:
    return [value for place in tokens.find({tag}) if (value := tokens.attributes(place).get(name))]


def _header_links(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """Each target in the Link headers, with the parameters that follow it."""
    for name, value in exchange.headers:
        if name.lower() == "link":
            yield from _HEADER_LINK.findall(value)
