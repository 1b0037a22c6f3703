"""What a page itself says, without its site's furniture: as plain text, or as Markdown.

`signals/` decides what is furniture, as it does for `check`. Here the rest is gathered.
"""

import re
from itertools import dropwhile

from msgspec import Struct
from turbohtml import Element, PlainText, Text

from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.guard import Caution
from ccbot_py.page.markdown import HEADINGS, as_markdown
from ccbot_py.page.media import HTML_TYPES, identify
from ccbot_py.page.signals import furniture
from ccbot_py.page.signals.area import own_area
from ccbot_py.page.signals.content import ARTICLE_WORDS, LOOSE_WORDS
from ccbot_py.page.tree import base_url, build_tree
from ccbot_py.urls.normalize import resolve
from ccbot_py.urls.parts import origin

PROSE_TYPES = HTML_TYPES | {"text/plain", "text/markdown", "text/x-markdown"}

_NOT_TEXT = "script, style, iframe, noembed, noframes"
_PICTURES = "img[src]:not([src^='data:' i])"
_NOTES = (
    "aside:is([role=note], [role^=doc-], [class*=note], [class*=admonition], [class*=callout],"
    " .topic, .warning, .tip, .starlight-aside, section > .sidebar, :has(pre))"
)
# These are the author's too, unless they are mostly links.
_REMARKS = (
    ":is(main, [role=main], article) :is(p, pre, ul, ol, table, h2, h3, h4) + aside,"
    " :is(blockquote, figure, article) > footer"
)
_NAMED_MAIN = "div:is([id$=main i], [id$=content i]), article"
_WAYFINDING = re.compile("pagina|pager|prev|next|breadcrumb|sidebar", re.IGNORECASE)
_MAX_BOXES = 10
_MAX_REMARKS = 500  # each is searched, so a page that is built to be slow is cut off
_TAGLINE_WORDS = 30
_BLOCKS = "p, div, li, td, address, section, body"
_MAY_BE_SMALL_PRINT = re.compile(
    r"©|copyright|rights reserved|last updated|skip to|edit (?:this|on)|browser"
)
_TO_THE_TOP = re.compile(r"(?:\.{0,2}/)*")
_MARKDOWN_TITLE = re.compile(r"\s*# +(.+)")
# Icon fonts use the private area, from U+E000.
_PERMALINK = re.compile(r"[\s¶#§🔗⚓↩\u200b\ufe0e\ufe0f\ue000-\uf8ff]*")
_CELL_END = "\0"  # no parsed text has it, and unlike a tab it is not collapsed
_AROUND_CELL_END = re.compile(f" ?{_CELL_END} ?")
_PLAIN = PlainText(layout="strict")


class OwnText(Struct, gc=False):
    title: str = ""
    text: str = ""  # the title, the heading and the rest: a line for each paragraph
    markdown: str = ""  # the same, if it was asked for
    has_main: bool = False  # its markup says where its own text begins and ends
    beside: str = ""  # to compare: words outside that, which may be the page's all the same
    canonical: str | None = None
    is_simplified: bool = False  # past a limit, so it has lost its structure or some addresses
    # With Markdown, or to compare: the addresses in it, as `_placeless` gives them.
    links: list[str] = []
    pictures: list[str] = []


