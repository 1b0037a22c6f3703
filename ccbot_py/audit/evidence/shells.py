"""Tell a page that waits for JavaScript from one that is merely short."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

# Where frameworks put their page. The names are their defaults.
_MOUNT_IDS = frozenset(
    {"root", "app", "__next", "__nuxt", "___gatsby", "svelte", "q-app", "react-root", "app-root"}
)
_MOUNT_TAGS = frozenset({"app-root", "main"})
_UNSEEN = frozenset({"script", "style", "noscript", "template", "svg", "-comment"})
_CHROME = frozenset({"nav", "header", "footer", "aside", "dialog"})
_CHROME_NAME = re.compile(r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|footer|cookies?|consent)\b")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_MEDIA = frozenset(
    {"img", "picture", "video", "audio", "iframe", "embed", "object", "canvas", "form"}
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:loading|please wait)\b.{0,30}"
    r"|.{0,60}\b(?:enable|requires?|without) javascript.{0,80})?",
    re.IGNORECASE | re.DOTALL,
)
# Beside an empty mount point, up to this many loose words are a tagline or a copyright line.
_LOOSE_WORDS = 11
_MAX_NODES = 20_000  # a page with more is no shell, and looking further only costs time
_MAX_LOOKS = 12  # searches inside an element, each as slow as the element is large


class _Survey:
    """Walks the body only until it is plain that the page has content."""

    def __init__(self, body: LexborNode) -> None:
        self.mount = ""  # an empty element that a framework is known to fill
        self.slot = ""  # any other empty element with an id
        self.prose = 0  # words outside headings, links and the site's furniture
        self.shown = False  # anything at all outside the furniture
        self.main_has_prose = False
        self._nodes = self._looks = 0
        self._walk(body)

    @property
    def has_content(self) -> bool:
        too_large = self._nodes > _MAX_NODES or self._looks > _MAX_LOOKS
        return self.prose > _LOOSE_WORDS or self.main_has_prose or too_large

    def _walk(self, body: LexborNode) -> None:
        stack: list[tuple[Iterator[LexborNode], bool, bool]] = [(_children(body), False, False)]
        while stack and not self.has_content:
            children, in_main, is_label = stack[-1]
            node = next(children, None)
            self._nodes += 1
            if node is None:
                stack.pop()
            elif node.tag == "-text":
                self._text(node.text_content or "", in_main, is_label)
            elif self._enters(node):
                in_main |= node.tag in ("main", "article")
                is_label |= node.tag == "a" or node.tag in _HEADINGS
                stack.append((_children(node), in_main, is_label))

    def _text(self, text: str, in_main: bool, is_label: bool) -> None:
        if not _PLACEHOLDER.fullmatch(text.strip()[:300]):
            self.shown = True
            self.prose += 0 if is_label else max(len(text.split()), len(text.strip()) // 8)
            self.main_has_prose |= in_main and not is_label

    def _enters(self, node: LexborNode) -> bool:
        tag, attributes = str(node.tag), node.attributes
        if tag in _UNSEEN or tag in _CHROME:
            return False
        name = attributes.get("id") or ""
        self.shown |= tag in _MEDIA
        label = f'<{tag} id="{name[:50]}">' if name else f"<{tag}>"
        if not self.mount and (name in _MOUNT_IDS or tag in _MOUNT_TAGS):
            self._looks += 1
            self.mount = label if _is_blank(node) else ""
        elif (name or "-" in tag) and tag not in ("a", "span") and next(node.iter(), None) is None:
            self.slot = self.slot or (label if _is_blank(node) else "")
        if not _CHROME_NAME.search(f"{name} {attributes.get('class')} {attributes.get('role')}"):
            return True
        # Themes give such names to wrappers of the whole page too.
        wraps_content = node.css_first("main, article, h1, p") is not None
        self._looks += wraps_content
        return wraps_content


def empty_area(root: LexborNode) -> str:
    """Names the empty content area of a page that has scripts, or is "" if it has content."""
    body = root.css_first("body")
    if body is None:
        return ""
    survey = _Survey(body)
    if survey.has_content:
        return ""
    if survey.mount:
        return f"{survey.mount} is empty"
    if survey.shown:
        return ""
    if survey.slot:
        return f"{survey.slot} is empty"
    return "<body> is empty" if _is_blank(body) else ""


def _is_blank(area: LexborNode) -> bool:
    """No text but a placeholder, and no media but perhaps a spinner."""
    stack, pictures, waiting = [area], False, False
    while stack:
        node = stack.pop()
        if node.tag == "-text":
            text = (node.text_content or "").strip()
            if not _PLACEHOLDER.fullmatch(text[:300]):
                return False
            waiting |= bool(text)
        elif node.tag not in _UNSEEN:
            pictures |= node.tag in _MEDIA
            stack += _children(node)
    return waiting or not pictures


def _children(node: LexborNode) -> Iterator[LexborNode]:
    return node.iter(include_text=True)
