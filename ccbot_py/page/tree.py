"""From a response's bytes to the tree that a browser would build."""

from codecs import BOM_UTF8
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.guard import Caution, tamed
from ccbot_py.page.media import is_sent_as_xml
from ccbot_py.page.xhtml import as_html


class Tree(NamedTuple):
    root: LexborNode
    html: bytes  # the UTF-8 that was parsed
    encoding: str  # of the body


def build_tree(exchange: Exchange, caution: Caution = Caution.CHECK) -> Tree:
    encoding, text = decode_body(exchange)
    # Most pages are sound UTF-8 already, and need not be encoded again.
    sound = encoding == "utf-8" and "\ufffd" not in text
    html = exchange.body.removeprefix(BOM_UTF8) if sound else text.encode()
    if is_sent_as_xml(exchange.header("content-type")):
        html = as_html(html)
    html = tamed(html, caution)
    root = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    return Tree(root, html, encoding)
