"""What a page itself says, apart from its site's furniture, its heading and its placeholders.

One page shows only the furniture that is marked as such. The rest gives itself away by being on
most pages, so the text is summed up as blocks, which a check compares across the site.
"""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from itertools import starmap

from msgspec import Struct
from selectolax.lexbor import LexborNode

from ccbot_py.page.signals import furniture
from ccbot_py.page.signals.placeholders import is_placeholder, is_template, resembles_placeholder
from ccbot_py.page.signals.stubs import MOUNTS, is_stub
from ccbot_py.page.signals.words import count_words
from ccbot_py.urls.normalize import resolve

MAX_BLOCKS = 40  # half from each end of the page, which is where furniture stands
LOOSE_WORDS = 11  # beside an empty content area, so few are a tagline or a link home
_BANNER_WORDS = 40  # and beside an empty mount point, on a page without a heading, so many
_PACKED = struct.Struct("<IH??")

# What these hold is shown only until a script has run.
_FALLBACKS = (
    "astro-island[client=only], app-root:not([ng-version]), [v-cloak], [ng-cloak], "
    "[aria-busy=true], [role=progressbar], [hx-trigger*=load], turbo-frame[src], "
    "template[x-for], template[x-for] ~ [x-cloak]"
)
_SUSPENDED = "template:is([data-dgst], [id^='B:'])"  # React; the fallback follows it
_HOLDERS = "[id], [role=status], [aria-live], [class*=load i]"  # what a script can get hold of
_MEDIA = "img, video, audio, embed, object, textarea, input:not([type=hidden], [type=search])"
_DECORATION = re.compile(
    r"(?<![a-z])(?:logo|icon|spinner|loader|loading|splash|pixel|display: ?none)", re.IGNORECASE
)
_MAX_LOOKS = 50  # at elements of one kind, each as slow as the element is large

# Marks go into the tree as text, as in page/text.py, whose line ends are there already.
_LINE_END = re.compile(r"\0[n\[\]]")
_MAIN_START, _MAIN_END = "\0m", "\0M"
_LABEL_START, _LABEL_END = "\0a", "\0A"
_PLAIN_LABEL = re.compile(r"\0a[^\0]*+\0A")
_MARK = re.compile(r"\0.")
_LETTER = re.compile(r"\w")


class Block(Struct, frozen=True, gc=False):
    """A paragraph, or a run of links and subheadings."""

    key: int  # a hash of its text
    words: int
    in_main: bool  # inside <main>
    is_label: bool  # links and subheadings only


class Content(Struct, omit_defaults=True, gc=False):
    packed: bytes = b""  # the blocks; a check keeps them for every page
    middle_words: int = 0  # of the blocks that are not kept
    has_main: bool = False
    has_heading: bool = False
    is_stub: bool = False  # only a heading, and nothing shows that more is to come
    scripts: bool = False
    media: bool = False  # a picture, a film or a form
    waiting: str = ""  # a sure sign that a script is to bring the content
    empty_mount: bool = False
    placeholder: bool = False  # it says "Loading…" or the like
    slot: str = ""  # an empty element that a script might fill
    embedded: str = ""  # an element whose content is no part of the page's text
    frame: str | None = None  # its URL

    def blocks(self) -> list[Block]:
        return list(starmap(Block, _PACKED.iter_unpack(self.packed)))

    def own_words(self, is_furniture: Callable[[Block], bool] = lambda block: False) -> int:
        blocks = [block for block in self.blocks() if not is_furniture(block)]
        if self.has_main or self.empty_mount:
            inner = [block for block in blocks if block.in_main]
        else:
            inner = blocks
        inner_words = sum(block.words for block in inner) + self.middle_words
        has_prose = self.middle_words or not all(block.is_label for block in inner)
        if self.placeholder and not self.has_main and inner_words <= LOOSE_WORDS:
            return 0
        if inner_words and (has_prose or inner_words > LOOSE_WORDS or not self.waiting):
            return inner_words
        # The content area is empty, but the page's text may stand beside it.
        beside = sum(block.words for block in blocks if not (block.in_main or block.is_label))
        loose = _BANNER_WORDS if self.empty_mount and not self.has_heading else LOOSE_WORDS
        return beside if beside > loose else 0


