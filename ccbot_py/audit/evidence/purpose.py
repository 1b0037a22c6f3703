"""The one answer to "is this URL a page that is meant to be read?".

It is a guess, from markup and names. So it may lower a finding's severity, or let a `*` in
--expect pass over a URL, and has no say in --forbid. The owner's word outranks it.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from urllib.parse import unquote

from ccbot_py.audit.evidence.expectations import Expectations
from ccbot_py.audit.platforms.installation import Installation
from ccbot_py.page.signals.content import Content
from ccbot_py.page.signals.model import Signals
from ccbot_py.urls import parts


class Purpose(StrEnum):
    PAGE = "page"
    LISTING = "listing"  # generators write these whether or not there is anything to list
    SEARCH = "search"
    SIGN_IN = "sign-in"
    ERROR = "error"  # the site's error page, under its own name
    FALLBACK = "fallback"  # the shell that a host serves for routes that only a script knows
    TOOL = "tool"  # a platform's or a CDN's machinery
    ACTION = "action"  # to request it may change something
    PART = "part"  # a frame or a fragment of another page
    STUB = "stub"  # it only sends visitors on
    TEMPLATE = "template"  # a link whose script has yet to fill it in
    FILE = "file"  # an image, a script or data
    VARIANT = "variant"  # another view of a page, behind a nofollow link
    HIDDEN = "hidden"  # nothing links to it, and it asks not to be indexed


ARTICLE_WORDS = 100  # a page that has as many may be about signing in, and no form for it
_WORDS_OF_A_LIST = 40

_SIGN_IN = r"(?:wp-)?log-?[io]n|sign-?(?:in|up|on)|register|auth|authorize|sso|my-account"
_CONSENT = (
    r"[a-z-]*consent[a-z-]*|(?:accept-|set-)?cookies?(?:-?(?:wall|gate|check|notice|required))?"
    r"|gdpr|age-?(?:gate|check|verification)"
)
_OFFER_OR_NOTICE = (
    r"subscri\w+|pricing|plans|paywall|join|upgrade|premium|membership|checkout|maintenance|sorry"
    r"|coming-?soon|[a-z-]*(?:blocked|denied|unavailable|unauthori[sz]ed|unsupported)[a-z-]*"
)
_ERRORS = r"40[0134]|410|50[0-4x]|-?(?:error|not-?found)|offline"
_LISTS = r"tags|categories|series|authors|archives?|genindex"
_FILE_ENDING = r"(?:\.\w+|/|/index\.html?)?"
_LANGUAGE_OR_VERSION = r"(?:[a-z]{2}(?:-[a-z]{2,4})?|v?\d[\d.]*|latest|stable|dev)/"

# These names count only at the top of a site: /docs/auth/ and /docs/search/ are chapters.
_AT_THE_TOP = {
    Purpose.ERROR: _ERRORS,
    Purpose.SEARCH: r"search(?:-results)?",
    Purpose.SIGN_IN: rf"(?:(?:accounts?|users?|auth)/)?(?:{_SIGN_IN})",
    Purpose.FALLBACK: r"200|index\.csr|-+spa-fallback",
    Purpose.ACTION: (
        r"(?:(?:accounts?|users?|auth)/)?(?:log-?out|sign-?out|unsubscribe)"
        r"|(?:cart|basket|wishlist)/(?:add|change|clear|remove)(?:/.*)?"
    ),
}
_ANYWHERE = {
    Purpose.TEMPLATE: r"%7b%7b.*%7d%7d|\$%7b.*%7d|%3c%(?:25)?[=-]|%7b%(?:25)?%20",
    Purpose.ACTION: (
        r"(?:/|(?<![?&]id)(?<!title)=)"  # a wiki's page may have any name
        r"(?:log-?out|sign-?out|delete|remove|unsubscribe|purge|vote)(?:\.(?!htm)\w+|/)?"
        r"(?:[?&]|$)"
        r"|[?&](?:add-to-cart|remove-item|-?(?:wp)?nonce|sectok|csrf[a-z-]*)="
    ),
    Purpose.TOOL: r"^/cdn-cgi/",
    Purpose.FILE: r"/(?:(?:feed|rss|atom|index)\.xml|feed\.json)$",
    Purpose.ERROR: r"^[^?]*/(?:404|500)\.html(?:\?|$)",
    Purpose.SEARCH: r"^[^?]*/search\.html(?:\?|$)",
    Purpose.LISTING: rf"^[^?]*/(?:{_LISTS}){_FILE_ENDING}$",
}


def _one_pattern(table: dict[Purpose, str]) -> str:
    return "|".join(f"(?P<{purpose.name}>{pattern})" for purpose, pattern in table.items())


_at_the_top = re.compile(
    f"(?:{_LANGUAGE_OR_VERSION}){{0,2}}(?:{_one_pattern(_AT_THE_TOP)}){_FILE_ENDING}"
).fullmatch
_anywhere = re.compile(_one_pattern(_ANYWHERE)).search
_is_private = re.compile(r"/(?:wp-)?(?:admin|account|cart|checkout|edit)\b").search
_has_a_pages_ending = re.compile(r"(?i)/[^./]*$|\.(?:s?html?|xhtml|php|aspx?|jsp|pdf)$|\d$").search
_BY_ROLE = {"frame": Purpose.PART, "redirect": Purpose.STUB}


def purpose(
    url: str, signals: Signals, owner: Expectations, platforms: Iterable[Installation]
) -> Purpose:
    if owner.names_exactly(url):
        return Purpose.PAGE
    by_name = _by_name(url, owner)
    if by_name is not Purpose.ACTION and any(each.is_tool(url) for each in platforms):
        return Purpose.TOOL
    if by_name is Purpose.LISTING and _is_more_than_a_list(signals):
        return Purpose.PAGE
    if by_name is Purpose.SIGN_IN and _is_an_article(signals):
        return Purpose.PAGE  # as a manual's /auth/ is
    if by_name is Purpose.ACTION and signals.is_html and not is_plainly_an_action(url, owner):
        return Purpose.PAGE  # as /docs/remove/ is
    return by_name or _BY_ROLE.get(signals.role, Purpose.PAGE)


def purpose_behind_nofollow(url: str, signals: Signals) -> Purpose:
    """Owners put nofollow on controls and downloads, so here the names count for more."""
    if signals.canonical == url and signals.words:
        return Purpose.PAGE
    if "?" in url:
        return Purpose.VARIANT
    path = parts.path_and_query(url)
    if is_private(url):
        return Purpose.TOOL
    if is_sign_in(url):
        return Purpose.SIGN_IN
    return Purpose.PAGE if _has_a_pages_ending(path) else Purpose.FILE


def purpose_of_orphan(url: str, signals: Signals, is_html: bool) -> Purpose:
    """For a file that nothing links to: would anyone miss it?"""
    if not is_html:
        return Purpose.FILE
    if signals.is_fragment:
        return Purpose.PART
    if signals.says_not_found:
        return Purpose.ERROR
    if signals.noindex:
        return Purpose.HIDDEN
    if not signals.words and "/assets/" in url:  # such as an OAuth callback
        return Purpose.TOOL
    return Purpose.PAGE


def is_private(url: str) -> bool:
    return _is_private(parts.path_and_query(url)) is not None


def is_in_a_cart(url: str) -> bool:
    """Shops name their actions in too many ways, so the check makes up no URL there."""
    return re.search("/(?:cart|basket|checkout)/", url) is not None


def is_sign_in(target: str, source: str = "") -> bool:
    """Whether a redirect's target is named as a sign-in page is."""
    return _is_named(target, source, _SIGN_IN)


