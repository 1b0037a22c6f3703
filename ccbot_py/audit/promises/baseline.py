"""The baseline's promise: each page that it has with content is still archived with it."""

from collections import defaultdict

from msgspec import structs

from ccbot_py.audit.evidence.answers import Fate, Reason
from ccbot_py.audit.evidence.ledger import Entry, Ledger
from ccbot_py.audit.evidence.names import changes_section, is_same_page, leads_inside
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.findings.baseline import Baseline, Remembered
from ccbot_py.audit.promises import detours
from ccbot_py.audit.promises.edits import (
    has_another_title,
    has_changed,
    has_its_old_text,
    odd_changes,
)
from ccbot_py.audit.promises.model import Kind
from ccbot_py.audit.promises.notices import has_collapsed, is_a_list, notices
from ccbot_py.audit.promises.proofs import Broken, Claim, Grounds, Kept, Proof, Unknown
from ccbot_py.page.signals.model import Signals
from ccbot_py.wording import count

MANY_PAGES = 5  # fewer may be copies of one page, which were edited together

_STILL_THERE = "{} still archived"
_EDITED = "{} archived with an edited text, such as {url}"
_DELETED_FIX = "If a page replaces it, redirect the URL there. Then save a new baseline."
_ACCEPT_FIX = "Open it without cookies. If it is as you mean it, save a new baseline."
_HAN = {"han", "japanese"}  # a Japanese text may have no kana


def prove_baseline(grounds: Grounds, baseline: Baseline) -> Claim:
    ledger = grounds.ledger
    entries = [ledger.by_url[url] for url in baseline.pages if url in ledger.by_url]
    changed = [e for e in entries if has_changed(baseline.pages[e.url], ledger.destination(e))]
    replaced = _replaced_by_one(ledger, baseline, entries, changed)
    in_doubt = dict(odd_changes(ledger, baseline, changed)) | notices(grounds, changed)
    proofs: list[Proof] = []
    for url, page in baseline.pages.items():
        proof = _prove_page(grounds, baseline, page, url in replaced)
        if isinstance(proof, Kept) and proof.fact == _STILL_THERE:
            end = ledger.destination(ledger.by_url[url])
            if sign := in_doubt.get(end.url) or in_doubt.get(url):
                message = "Something else may stand in place of its text."
                proof = Unknown(url, message, sign, _ACCEPT_FIX)
            elif has_changed(page, end) and not has_its_old_text(page, end):
                proof = Kept(_EDITED, url)
        proofs.append(proof)
    deleted = [baseline.pages[p.url] for p in proofs if isinstance(p, Broken) and p.case]
    if _count_pages(deleted) >= max(detours.CROWD, _most_of(baseline)):
        # Owners delete a page now and then. When most are gone, a build or a router has failed.
        proofs = [structs.replace(p, case=None) if isinstance(p, Broken) else p for p in proofs]
    if url := baseline.first_untried:
        message = "The baseline is of a check that stopped before it came to this URL."
        proofs.append(Unknown(url, message, fix="Save a new baseline, from a whole check."))
    if not proofs:
        proofs.append(Kept("it lists no pages, so only findings were compared", ""))
    return Claim(Kind.BASELINE, baseline.name, proofs)


def _prove_page(
    grounds: Grounds, baseline: Baseline, before: Remembered, is_replaced: bool
) -> Proof:
    url, entry = before.url, grounds.ledger.by_url.get(before.url)
    if grounds.evidence.expectations.forbidding(url):
        return Kept("{} now under --forbid", "")
    if url in grounds.evidence.requests and entry is None:
        return Kept("{} now read as a sitemap", url)
    if entry is None or entry.reason == "unmapped":
        message = "It is in the baseline, but outside what was checked."
        fix = "Check the same targets under the same name, or save a new baseline."
        return Unknown(url, message, fix=fix)
    if entry.purpose is Purpose.TOOL:
        return Kept("{} taken for a platform's tool, such as {url}", url)
    if is_replaced:
        end = grounds.ledger.destination(entry)
        message = "Pages that differed in the baseline now give one and the same page."
        return Broken(url, message, "" if end is entry else f"it leads to {end.url}")
    return is_still_archived(grounds, baseline, before, entry)


