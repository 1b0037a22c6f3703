"""A site's furniture, as far as one page shows it: menus, banners, footers and placeholders."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from turbohtml import Element

from ccbot_py.page.signals.words import count_words, has_unspaced
from ccbot_py.page.tree import select, select_one, spaced_text

_TAGS = ("nav", "aside", "footer", "dialog", "search", "button", "select")
_ROLES = ("navigation", "contentinfo", "complementary", "dialog", "alertdialog", "search")
_BY_ROLE = ", ".join(f"[role={role}]" for role in _ROLES)
# Each selector of a list is tried on every element, but those in `x:is(…)` only where x fits.
_ALWAYS = ", ".join([*_TAGS, f"[role]:is({_BY_ROLE})"])
_NAMED = "div, section, ul, ol, table, form, p:is([class], [id])"
_MAIN = "main:not([hidden]), [role=main]"
_AMONG_PARAGRAPHS = "p + aside, p + aside ~ aside"  # as footnotes and long remarks are
_FRAME = ("header", "aside", "footer")
_DIALOGS = ("dialog", "alertdialog")
_BOXES = ("modal", "cookie", "cookies", "cookiebanner", "consent", "gdpr", "newsletter")
_MAX_MAINS = 10
_MAX_BANNER_WORDS = 150
_MAX_TAGLINE_WORDS = 30  # of a header or a <noscript>; with more, it is a part of the page
_MAX_SLOGAN_WORDS = 14  # with the site's name
_MAX_REMOVALS = 500  # each may search its element, so a page that is built to be slow is cut off


def names(words: str) -> re.Pattern[str]:
    """One of these words in an id or class, but not as in `has-sidebar` or `modal-open`."""
    state = "-(?:open|not-set|set|accepted)"
    return re.compile(rf"(?<![a-z])(?<!has-)(?<!with-)(?<!no-)(?:{words})(?![a-z]|{state})")


_MENU = names("nav|navbar|navigation|navheader|menu|sidebar|header|topbar|pagination|pager")
_BANNER = names(
    "(?:nav|print)?footer|copyright|cookies?(?:banner|bar|consent|notice)?|consent|gdpr|onetrust"
    "|breadcrumbs?|announcement|newsletter|modal|(?:post|entry|article)-meta|byline"
    "|comment-?form|comment-respond|doc-?info"
)
_CAMEL_HUMP = re.compile("[A-Z](?<=[a-z].)")
_NOTICE = re.compile("banner|bar|consent|notice|popup|law|policy|message", re.IGNORECASE)
_SITE_MAP = re.compile(r"\bsite ?map\b|table of contents")
_HERO = names("hero|masthead|jumbotron|intro")
# `mark_lines` has left marks in the tree where lines end.
LINE_END = re.compile(r"\0n")
_OTHER_MARK = re.compile(r"\0.")
_UNSEEN_STYLE = re.compile(r"display: ?none|visibility: ?hidden")
_SKELETON = names("skeleton|spinner|loader|loading|shimmer|animate-pulse|animate-spin")

_SMALL_PRINT = re.compile(
    r"\W*(?:skip to \w+.{0,20}|(?:©|copyright\W+(?:c\W+)?\d{4}).{0,150}"
    r"|edit (?:this page|on git\w+)|last updated\b.{0,50}"
    r"|(?:you are using an? (?:outdated|old|unsupported)|please up(?:grade|date) your) browser.*"
    r"|your browser is (?:out of date|outdated|not supported|no longer supported).*)"
)
_LEGAL = re.compile(r"copyright|legal|licen[cs]e|imprint|impressum|cookie|privacy")
_COOKIE_NOTICE = re.compile(
    r"\b(?:uses?|using|accept|agree|consent|verwende[nt]|nutz\w+|utili[sz]\w+|usa\w*|gebruik\w*)\b",
    re.IGNORECASE,
)


def find_main(root: Element) -> Element | None:
    """The page's own <main>. A dialog, a banner or a caption may have one too."""
    found = select(root, _MAIN)[:_MAX_MAINS]
    mains = [node for node in found if not _belongs_to_a_box(node)]
    if len(mains) < 2:
        return mains[0] if mains else None
    # A header that was left open holds the page's <main>, so this only breaks a tie.
    free = [node for node in mains if not any(each.tag in _FRAME for each in _ancestors(node))]
    return max(free or mains, key=words_in)