def read_own_text(
    exchange: Exchange,
    with_markdown: bool = False,
    caution: Caution = Caution.CHECK,
    to_compare: bool = False,
) -> OwnText:
    """Of an HTML page, or of a file of text, which is all its own.

    `to_compare` adds what an author edits and a reader can do without: alt text and lists of links.
    """
    if identify(exchange.body, exchange.header("content-type"), exchange.url) not in HTML_TYPES:
        return _of_text_file(exchange)
    tree = build_tree(exchange, caution)
    root = tree.root
    title = root.select_one("title:not(svg title)")
    own = OwnText(_one_line(title), is_simplified=tree.is_flattened)
    if canonical := root.select_one("link[rel=canonical i][href]"):
        own.canonical = resolve(exchange.url, canonical.attr("href") or "")
    base = base_url(root, exchange.url)
    body = root.select_one("body")  # a frameset has none
    has_own_nav = to_compare and body is not None and _spare_own_navs(body)
    area = Element("div") if body is None else _own_part(body, own, to_compare)
    own.has_main &= not has_own_nav  # only other pages can show that it is the site's after all
    if with_markdown or to_compare:
        site = origin(exchange.url)
        own.links = [_placeless(a.attr("href") or "", site) for a in area.select("a[href]")]
        own.pictures = [_placeless(img.attr("src") or "", site) for img in area.select(_PICTURES)]
    for picture in area.select("img[alt]") if to_compare else ():
        picture.replace_with(Text(f" {picture.attr('alt') or ''} "))
    heading = _one_line(area.select_one("h1"))
    if own.title and own.title != heading:
        area.insert(0, _element("p" if heading else "h1", own.title))
    _break_code_lines(area)
    if with_markdown:
        own.markdown, lacks_addresses = as_markdown(area, base)
        own.is_simplified |= lacks_addresses
    own.text = _as_text(area)
    return own


def _placeless(written: str, site: str) -> str:
    """What `a/b`, `../a/b` and `/a/b` share, since a copy in another folder may write any."""
    return _TO_THE_TOP.sub("", written.strip().removeprefix(f"{site}/"), count=1)


def _of_text_file(exchange: Exchange) -> OwnText:
    text = decode_body(exchange)[1].replace("\r\n", "\n").strip("\n").rstrip()
    text = text and text + "\n"
    title = _MARKDOWN_TITLE.match(text)
    return OwnText(title[1].strip() if title else "", text, text, has_main=True)


def _own_part(body: Element, own: OwnText, to_compare: bool) -> Element:
    """The element that holds the page's heading and its own text, and nothing else."""
    body.remove(_NOT_TEXT)
    _remove_permalinks(body)
    _spare_small_parts(body)
    heading = _one_line(body.select_one("h1"))
    if to_compare:  # a short header is about to go as furniture
        own.beside = "".join(map(_one_line, body.select("header:has(h1) p")))
    main, topic = own_area(body, own.title)
    # A <main> with only a date or the like has left the page's text beside it.
    if main is not None and (
        furniture.words_in(main) > LOOSE_WORDS or furniture.prose_words(body) < ARTICLE_WORDS
    ):
        area, own.has_main = main, True
    else:
        area = _named_main(body)
    _gather_strays(body, area)
    _remove_small_print(area, topic)
    if to_compare and area != body:
        area.extract()
        for link in body.select("a:only-child")[:_MAX_REMARKS]:  # lists of links come and go
            if link.parent is not None and link.parent.text.strip() == link.text.strip():
                link.extract()
        _remove_small_print(body, topic)
        own.beside += _as_text(body)
    if heading and area.select_one("h1") is None:
        area.insert(0, _element("h1", heading))
    return area


def _gather_strays(body: Element, area: Element) -> None:
    """Move into `area` a second <main>, and a heading with the introduction beside it."""

    def is_outside(node: Element) -> bool:
        is_nested = furniture.is_within(node, area) or furniture.is_within(area, node)
        return not is_nested and area not in (node, body) and node != body

    for main in body.select("main:not([hidden])")[:_MAX_BOXES]:
        if is_outside(main):
            area.append(main)
    if area.select_one("h1") is None and (heading := body.select_one("h1")) is not None:
        box = heading.closest("header, section, div")
        if box is not None and is_outside(box):
            area.insert(0, box)


def _remove_permalinks(body: Element) -> None:
    """The ¶ or # that links to a heading, a definition or a caption."""
    for link in body.select("a[href^='#'], a.headerlink"):
        is_sign = _PERMALINK.fullmatch(link.text) and link.select_one("img") is None
        if is_sign and link.closest("pre") is None:
            # Such a section is named for its heading, so one on cookies is no cookie banner.
            if (section := link.closest(":is(section, div.section)[id]")) is not None:
                del section.attrs["id"]
            link.extract()


