"""From a response's bytes to the tree that a browser would build."""

from typing import NamedTuple

from turbohtml import Element, parse

from ccbot_py.exchange import Exchange
from ccbot_py.page.guard import Caution, tamed
from ccbot_py.page.source import Source, read_source
from ccbot_py.urls.normalize import resolve

_MAX_TITLE = 128  # characters


class Tree(NamedTuple):
    root: Element
    html: str  # what was parsed
    encoding: str  # of the body
    is_flattened: bool  # it was past a limit of guard.py


def build_tree(exchange: Exchange, caution: Caution = Caution.CHECK) -> Tree:
    return tree_of(read_source(exchange), caution)


def tree_of(source: Source, caution: Caution = Caution.CHECK) -> Tree:
    html = tamed(source.html, caution)
    return Tree(parse_html(html), html, source.encoding, is_flattened=html is not source.html)


def parse_html(html: str) -> Element:
    """The `<html>` element of a page."""
    document = parse(
        html.removeprefix("\ufeff"), positions=False, allow_declarative_shadow_roots=False
    )
    assert document.root is not None
    for template in document.select("template"):
        if "shadowrootmode" in template.attrs:  # a visitor sees its content, and the WET has it
            template.replace_with(*template.children)
        else:
            template.clear()  # a browser keeps its content out of the page
    return document.root


def select(node: Element, selector: str) -> list[Element]:
    """What matches in `node`, which may be `node` itself."""
    below = node.select(selector)
    return [node, *below] if node.matches(selector) else below


def select_one(node: Element, selector: str) -> Element | None:
    return node if node.matches(selector) else node.select_one(selector)


def spaced_text(node: Element) -> str:
    """Its text, with a space wherever there was a tag."""
    return " ".join(node.strings)


def is_in_noscript(node: Element) -> bool:
    return isinstance(node.parent, Element) and node.parent.tag == "noscript"


def attributes_of(node: Element) -> dict[str, str]:
    return {name: node.attr(name) or "" for name in node.attrs}


def base_url(root: Element, url: str) -> str:
    """Where the relative URLs of the page at `url` start from."""
    base = root.select_one("base[href]")
    return (base and resolve(url, base.attr("href") or "")) or url


def page_title(root: Element) -> str:
    """As a browser shows it."""
    node = root.select_one("title:not(svg *)")
    words = node.text.split(maxsplit=_MAX_TITLE) if node else []
    return " ".join(words)[:_MAX_TITLE]