def _belongs_to_a_box(main: Element) -> bool:
    for node in _ancestors(main):
        is_box = node.tag in ("dialog", "figure") or node.attr("role") in _DIALOGS
        if is_box or (_kind(name_of(node)) in _BOXES and not select_one(node, "h1")):
            return words_in(node) <= _MAX_BANNER_WORDS
    return False


def is_within(node: Element, outer: Element) -> bool:
    return outer in _ancestors(node)


def _ancestors(node: Element) -> Iterator[Element]:
    """Up to the body, and without it."""
    ancestor = node.parent
    while isinstance(ancestor, Element) and ancestor.tag != "body":
        yield ancestor
        ancestor = ancestor.parent


def looks_like_furniture(node: Element) -> bool:
    return node.tag in _TAGS or _kind(name_of(node)) not in ("", "skeleton")


def is_hidden(node: Element) -> bool:
    return "hidden" in node.attrs or bool(_UNSEEN_STYLE.search(node.attr("style") or ""))


def is_small_print(line: str, topic: str) -> bool:
    if len(line) >= 200:
        return False
    line = line.lower()
    is_small = "all rights reserved" in line or _SMALL_PRINT.fullmatch(line) is not None
    return is_small and not _LEGAL.search(topic)


def is_cookie_notice(line: str, topic: str, is_waiting: bool) -> bool:
    """A baker writes of cookies too, but not beside an empty page."""
    if len(line) > 600 or "cookie" not in line.lower() or _LEGAL.search(topic):
        return False
    return is_waiting or bool(_COOKIE_NOTICE.search(line))


def words_in(node: Element) -> int:
    return _marked_words(spaced_text(node))


def _marked_words(text: str) -> int:
    """Not counting the marks that `mark_lines` has left in the tree."""
    if not has_unspaced(text):
        return len(text.split()) - text.count("\0")
    return count_words(_OTHER_MARK.sub(" ", text))


def plain_lines(node: Element) -> list[str]:
    lines = (" ".join(_OTHER_MARK.sub("", line).split()) for line in LINE_END.split(node.text))
    return list(filter(None, lines))


def has_skeleton(area: Element) -> bool:
    """Grey boxes or a spinner, where content is to come."""
    nodes = (node for node in select(area, "div[class]") if _kind(name_of(node)) == "skeleton")
    return any(not words_in(node) for node in islice(nodes, _MAX_REMOVALS))


def remove_furniture(body: Element, main: Element | None, topic: str) -> None:
    """`topic` is the title and heading: on a page about the newsletter, that is no banner."""
    for node in body.select("svg, noscript")[:_MAX_REMOVALS]:
        is_diagram = node.tag == "svg" and select_one(node, "text") is not None
        if not is_diagram and prose_words(node) <= _MAX_TAGLINE_WORDS:
            node.extract()
    # An element that was left open swallows the rest of the page.
    around_main = {main, *_ancestors(main)} if main else set()
    asides = []
    in_the_text = set(select(main, _AMONG_PARAGRAPHS)) if main else set()
    for node in select(body, _ALWAYS)[:_MAX_REMOVALS]:
        if node in around_main or (not main and _is_the_content(node, topic)):
            continue
        is_aside = node.tag == "aside" or node.attr("role") == "complementary"
        if main and is_aside and is_within(node, main):
            if node not in in_the_text or prose_words(node) <= _MAX_TAGLINE_WORDS:
                asides.append(node)
        else:
            node.extract()
    if main and asides:
        _remove_asides(asides, main)
    for node in select(body, "header, [role=banner]")[:_MAX_REMOVALS]:
        is_content = _within_content(node) or node in around_main or _HERO.search(name_of(node))
        if not (is_content or _is_more_than_a_tagline(node)):
            node.extract()
    kinds = ((node, _kind(name_of(node))) for node in select(body, _NAMED))
    named = [(node, kind) for node, kind in kinds if kind not in ("", "skeleton")]
    for node, kind in named[:_MAX_REMOVALS]:
        # Themes give such names to wrappers too.
        if node in around_main or select_one(node, "article"):
            continue
        if _is_menu(node) if kind == "menu" else _is_banner(node, kind, topic):
            node.extract()


