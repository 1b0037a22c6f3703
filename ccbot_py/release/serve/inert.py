"""An archived page, made safe to show.

The sandbox and the security policy around it stop scripts, forms and loads. Neither stops a
browser from connecting ahead to the host of a link or a frame, so every address is taken out too.
"""

import re

from selectolax.lexbor import LexborHTMLParser

_DROPPED = "script, template, link, meta, base, iframe, frame, object, embed, animate, set"
_ADDRESSES = frozenset(
    ("href", "xlink:href", "src", "srcset", "action", "formaction", "poster", "background", "ping")
)
# Misnested SVG or MathML can hold a tag as text, which a browser then reads as a tag.
_HIDDEN_TAG = re.compile(r"<(?=link|meta|base|i?frame|object|embed|template|area|a[\s/])", re.I)


def inert_html(html: str) -> str:
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_DROPPED)):  # children before their parents
        node.decompose()
    for node in tree.css("*"):
        for name, value in node.attributes.items():
            is_inline_image = name == "src" and (value or "").startswith("data:image/")
            if node.tag == "a" or (name in _ADDRESSES and not is_inline_image):
                del node.attrs[name]
    marking = "<style>a { color: #1558b8; text-decoration: underline }</style>"
    return _HIDDEN_TAG.sub("&lt;", tree.html or "") + marking