class Line(Struct, frozen=True, gc=False):
    text: str
    in_main: bool
    is_label: bool


def read_markup(root: LexborNode, url: str, content: Content) -> None:
    """This must come before `extract_text`, which takes frames and scripts out of the tree."""
    main = furniture.find_main(root)
    content.is_stub = main is not None and is_stub(root, main)
    area = main or root
    for node in area.css("iframe, frame, template[shadowrootmode]")[:_MAX_LOOKS]:
        if node.tag == "template":
            content.embedded = "a declarative shadow root"
            return
        if node.parent and node.parent.tag != "noscript":  # as trackers write it
            content.embedded = "an <iframe>" if node.tag == "iframe" else "a <frame>"
            content.frame = resolve(url, node.attributes.get("src") or "")
            return


def read_content(root: LexborNode, title: str, content: Content) -> list[Line]:
    """Fill in `content`, and return the page's own lines. This follows `extract_text`."""
    body = root.css_first("body")
    if body is None:
        return []
    headings = " ".join(_plain(node.text()[:300]) for node in body.css("h1")[:2])
    topic = f"{title} {headings}".casefold()
    furniture.remove_furniture(body, topic)
    main = furniture.find_main(body)
    content.has_main = main is not None
    _remove_fallbacks(main or body, content)
    _find_mount(body, main, content)
    content.media = any(map(_is_content, (main or body).css(_MEDIA)[:_MAX_LOOKS]))
    heading = (main or body).css_first("h1")
    content.has_heading = heading is not None
    heading_text = heading.text() if heading else ""
    named = {title.casefold(), _plain(heading_text).casefold()}
    if heading and len(heading_text) < 300:  # a longer one was left open
        for child in list(heading.iter(include_text=True)):
            child.decompose(recursive=False)
    lines = list(_lines(body, main))
    # Among so many paragraphs, a placeholder or a line of small print changes nothing.
    prose = {line.text for line in lines if not line.is_label and (line.in_main or not main)}
    if len(prose) <= MAX_BLOCKS:
        lines = list(_own_lines(lines, main or body, named, topic, content))
    _pack(lines, content)
    may_be_empty = not (content.middle_words or content.media or content.waiting)
    if may_be_empty and furniture.has_skeleton(main or body):
        content.waiting = "it shows a skeleton or a spinner"
    return lines


def _remove_fallbacks(area: LexborNode, content: Content) -> None:
    for node in area.css(_FALLBACKS)[:_MAX_LOOKS]:
        if furniture.words_in(node) <= 3 * LOOSE_WORDS:
            content.waiting = f"{_tag(node)} waits for a script"
            node.decompose(recursive=False)
    for template in area.css(_SUSPENDED)[:_MAX_LOOKS]:
        content.waiting = "React leaves its content to the browser"
        while (sibling := template.next) is not None and sibling.tag != "-comment":
            sibling.decompose(recursive=False)


def _find_mount(body: LexborNode, main: LexborNode | None, content: Content) -> None:
    # An empty mount point beside a <main> is for a widget.
    for node in (main or body).css(MOUNTS)[:_MAX_LOOKS]:
        lines = [line for line in map(_plain, _LINE_END.split(node.text())) if line]
        pictures = not lines and any(map(_is_content, node.css(_MEDIA)[:_MAX_LOOKS]))
        if not pictures and all(
            is_placeholder(each) or resembles_placeholder(each) for each in lines
        ):
            content.waiting, content.empty_mount = f"{_tag(node)} is empty", True
            return
    for node in (main or body).css("[id]:is(div, section, ul, tbody)")[:_MAX_LOOKS]:
        if next(node.iter(), None) is None and not _plain(node.text()):
            content.slot = f"{_tag(node)} is empty"
            if node.tag == "tbody":  # or else the table's head would pass for text
                content.waiting = content.waiting or content.slot
            return


