"""How a baseline's page has changed: as by an edit, or in a way that edits seldom do."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ccbot_py.audit.evidence.answers import Answer
from ccbot_py.audit.evidence.ledger import Entry, Ledger
from ccbot_py.audit.evidence.names import is_an_edition, is_same_page
from ccbot_py.audit.evidence.purpose import ARTICLE_WORDS
from ccbot_py.audit.findings.baseline import Baseline, Remembered
from ccbot_py.audit.promises.detours import CROWD
from ccbot_py.audit.promises.notices import is_a_list
from ccbot_py.page.signals.words import tokens
from ccbot_py.wording import count, shorten

_EDITED_SHARE = 0.25  # of its length; an edit that also brings a new title seldom changes more
_MAX_COMPARED = 50  # of the pages that have one text
_is_numbered_page = re.compile(r"(?i)page[/=-]?\d").search  # these hand their posts on to the next

Change = tuple[Remembered, Answer]  # a page then, and now


def has_changed(before: Remembered, now: Entry) -> bool:
    has_another_text = now.answer and before.fingerprint not in ("", now.answer.fingerprint)
    if before.pdf_bytes and now.answer:
        return before.pdf_bytes != now.answer.row.bytes
    return before.words != now.words or has_another_title(before, now) or bool(has_another_text)


def has_another_title(before: Remembered, now: Entry) -> bool:
    return now.answer is not None and before.title not in ("", now.answer.signals.title)


def has_its_old_text(before: Remembered, now: Entry) -> bool:
    return now.answer is not None and before.fingerprint == now.answer.fingerprint != ""


def odd_changes(
    ledger: Ledger, baseline: Baseline, changed: list[Entry]
) -> Iterator[tuple[str, str]]:
    """The URL of each page that may no longer be itself, with the sign of that."""
    ends = ((baseline.pages[entry.url], ledger.destination(entry)) for entry in changed)
    changes = [(before, end.answer) for before, end in ends if end.answer and end.words != 0]
    texts = [(before, now) for before, now in changes if now.words]
    yield from _halved(texts)
    yield from _rewritten(baseline, texts)
    yield from _taken_for_others(ledger, baseline, changes)


def _halved(changes: list[Change]) -> Iterator[tuple[str, str]]:
    """As when a template prints a post's summary, or drops its tables."""
    long = ((before, now) for before, now in changes if (before.words or 0) >= ARTICLE_WORDS)
    halved = [(before, now) for before, now in long if 2 * now.signals.words < (before.words or 0)]
    for before, now in halved:
        # Lists lose items. Many with only one link are more likely posts that open with it.
        if not is_a_list(now) or (len(halved) >= CROWD and _count_labels(now) == 1):
            yield before.url, f"it has {count(now.signals.words, 'word')}, and had {before.words:,}"


def _count_labels(page: Answer) -> int:
    blocks = page.signals.content.blocks() if page.signals.content else []
    return sum(block.is_label and block.in_main for block in blocks)


def _rewritten(baseline: Baseline, changes: list[Change]) -> Iterator[tuple[str, str]]:
    """An edited page keeps its text, or a word of its title."""
    site_name = _words_in_most_titles(baseline) if changes else set()
    for before, now in changes:
        title, words, had = now.signals.title, now.signals.words, before.words or 0
        subject = set(tokens(before.title)) - site_name
        has_another_length = had and abs(words - had) > _EDITED_SHARE * had
        has_another_text = before.fingerprint not in ("", now.fingerprint)
        if (
            (has_another_length or has_another_text)
            and subject
            and subject.isdisjoint(tokens(title))
        ):
            was = f'"{shorten(before.title, 60)}", with {count(had, "word")}'
            yield before.url, f'it is "{shorten(title, 60)}", with {words:,}, and was {was}'


def _words_in_most_titles(baseline: Baseline) -> set[str]:
    titles = [page.title for page in baseline.pages.values() if page.title]
    counts = Counter(word for title in titles for word in set(tokens(title)))
    return {word for word, times in counts.items() if times > max(1, len(titles) / 2)}


def _taken_for_others(
    ledger: Ledger, baseline: Baseline, changes: list[Change]
) -> Iterator[tuple[str, str]]:
    """Pages that now give the text of another, as when a template, a router or a cache errs."""
    by_text = {page.fingerprint: page.url for page in baseline.pages.values() if page.fingerprint}
    same_bytes: dict[str | None, list[str]] = defaultdict(list)
    same_text: dict[object, list[str]] = defaultdict(list)
    for url in baseline.pages if changes else ():
        if (entry := ledger.by_url.get(url)) and entry.answer and entry.words != 0:
            same_bytes[entry.answer.row.digest].append(url)
            same_text[entry.answer.text_key].append(url)
    for before, now in changes:
        if now.row.url != before.url or now.fingerprint == before.fingerprint != "":
            continue
        # Lists hand their posts on to each other, and may come to have the same ones.
        may_shift = is_a_list(now) or _is_numbered_page(before.url)
        alike = same_bytes[now.row.digest] if may_shift else same_text[now.text_key]
        others = (baseline.pages[url] for url in alike[:_MAX_COMPARED])
        former = None if may_shift else by_text.get(now.fingerprint)
        if other := next((each for each in others if _is_another(each, before, now)), None):
            yield before.url, f"it now gives the same as {other.url}"
        elif former and _is_another(baseline.pages[former], before, now):
            yield before.url, f"it has the text that {former} had"


def _is_another(other: Remembered, page: Remembered, now: Answer) -> bool:
    """Whether the two differed, and are not one page in two versions or two spellings."""
    if other.pdf_bytes and page.pdf_bytes:
        differed = other.pdf_bytes != page.pdf_bytes
    elif other.fingerprint and page.fingerprint:
        differed = other.fingerprint != page.fingerprint
    else:
        differed = other.words != page.words or page.title != other.title == now.signals.title
    return differed and not (is_an_edition(other.url) or is_same_page(page.url, other.url))
