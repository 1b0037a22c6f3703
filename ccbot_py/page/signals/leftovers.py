"""What is left on a page whose content a script is to bring, and is no content itself.

On a page that says more, the same lines may be part of what it says. So they are looked for only
on a short page with scripts.
"""

import re
from collections import Counter

from turbohtml import Element, Text

from ccbot_py.page.signals import furniture
from ccbot_py.page.signals.furniture import plain_lines
from ccbot_py.page.signals.placeholders import names_a_wait, resembles_placeholder, trails_off
from ccbot_py.page.signals.stubs import MOUNTS
from ccbot_py.page.signals.words import count_words
from ccbot_py.page.tree import select, select_one

MAX_CHARACTERS = 1_500  # of a page that may be all leftovers
_LABEL_WORDS = 8  # of an advert's label or a placeholder
_MESSAGE_WORDS = 30  # a longer hidden line is a paragraph that a script will show
_MAX_LOOKS = 300

_AREA = furniture.names("app|content|contents|main|mount|outlet|page|root|view")
_ADVERT = furniture.names("ad|ads|adslot|adsbygoogle|advert|advertisement|advertising|dfp|gpt")
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|a11y|assistive")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden"})
_BROWSER = re.compile(
    "browser|navigateur|navegador|przeglądar|prohlížeč|webbläsar|nettleser|selai[mn]|böngész"
    "|tarayıcı|браузер|ブラウザ|浏览器|瀏覽器|브라우저|متصفح|internet explorer|firefox"
)
_OUTDATED = re.compile(
    "outdated|out of date|supported|veraltet|unterstützt|obsol[eè]t|desa[c]?tualiza|verouderd"
    "|устарел|古い|过低|过旧"
)
# The element in which a blog's theme puts the text of a post.
POST_BODY = "div:is(.entry-content, .post-content, .post-body, [itemprop=articleBody])"
_WAITING = "[role=status], [aria-live], [class*=load i], [class*=placeholder i]"
_SENTENCE_ENDS = tuple(".!?。！？")


def is_empty(node: Element) -> bool:
    return all(isinstance(child, Text) for child in node) and not plain_lines(node)


def has_empty_area(area: Element) -> bool:
    """Whether an empty element has a name such as "content" or "app"."""
    nodes = select(area, "div:is([id], [class]), section, article")[:_MAX_LOOKS]
    return any(is_empty(node) and _AREA.search(furniture.name_of(node).lower()) for node in nodes)


def empty_post_body(area: Element) -> Element | None:
    """The empty element that is all that the page's one post holds."""
    bodies = select(area, POST_BODY)
    if len(bodies) != 1 or not all(map(resembles_placeholder, plain_lines(bodies[0]))):
        return None
    if select_one(bodies[0], "img, video, audio, embed, object, canvas, input"):
        return None
    slots = bodies[0].select("[id]")[:_MAX_LOOKS]
    return next((node for node in slots if not _is_advert(node)), None)


def find_leftovers(body: Element, lines: list[str], topic: str, is_bare: bool) -> set[str]:
    """Those of the lines that are leftovers. `is_bare` says that the content area is empty."""
    counts = Counter(lines)
    found = {line for line in counts if counts[line] >= 3 and count_words(line) <= _LABEL_WORDS}
    if not is_bare and len(found) < len(counts):
        found.clear()  # a table of opening hours repeats itself too
    if not _BROWSER.search(topic):
        about_browsers = (line for line in lines if _BROWSER.search(line.lower()))
        found.update(line for line in about_browsers if is_bare or _OUTDATED.search(line.lower()))
    for node in select(body, "[hidden], [style], [class], [id]")[:_MAX_LOOKS]:
        if _FOR_SCREEN_READERS.search(furniture.name_of(node).lower()) or (
            is_bare and _is_hidden(node)
        ):
            most = _MESSAGE_WORDS
        elif is_bare and _is_advert(node):
            most = _LABEL_WORDS
        else:
            continue
        held = plain_lines(node)
        is_the_page = node.tag == "body" or select_one(node, "main, article, h1")
        if not is_the_page and all(count_words(line) <= most for line in held):
            found.update(held)
    return found


def find_stand_in(area: Element, lines: list[str], code: str, is_suspect: bool) -> str:
    """A line that is a placeholder if the page turns out to say nothing else.

    `code` is that of the inline scripts. A page `is_suspect` with an empty slot, or no heading.
    """
    short = [line for line in lines if count_words(line) <= _LABEL_WORDS]
    for line in short:
        if trails_off(line) or names_a_wait(line) or (is_suspect and resembles_placeholder(line)):
            return line
    # Whatever its language: it is no sentence, and is all that stands where a script will write.
    holders = select(area, f"{MOUNTS}, {_WAITING}")[:_MAX_LOOKS]
    if "innerHTML" in code or "textContent" in code or "innerText" in code:
        for node in select(area, "[id]")[:_MAX_LOOKS]:
            name = node.attr("id")
            if f'{name}"' in code or f"{name}'" in code:
                holders.append(node)
    for node in holders:
        held = plain_lines(node)
        is_one_phrase = len(held) == 1 and held[0] in short and not held[0].endswith(_SENTENCE_ENDS)
        if is_one_phrase and not select_one(node, "h1"):
            return held[0]
    return ""


def _is_hidden(node: Element) -> bool:
    classes = (node.attr("class") or "").split()
    return furniture.is_hidden(node) or not _HIDING_CLASSES.isdisjoint(classes)


def _is_advert(node: Element) -> bool:
    return bool(_ADVERT.search(furniture.name_of(node).lower()))