def _lines(body: LexborNode, main: LexborNode | None) -> Iterator[Line]:
    for node in body.css("a[href], label, th, h1, h2, h3, h4, h5, h6"):
        node.insert_before(_LABEL_START)
        node.insert_after(_LABEL_END)
    if main:
        main.insert_before(f"\0n{_MAIN_START}\0n")
        main.insert_after(f"\0n{_MAIN_END}\0n")
    in_main, open_labels = False, 0
    for marked in filter(None, map(str.strip, _LINE_END.split(body.text()))):
        if "\0" not in marked:
            is_label = open_labels > 0 or not _LETTER.search(marked)
        elif marked in (_MAIN_START, _MAIN_END):
            in_main = marked == _MAIN_START
            continue
        else:
            unlabelled = _PLAIN_LABEL.sub("", marked)
            if open_labels or "\0" in unlabelled:
                unlabelled, open_labels = _outside_labels(unlabelled, open_labels)
            is_label = not _LETTER.search(unlabelled)
            marked = marked.replace(_LABEL_START, "").replace(_LABEL_END, "")
        if text := " ".join(marked.split()):
            yield Line(text, in_main, is_label)


def _own_lines(
    lines: list[Line], area: LexborNode, named: set[str], topic: str, content: Content
) -> Iterator[Line]:
    """`named` holds the page's title and heading."""
    for line in lines:
        text, in_main, is_label = line.text, line.in_main, line.is_label
        if text.casefold() in named or furniture.is_small_print(text, topic):
            continue
        if not is_label and (
            is_placeholder(text, topic) or _is_to_be_replaced(text, area, content)
        ):
            if in_main or not content.has_main:
                content.placeholder = True
                content.waiting = content.waiting or f'it says only "{text}"'
        elif in_main or not furniture.is_cookie_notice(text, topic, bool(content.waiting)):
            yield line


def _is_to_be_replaced(text: str, area: LexborNode, content: Content) -> bool:
    """Whether the line resembles a placeholder, and a script seems about to replace it."""
    if is_template(text):
        return area.css_first("code, pre") is None  # a manual may quote one
    if not resembles_placeholder(text):
        return False
    holders = (node for node in area.css(_HOLDERS)[:_MAX_LOOKS] if not node.css_first("h1"))
    is_held = any(" ".join(_MARK.sub(" ", node.text()).split()) == text for node in holders)
    return is_held or bool(content.waiting) or furniture.has_skeleton(area)


def _outside_labels(marked: str, depth: int) -> tuple[str, int]:
    """The line without its labels, and how many are open at its end."""
    first, *pieces = marked.split("\0")
    kept = [] if depth else [first]
    for piece in pieces:
        depth += 1 if piece[:1] == "a" else -1
        if depth <= 0:
            kept.append(piece[1:])
    return "".join(kept), max(depth, 0)


def _pack(lines: list[Line], content: Content) -> None:
    runs: list[list[Line]] = []
    for line in lines:
        if runs and line.is_label and runs[-1][0].is_label and runs[-1][0].in_main == line.in_main:
            runs[-1].append(line)
        else:
            runs.append([line])
    half = MAX_BLOCKS // 2
    middle = [line for run in runs[half:-half] for line in run]
    if any(line.in_main for line in lines):
        middle = [line for line in middle if line.in_main]
    content.middle_words = count_words("\n".join(line.text for line in middle))
    del runs[half:-half]
    packed = []
    for run in runs:
        text = " ".join(line.text for line in run)
        if words := min(count_words(text), 0xFFFF):
            packed.append(_PACKED.pack(block_key(text), words, run[0].in_main, run[0].is_label))
    content.packed = b"".join(packed)


def block_key(text: str) -> int:
    return zlib.crc32(text.encode())


def _plain(marked: str) -> str:
    return " ".join(_LINE_END.sub(" ", marked).split())


def _is_content(media: LexborNode) -> bool:
    attributes = media.attributes
    name = " ".join(attributes.get(key) or "" for key in ("src", "class", "style"))
    is_decoration = _DECORATION.search(name)
    return not is_decoration and attributes.get("width") not in ("0", "1")


def _tag(node: LexborNode) -> str:
    name = node.attributes.get("id")
    return f'<{node.tag} id="{name[:50]}">' if name else f"<{node.tag}>"
