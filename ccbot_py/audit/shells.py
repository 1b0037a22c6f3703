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


class _Survey:
    """Walks the body only until it is plain that the page has content."""

    def __init__(self, body: LexborNode) -> None:
        self.mount = ""  # an empty element that a framework is known to fill
        self.slot = ""  # any other empty element with an id
        self.prose = 0  # words outside headings, links and the site's furniture
        self.shown = False  # anything at all outside the furniture
        self.main_has_prose = False
        self._walk(body)

    @property
    def has_content(self) -> bool:
        return self.prose > _LOOSE_WORDS or self.main_has_prose

    def _walk(self, body: LexborNode) -> None:
        stack: list[tuple[Iterator[LexborNode], bool, bool]] = [(_children(body), False, False)]
        while stack and not self.has_content:
            children, in_main, is_label = stack[-1]
            node = next(children, None)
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
        if not self.mount and (name in _MOUNT_IDS or tag in _MOUNT_TAGS) and _is_blank(node):
            self.mount = label
        elif not self.slot and (name or "-" in tag) and not any(node.iter()):
            self.slot = "" if node.text().strip() or tag in ("a", "span") else label
        names = f"{name} {attributes.get('class')} {attributes.get('role')}".lower()
        # Themes give such names to wrappers of the whole page too.
        return not _CHROME_NAME.search(names) or bool(node.css_first("main, article, h1, p"))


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