def is_consent(target: str, source: str = "") -> bool:
    return _is_named(target, source, _CONSENT)


def is_gate(target: str, source: str = "") -> bool:
    return is_sign_in(target, source) or is_consent(target, source)


def is_offer_or_notice(target: str) -> bool:
    return _is_named(target, "", f"{_OFFER_OR_NOTICE}|{_ERRORS}")


def leads_back(target: str, source: str) -> bool:
    """Whether a parameter, such as `next`, holds the URL that was asked for."""
    asked = unquote(parts.path_and_query(source))
    values = (unquote(pair.partition("=")[2]) for pair in target.partition("?")[2].split("&"))
    return any(value.removeprefix(parts.origin(source)) == asked for value in values)


def _by_name(url: str, owner: Expectations) -> Purpose | None:
    found = _anywhere(_plain(parts.path_and_query(url)))
    found = found or _at_the_top(_plain(owner.below_the_top(url).partition("?")[0]))
    return Purpose[str(found.lastgroup)] if found else None


def _is_more_than_a_list(signals: Signals) -> bool:
    """It has paragraphs, or a script or a frame is to bring something."""
    content = signals.content
    if content is None:
        return False
    is_long = (
        max(_prose_words(content), 0 if content.has_main else signals.words) > _WORDS_OF_A_LIST
    )
    return bool(is_long or content.waiting or content.embedded or signals.password_form)


def _is_an_article(signals: Signals) -> bool:
    content = signals.content
    if content is None or signals.password_form or signals.only_a_form:
        return False
    return _prose_words(content) >= ARTICLE_WORDS and not signals.noindex


def _prose_words(content: Content) -> int:
    return sum(block.words for block in content.blocks() if block.in_main and not block.is_label)


def is_plainly_an_action(url: str, owner: Expectations) -> bool:
    return "?" in url or _at_the_top(_plain(owner.below_the_top(url))) is not None


def _is_named(target: str, source: str, name: str) -> bool:
    """By the last part of the path. A subdomain counts only if the redirect leaves for it."""
    path = parts.path_and_query(target).partition("?")[0]
    words = [path.rstrip("/").rpartition("/")[2].partition(".")[0]]
    host = parts.host(target)
    if source and host != parts.host(source) and host.count(".") > 1:
        words.append(host.partition(".")[0])
    return any(re.fullmatch(name, _plain(word)) for word in words)


def _plain(text: str) -> str:
    return text.lower().replace("_", "-")