def is_still_archived(
    grounds: Grounds, baseline: Baseline, before: Remembered, entry: Entry
) -> Proof:
    url, end = entry.url, grounds.ledger.destination(entry)
    via = "" if end is entry else f"it leads to {end.url}: "
    if lack := detours.stand_in(entry, end, before.language):
        return Broken(
            url, f"It was archived in the baseline, and now redirects to {lack}.", end.url
        )
    if end.fate is Fate.DELETED or (end.answer and end.answer.is_gone):
        return _deleted(url, via + end.describe())
    if end.fate is Fate.ARCHIVED and detours.falls_to_the_top(entry, end):
        return _deleted(url, "it redirects to the home page")
    if end.answer and (end.fate is Fate.ARCHIVED or _is_archived_elsewhere(end)):
        proof = _compare_text(before, end, end.answer.signals, via)
        is_itself = end is entry or has_its_old_text(before, end) or not has_changed(before, end)
        if is_itself or not isinstance(proof, Kept):
            return proof
        if detours.is_temporary(grounds.ledger, entry) and (
            detours.is_diverted(grounds.ledger, entry) or has_another_title(before, end)
        ):
            message = "It was archived in the baseline, and redirects to another page for now."
            return Unknown(url, message, end.url, detours.TEMPORARY_FIX)
        if end.url in baseline.pages and leads_inside(end.url, url):
            return _deleted(url, f"it redirects to its section, {end.url}")
        is_a_tag = changes_section(url, end.url) and is_a_list(end.answer)
        if (is_a_tag or detours.gives_way(entry, end)) and has_another_title(before, end):
            message = "It was archived in the baseline, and redirects to what seems another page."
            return Unknown(url, message, end.url, _ACCEPT_FIX)
        if end.url in baseline.pages and not _has_taken_in(before, baseline.pages[end.url], end):
            return _deleted(url, f"it redirects to {end.url}, which has not gained its text")
        return proof
    unseen = grounds.ledger.why_unseen(end)
    is_untried = not end.is_reached and not grounds.survey.is_done
    is_untried |= end.fate is Fate.UNREACHED and not end.answer
    if unseen or is_untried or end.fate is Fate.UNCHECKED:
        message = "It was archived in the baseline, and this check could not tell if it still is."
        return Unknown(url, message, unseen or end.why_unasked or end.describe())
    message = "It is no longer archived with content."
    return Broken(url, message, via + end.describe())


def _has_taken_in(page: Remembered, other_before: Remembered, other: Entry) -> bool:
    """Whether the other page was the same one, or has grown enough to hold half of it."""
    if has_its_old_text(other_before, other):
        return False
    gained = (other.words or 0) - (other_before.words or 0)
    return is_same_page(page.url, other.url) or 2 * gained >= (page.words or 0)


def _is_archived_elsewhere(entry: Entry) -> bool:
    return entry.reason == Reason.COPY and entry.answer is not None


def _deleted(url: str, evidence: str) -> Broken:
    message = "It was archived in the baseline, and has been deleted."
    return Broken(url, message, evidence, _DELETED_FIX, case="deleted")


def _compare_text(before: Remembered, end: Entry, signals: Signals, via: str) -> Proof:
    url, now = before.url, end.words
    if not end.is_html and end.media_type not in (before.media_type, "application/pdf"):
        if before.words is None:
            return Broken(url, "Other data stands in its place.", f"{via}{end.media_type}")
        now = 0  # other data, such as an API's error, in place of the page
    elif end.is_html and before.words is None and not via:
        return Broken(url, "An HTML page stands in place of the file.")
    if before.words and now is not None and has_collapsed(before.words, now):
        said = f"{via}{count(now, 'word')}, and was {before.words:,}"
        return Broken(url, "Most of the text that the baseline had is gone.", said)
    size = (end.answer and end.answer.row.bytes) or 0
    if not end.is_html and has_collapsed(before.pdf_bytes, size):
        said = f"{via}{count(size, 'byte')}, and was {before.pdf_bytes:,}"
        return Unknown(url, "The PDF is far smaller than it was.", said, _ACCEPT_FIX)
    if change := _change_of_language(before, signals):
        return Broken(url, "It is no longer archived in its language.", via + change)
    return Kept(_STILL_THERE, url)


def _change_of_language(before: Remembered, now: Signals) -> str:
    """CCBot asks for English, and some sites oblige. The text counts for more than its label."""
    scripts = {before.script, now.script}
    if before.detected_language and now.detected_language:
        was, has_become = before.detected_language, now.detected_language
    elif len(scripts) == 2 and "" not in scripts and scripts != _HAN:
        was, has_become = before.script, now.script
    else:
        was, has_become = before.language, now.language
    return f"{has_become}, and was {was}" if was and has_become and was != has_become else ""


def _replaced_by_one(
    ledger: Ledger, baseline: Baseline, entries: list[Entry], changed: list[Entry]
) -> set[str]:
    """As when a rule sends a section to one page, or a maintenance notice is left on."""
    leading_to_a_page = (e for e in entries if ledger.destination(e).fate is Fate.ARCHIVED)
    replaced = detours.crowded(ledger, leading_to_a_page)
    by_text: dict[object, list[Entry]] = defaultdict(list)
    for entry in changed:
        if entry.answer and entry.fate is Fate.ARCHIVED:
            by_text[entry.answer.text_key].append(entry)
    most = max(MANY_PAGES, _most_of(baseline))
    for alike in by_text.values():
        if _used_to_differ(alike, [baseline.pages[entry.url] for entry in alike], most):
            replaced.update(entry.url for entry in alike)
    return replaced


def _used_to_differ(now: list[Entry], before: list[Remembered], most: int) -> bool:
    """A product's variants may always have shared their text, and lists may come to be alike."""
    answers = [entry.answer for entry in now if entry.answer]
    has_one_body = len({answer.row.digest for answer in answers}) == 1
    if _count_pages(before) < detours.CROWD or (is_a_list(answers[0]) and not has_one_body):
        return False
    if len({page.words for page in before}) > 1:
        return True
    if not has_one_body:
        return False
    return len({page.title for page in before}) > 1 or _count_pages(before) >= most


def _most_of(baseline: Baseline) -> int:
    return _count_pages(list(baseline.pages.values())) // 2 + 1


def _count_pages(pages: list[Remembered]) -> int:
    """Query variants that had as many words in the baseline were most likely one page."""
    return len({(page.url.partition("?")[0], page.words) for page in pages})