def _spare_small_parts(body: Element) -> None:
    """They look like furniture. A count of words can do without them, but a reader cannot."""
    for note in body.select(_NOTES):
        note.tag = "div"
    for remark in body.select(_REMARKS)[:_MAX_REMARKS]:
        if furniture.prose_words(remark) > furniture.words_in(remark) / 2:
            remark.tag = "div"
    body.strip_tags(f"pre div[id], :is({HEADINGS}, dt, th) button")


def _spare_own_navs(body: Element) -> bool:
    """A <nav> below the heading in <main> may be all that an index page has. Is there one?"""
    main = furniture.find_main(body)
    found = [] if main is None else main.select("h1, nav, [role=navigation]")[:_MAX_REMARKS]
    navs = [node for node in dropwhile(lambda node: node.tag != "h1", found) if node.tag != "h1"]
    own = [nav for nav in navs if not _is_the_sites(nav)]
    for nav in own:
        nav.tag = "div"
        for name in {"id", "class", "role"} & set(nav.attrs):
            del nav.attrs[name]
    return bool(own)


def _is_the_sites(nav: Element) -> bool:
    """These change whenever a neighbouring page is added or renamed."""
    name = f"{furniture.name_of(nav)} {nav.attr('aria-label') or ''}"
    return bool(_WAYFINDING.search(name) or nav.select_one("a:is([rel~=prev], [rel~=next])"))


def _named_main(body: Element) -> Element:
    """What stands for <main> in an older page, such as `<div id="content">`; or else the body.

    `check` drops what is outside it for being on every page, which one page cannot show.
    """
    words = furniture.prose_words(body)
    for box in body.select(_NAMED_MAIN)[:_MAX_BOXES]:
        inside = furniture.prose_words(box)
        is_substantial = inside > _TAGLINE_WORDS or box.select_one("h1") is not None
        if is_substantial and words - inside <= _TAGLINE_WORDS and not _has_peer(box):
            return box
    return body


def _has_peer(box: Element) -> bool:
    """As a post has on a blog's front page."""
    siblings = box.parent.children if box.parent is not None else ()
    others = (node for node in siblings if isinstance(node, Element) and node != box)
    return any(node.matches(_NAMED_MAIN) and node.text.strip() for node in others)


def _remove_small_print(area: Element, topic: str) -> None:
    if not _MAY_BE_SMALL_PRINT.search(area.text.lower()):
        return
    texts = [node for node in area.descendants if isinstance(node, Text)]
    for text in texts:
        if _MAY_BE_SMALL_PRINT.search(text.text.lower()) and text.closest("pre, code") is None:
            block = text.closest(_BLOCKS)
            is_line = block is not None and block != area and block.select_one(_BLOCKS) is None
            line = block if block is not None and is_line else text
            if furniture.is_small_print(_one_line(line), topic):
                line.extract()


def _break_code_lines(area: Element) -> None:
    """Highlighters end a line with a <br>, or give each line a <div>."""
    for line_break in area.select("pre br"):
        line_break.replace_with(Text("\n"))
    for line in area.select("pre div:not(:has(div))"):
        if not line.text.endswith("\n"):
            line.append(Text("\n"))
    area.strip_tags("pre div")


def _as_text(area: Element) -> str:
    """Without layout, or one new list item or one wider cell would change many lines."""
    for cell in area.select("td, th"):
        cell.tag = "span"
        cell.append(Text(_CELL_END))
    for block in area.select("table, tr, ul, ol, menu, li, dl, dt, dd, blockquote"):
        block.tag = "div"
    text = _AROUND_CELL_END.sub("\t", area.to_text(_PLAIN))
    lines = (line.rstrip() for line in text.split("\n"))
    return "".join(f"{line}\n" for line in lines if line)


def _element(tag: str, text: str) -> Element:
    element = Element(tag)
    element.set_text(text)
    return element


def _one_line(node: Element | Text | None) -> str:
    return "" if node is None else " ".join(node.text.split())
