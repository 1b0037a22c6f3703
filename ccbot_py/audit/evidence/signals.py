"""What one archived HTML page says about itself, from a single parse."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborNode, SelectolaxError

from ccbot_py.audit.evidence.shells import empty_area
from ccbot_py.exchange import Exchange
from ccbot_py.page.elements import Element, find_elements
from ccbot_py.page.metadata import page_title
from ccbot_py.page.text import extract_text
from ccbot_py.page.tree import build_tree
from ccbot_py.urls.normalize import resolve
from ccbot_py.urls.parts import path_and_query

ERROR_PAGE_WORDS = 300  # a longer page that speaks of 404 is an article about it
LEAKED_WORDS = 20  # fewer in a paywalled element are an invitation to subscribe
_LEAKED_BODY_WORDS = 150  # fewer in JSON-LD's articleBody are a teaser
_MAX_SELECTORS = 20

_ERROR_PATH = re.compile(
    r"/(?:40[0134]|410|50[0-4]|_?(?:error|not-?found)|offline)(?:\.html?|/|/index\.html?)?$"
)
_SEARCH_PATH = re.compile(r"/search(?:[-_]results)?(?:\.\w+|/|/index\.html?)?$")
_NOT_FOUND = (
    r"(?:(?:page|file|post|article|product|content) )?not found|nothing (?:found|here)"
    r"|(?:page|url)\b.{0,40}(?:(?:could ?n[o'’]t|can ?n?[o'’]t) be found|was ?n[o'’]t found"
    r"|does ?n[o'’]t exist|no longer exists)|(?:could ?n[o'’]t|can ?n?[o'’]t) find th\w+ page"
    r"|nicht gefunden|introuvable|non trouvée|no encontrada|não encontrada|non trovata"
    r"|niet gevonden|не найдена|見つかりません"
)
_SAYS_NOT_FOUND = re.compile(_NOT_FOUND, re.IGNORECASE)
_IS_NOT_FOUND = re.compile(
    r"(?:(?:oops|sorry|error|http|404|the|this|that|we|seite|page|página|pagina|страница)\W*)*"
    rf"(?:404(?: error)?|{_NOT_FOUND})\W*",
    re.IGNORECASE,
)
_TITLE_PARTS = re.compile(r"\s[-|–—·•»]\s|: ")
# The page chooses the selector, and a long chain of them can take for ever to match.
_SIMPLE_SELECTOR = re.compile(r"""[\w.#\[\]="'-]{1,100}(?:[ >]{1,3}[\w.#-]{1,100})?""")
_JUMPS = re.compile(r"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\s*\(")
_NOINDEX = re.compile(r"(?<![\w:-])(?<!preview: )(?:noindex|none|noarchive|noai)\b")
_NOFOLLOW = re.compile(r"(?<![\w:-])(?<!preview: )(?:nofollow|none)\b")
_OTHER_AGENT = re.compile(r"\s*(?!ccbot|max-|unavailable_after)[\w-]+\s*:")


class Signals(Struct, gc=False):
    """The strings are evidence, and empty where there is none."""

    title: str = ""
    text: str = ""  # as in the WET file
    words: int = 0
    role: str = ""  # "error", "search" or "redirect" for a page that is not meant to be read
    js_shell: str = ""
    not_found: tuple[str, ...] = ()  # signs of an error page; it takes two
    noindex: str = ""
    nofollow: bool = False  # none of its links is followed
    canonical: str | None = None
    paywall: str = ""


def role_by_name(url: str) -> str:
    path = path_and_query(url).partition("?")[0].lower()
    return "error" if _ERROR_PATH.search(path) else "search" if _SEARCH_PATH.search(path) else ""


def parse_html(exchange: Exchange) -> LexborNode:
    return build_tree(exchange).root


def read_signals(exchange: Exchange) -> Signals:
    """For a response whose body is HTML."""
    root = parse_html(exchange)
    elements = find_elements(root, for_text=True)
    signals = Signals(title=page_title(elements) or "", role=role_by_name(exchange.url))
    scripts = [node for tag, node in elements if tag == "script"]
    programs = [node for node in scripts if "json" not in (node.attributes.get("type") or "")]
    _read_directives(signals, exchange, elements)
    signals.paywall = _paywalled_text(root, scripts)
    area = empty_area(root) if programs else ""
    if area and _only_jumps(programs):
        signals.role = "redirect"
    heading = next((node.text().strip() for tag, node in elements if tag == "h1"), "")

    signals.text = extract_text(root, elements)
    # Scripts that are written without spaces count by their length.
    signals.words = max(len(signals.text.split()), len(signals.text) // 20)
    if signals.words <= ERROR_PAGE_WORDS:
        signals.not_found = tuple(_not_found_signs(root, signals, heading))
    if len(signals.not_found) >= 2 and not signals.role:
        signals.role = "error"
    signals.js_shell = "" if signals.role else area
    return signals


def _read_directives(signals: Signals, exchange: Exchange, elements: list[Element]) -> None:
    for tag, node in elements:
        if tag == "link" and (node.attributes.get("rel") or "").lower() == "canonical":
            signals.canonical = resolve(exchange.url, node.attributes.get("href") or "")
        elif tag == "meta":
            name, content, equivalent = (
                (node.attributes.get(key) or "").strip().lower()
                for key in ("name", "content", "http-equiv")
            )
            if name in ("robots", "ccbot") and (word := _NOINDEX.search(content)):
                signals.noindex = f'<meta name="{name}"> says {word[0]}'
            signals.nofollow |= name == "robots" and bool(_NOFOLLOW.search(content))
            if equivalent == "refresh" and content.strip("0123456789.;, "):
                in_noscript = node.parent is not None and node.parent.tag == "noscript"
                signals.role = signals.role if in_noscript else "redirect"
    signals.noindex = signals.noindex or noindex_header(exchange)


def noindex_header(exchange: Exchange) -> str:
    for name, value in exchange.headers:
        for_us = name.lower() == "x-robots-tag" and not _OTHER_AGENT.match(value.lower())
        if for_us and (word := _NOINDEX.search(value.lower().removeprefix("ccbot:"))):
            return f"X-Robots-Tag says {word[0]}"
    return ""


def _only_jumps(programs: list[LexborNode]) -> bool:
    """Whether the scripts are those of a redirect stub: short, inline, and setting `location`."""
    code = "".join(node.text() for node in programs)
    inline = not any("src" in node.attributes for node in programs)
    return inline and len(code) < 2000 and bool(_JUMPS.search(code))


def _not_found_signs(root: LexborNode, signals: Signals, heading: str) -> Iterator[str]:
    if any(map(_IS_NOT_FOUND.fullmatch, _TITLE_PARTS.split(signals.title))):
        yield f'the title is "{signals.title}"'
    if len(heading) < 100 and _IS_NOT_FOUND.fullmatch(heading):
        yield f'the heading is "{heading}"'
    prose = "\n".join(
        line for line in signals.text.split("\n") if line not in (signals.title, heading)
    )
    if phrase := _SAYS_NOT_FOUND.search(prose):
        yield f'the text says "{phrase[0]}"'
    if root.attributes.get("id") == "__next_error__":
        yield "Next.js marks it as an error page"
        if signals.noindex:
            yield signals.noindex


def _paywalled_text(root: LexborNode, scripts: list[LexborNode]) -> str:
    """Text that the page's JSON-LD declares not to be free, yet that is there to be read."""
    items = [item for node in scripts for item in _paid_items(node)]
    given = ",".join(str(each) for item in items for each in _as_list(item.get("cssSelector")))
    selectors = list(filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, given.split(","))))
    for selector in selectors[:_MAX_SELECTORS]:
        try:
            parts = root.css(selector)[:100]
        except SelectolaxError:
            continue
        if (words := sum(len(part.text(separator=" ").split()) for part in parts)) >= LEAKED_WORDS:
            return f"{selector} holds {words:,} words"
    for item in items:
        if (words := len(str(item.get("articleBody")).split())) >= _LEAKED_BODY_WORDS:
            return f"articleBody holds {words:,} words"
    return ""


def _paid_items(script: LexborNode) -> Iterator[dict[str, Any]]:
    if "ld+json" not in (script.attributes.get("type") or "").lower():
        return
    source = script.text()
    try:
        pending = [(json.loads(source, strict=False), False)] if "ForFree" in source else []
    except (ValueError, RecursionError):
        return
    while pending:
        value, paid = pending.pop()
        if isinstance(value, list):
            pending += [(each, paid) for each in value]
        elif isinstance(value, dict):
            if "isAccessibleForFree" in value:
                paid = str(value["isAccessibleForFree"]).lower().endswith("false")
            if paid:
                yield value
            pending += [(each, paid) for each in value.values()]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