def _is_more_than_a_tagline(header: Element) -> bool:
    """A sentence is enough where the page has nothing else, not even a slot for a script."""
    words = prose_words(header)
    if _MAX_SLOGAN_WORDS < words <= _MAX_TAGLINE_WORDS:
        return all(node.matches(":only-child") for node in (header, *_ancestors(header)))
    return words > _MAX_TAGLINE_WORDS


def _remove_asides(asides: list[Element], main: Element) -> None:
    largest, *others = sorted(asides, key=words_in, reverse=True)
    for node in others:
        node.extract()
    if not _is_the_article(largest, main):
        largest.extract()


def _is_the_article(node: Element, main: Element) -> bool:
    """Whether this aside in <main> stands beside nothing, not even a slot for a script."""
    if len(select(main, "p")) - len(select(node, "p")) > _MAX_TAGLINE_WORDS:
        return False  # this spares a long page the counting of its words
    prose, rest = prose_words(node), words_in(main) - words_in(node)
    if rest > _MAX_TAGLINE_WORDS or prose <= max(rest, words_in(node) / 2):
        return False
    if prose > _MAX_BANNER_WORDS or select_one(node, "h1, article"):
        return True
    slots = (each for each in select(main, "div[id], app-root") if not is_within(each, node))
    return all(map(words_in, islice(slots, _MAX_MAINS)))


def _is_the_content(node: Element, topic: str) -> bool:
    """Of a page that has no <main> to say where its content is."""
    if node.tag == "nav" and _SITE_MAP.search(topic):
        return True
    is_long = node.tag in ("nav", "aside") and words_in(node) > _MAX_BANNER_WORDS
    return is_long and prose_words(node) > _MAX_BANNER_WORDS


def _is_menu(node: Element) -> bool:
    """A restaurant's menu has few links."""
    linked = _linked_words(node)
    return linked > 0 and words_in(node) - linked <= linked + 3


def _is_banner(node: Element, kind: str, topic: str) -> bool:
    if kind.removesuffix("s") in topic or select_one(node, "h1"):
        return False  # it is what the page is about
    if (
        kind in ("cookie", "cookies")
        and _within_content(node)
        and not _NOTICE.search(name_of(node))
    ):
        return False  # a baker's
    return words_in(node) <= _MAX_BANNER_WORDS


def prose_words(node: Element) -> int:
    return words_in(node) - _linked_words(node)


def _linked_words(node: Element) -> int:
    return _marked_words(" ".join([spaced_text(link) for link in select(node, "a")]))


def name_of(node: Element) -> str:
    return f"{node.attr('id') or ''} {node.attr('class') or ''}"


@lru_cache(4096)
def _kind(name: str) -> str:
    """The word that makes it a banner; or "menu", "skeleton" or ""."""
    name = _CAMEL_HUMP.sub(lambda hump: f"-{hump[0]}", name[:300]).lower()
    if word := _BANNER.search(name):
        return word[0]
    if _MENU.search(name):
        return "menu"
    return "skeleton" if _SKELETON.search(name) else ""


def _within_content(node: Element) -> bool:
    """The header of an article is part of it."""
    return any(each.tag in ("main", "article", "section") for each in _ancestors(node))
