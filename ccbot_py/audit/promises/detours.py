"""Has a page moved, or does its redirect lead to something else in its place?

Some page with text is at the end of most redirects. That keeps a promise only if a fact shows it
to be the same page: it has the same name, or the site says that the move is permanent.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from ccbot_py.audit.evidence import names
from ccbot_py.audit.evidence.answers import Reason
from ccbot_py.audit.evidence.ledger import Entry, Ledger
from ccbot_py.audit.evidence.purpose import ARTICLE_WORDS, is_gate, is_offer_or_notice, leads_back

CROWD = 3  # so many pages do not move to one and the same page
TEMPORARY_FIX = "If the page has moved there for good, answer 301 or 308."
GIVES_WAY_FIX = "Link to the page's new URL, or take the old one out of the site and the baseline."
_TEMPORARY = (302, 303, 307)


def stand_in(entry: Entry, end: Entry, language: str = "") -> str:
    """What stands in for the page at the `end` of its redirects, or "".

    `language` is the page's, if that is known. Otherwise its folder must tell.
    """
    if end is entry:
        return ""
    if end.reason == Reason.PASSWORD or _is_gated(entry, end):
        return "a sign-in or consent page"
    if _leaves_its_language(entry, end, language):
        return "a page in another language"
    return ""


def falls_to_the_top(entry: Entry, end: Entry) -> bool:
    """Sites send the URLs that they no longer have to their home page."""
    return names.is_home_page(end.url) and not names.is_same_page(entry.url, end.url)


def is_temporary(ledger: Ledger, entry: Entry) -> bool:
    """Whether it is sent on for now, and not just to another spelling of its URL."""
    return any(
        _is_for_now(hop) and not _is_only_respelled(hop, following)
        for hop, following in pairwise(ledger.route(entry))
    )


def is_diverted(ledger: Ledger, entry: Entry) -> bool:
    """Whether it is sent for now to a page of another name, as by a paywall."""
    end = ledger.destination(entry)
    if not is_temporary(ledger, entry):
        return False
    if names.is_same_page(entry.url, end.url):
        return _adds_a_reason(entry, end) or _is_only_a_namesake(entry, end)
    return not (names.leads_inside(entry.url, end.url) and _is_a_front_page(ledger, end))


def gives_way(entry: Entry, end: Entry) -> bool:
    """Whether a move, though for good, leads to what is hardly the same page.

    That is its section, an offer, a notice, or a page at the top of the site with no like name.
    """
    if end is entry or names.is_same_page(entry.url, end.url):
        return False
    if names.leads_inside(end.url, entry.url):
        return True
    title = end.answer.signals.title if end.answer else ""
    if names.share_a_word(names.last_name(entry.url), f"{names.last_name(end.url)} {title}"):
        return False
    had_no_name = names.last_name(entry.url).isdecimal()  # as /archives/123 has
    leaves_its_section = names.is_at_the_top(end.url) and not names.is_at_the_top(entry.url)
    return (leaves_its_section and not had_no_name) or is_offer_or_notice(end.url)


def crowded(ledger: Ledger, entries: Iterable[Entry]) -> set[str]:
    """Those of their URLs that are sent to one text together, as when a whole section is shut."""
    sent_to: dict[object, list[str]] = defaultdict(list)
    for entry in entries:
        end = ledger.destination(entry)
        if end is entry or not end.answer:
            continue
        if is_temporary(ledger, entry):
            sent_to[end.answer.text_key].append(entry.url)
        elif not names.is_same_page(entry.url, end.url):
            sent_to[end.url].append(entry.url)
    crowds = (urls for urls in sent_to.values() if len(set(map(names.name_of, urls))) >= CROWD)
    return {url for urls in crowds for url in urls}


def _is_only_respelled(hop: Entry, following: Entry) -> bool:
    return names.is_respelled(hop.url, following.url) and not _adds_a_reason(hop, following)


def _adds_a_reason(entry: Entry, end: Entry) -> bool:
    """As a short page at `?error=cookies` does."""
    is_short = end.words is not None and end.words < ARTICLE_WORDS
    return is_short and "?" in end.url and "?" not in entry.url and bool(entry.depth)


def _is_only_a_namesake(entry: Entry, end: Entry) -> bool:
    """As a short page at /unlock/peas is, whose title says nothing of peas."""
    if end.answer is None or (end.words or 0) >= ARTICLE_WORDS:
        return False
    is_as_named = names.share_a_word(names.last_name(end.url), end.answer.signals.title)
    return not is_as_named and names.changes_section(entry.url, end.url)


def _is_for_now(hop: Entry) -> bool:
    if hop.reason == Reason.META_REFRESH and hop.answer:
        # The stub that a generator leaves for a moved page is bare, or names its new address.
        return bool(hop.words) and hop.answer.signals.canonical != hop.target
    return hop.http_status in _TEMPORARY


def _is_a_front_page(ledger: Ledger, page: Entry) -> bool:
    """Unlike "Coming soon", it has a text or leads on."""
    return (page.words or 0) >= ARTICLE_WORDS or (page.depth or 0) < ledger.depth


def _is_gated(entry: Entry, end: Entry) -> bool:
    if leads_back(end.url, entry.url) and not names.is_home_page(entry.url):
        return end.url.partition("?")[0] != entry.url.partition("?")[0]
    has_moved = entry.reason != "moved-temporarily" and (end.words or 0) >= ARTICLE_WORDS
    return is_gate(end.url, entry.url) and not (is_gate(entry.url) or has_moved)


def _leaves_its_language(entry: Entry, end: Entry, known: str) -> bool:
    """As a redirect from /ja/tea to /en/tea does, or to a /tea that says it is in English."""
    declared = end.answer.signals.language if end.answer else ""
    if known and declared:
        return False  # the two pages are compared instead
    ours, theirs = names.language_folder(entry.url), names.language_folder(end.url)
    if not theirs and names.without_language(entry.url).strip("/") == names.loose_path(end.url)[1:]:
        theirs = declared
    return bool(ours and theirs) and ours != theirs
