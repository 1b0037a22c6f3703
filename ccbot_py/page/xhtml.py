"""XHTML, rewritten so that an HTML parser reads it as an XML parser would.

An XML parser would give nothing for a page that has one fault, or that the content limit cut.
"""

import re

_VOID = frozenset(
    b"area base br col embed frame hr img input link meta param source track wbr".split()
)
_MARKUP = re.compile(
    rb"""<(?:
        !\[CDATA\[ (?P<cdata>.*?) (?:\]\]>|\Z)
      | (?P<empty>[a-z][^\s<>/]*+) (?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+ (?<=/)>
      # Comments and code are matched only so that nothing inside them is rewritten.
      | !-- .*? (?:-->|\Z)
      | (?P<code>script|style)[\s>] .*? (?:</(?P=code)|\Z)
    )""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_XHTML_PREFIX = re.compile(rb"""xmlns:([\w.-]++)\s*+=\s*+["']http://www\.w3\.org/1999/xhtml["']""")
_PREFIXED_TAG = re.compile(
    rb"""(?P<opening></?) (?P<prefix>[\w.-]++) :
       | <!\[CDATA\[ .*? (?:\]\]>|\Z)
       | <!-- .*? (?:-->|\Z)""",
    re.DOTALL | re.VERBOSE,
)


def as_html(xhtml: bytes) -> bytes:
    return _MARKUP.sub(_rewrite, _without_prefixes(xhtml))


def _without_prefixes(xhtml: bytes) -> bytes:
    """`<h:a>` is `<a>`, if the page says that `h` stands for XHTML."""
    prefixes = set(_XHTML_PREFIX.findall(xhtml))
    if not prefixes:
        return xhtml
    return _PREFIXED_TAG.sub(
        lambda tag: tag["opening"] if tag["prefix"] in prefixes else tag[0], xhtml
    )


def _rewrite(match: re.Match[bytes]) -> bytes:
    if match["cdata"] is not None:  # text in XML, a comment in HTML
        return match["cdata"].replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    name = match["empty"]
    if name and name.lower() not in _VOID:  # in HTML, <script/> would swallow the rest of the page
        return b"%s></%s>" % (match[0].removesuffix(b"/>"), name)
    return match[0]
