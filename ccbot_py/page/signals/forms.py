"""Tell a page that is a form, as for a password, from a page that also has a sign-in box."""

import re

from turbohtml import Element, Node

from ccbot_py.page.signals import furniture
from ccbot_py.page.signals.content import Line, main_lines
from ccbot_py.page.signals.words import count_words
from ccbot_py.page.tree import select, select_one

_MAX_PROSE_WORDS = 60  # what a form says about itself
_MAX_WORDS = 150  # with its labels and links
_MAX_FIELDS = 10
_SIGN_IN = re.compile(r"(?i)[/-](?:log-?in|sign[_-]?(?:in|up)|subscribe)(?:\.php|/)?(?:\?|$)")
# It has only a link to the form.
_REFUSAL_OF_MEDIAWIKI = "body.mw-special-Badtitle #mw-content-text a[href*='returnto=']"
_MORE_THAN_A_GATE = "img, video, textarea, input[type=number], form[action*=cart i]"


def is_password_form(root: Element, lines: list[Line]) -> bool:
    """This follows `read_content`, which has taken the plain furniture out of the tree."""
    area = furniture.find_main(root) or root
    if select_one(root, _REFUSAL_OF_MEDIAWIKI) is not None:
        return True
    fields = select(area, "input[type=password i]")[:_MAX_FIELDS]
    if not any(_is_in_content(field, area) for field in fields):
        return False
    # Themes put lists of other posts beside the one article.
    articles = select(area, "article")
    is_whole_article = len(articles) == 1 and select_one(articles[0], "input[type=password i]")
    if is_whole_article and furniture.words_in(articles[0]) <= _MAX_PROSE_WORDS:
        return True
    lines = main_lines(lines)
    prose = " ".join(line.text for line in lines if not line.is_label)
    everything = " ".join(line.text for line in lines)
    return count_words(prose) <= _MAX_PROSE_WORDS and count_words(everything) <= _MAX_WORDS


def is_only_a_form(root: Element) -> bool:
    """For a page of few words. A product has a picture or a basket; a contact form, a text area."""
    area = furniture.find_main(root) or root
    forms = select(area, "form")[:_MAX_FIELDS]
    is_more = select_one(area, _MORE_THAN_A_GATE) is not None
    return not is_more and any(_is_in_content(form, area) for form in forms)


def links_to_a_sign_in(root: Element) -> bool:
    """A notice may be in any language, but its link is mostly in English."""
    links = select(furniture.find_main(root) or root, "p a[href]")[:_MAX_FIELDS]
    return any(_SIGN_IN.search(link.attr("href") or "") for link in links)


def _is_in_content(field: Element, area: Element) -> bool:
    node: Node | None = field
    while isinstance(node, Element) and node != area and node.tag != "body":
        if furniture.is_hidden(node):
            return False
        # Themes give the names of furniture to wrappers too.
        if furniture.looks_like_furniture(node) and not select_one(node, "h1, article"):
            return False
        node = node.parent
    return True
