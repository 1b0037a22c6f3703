"""How much of each baseline page's text is still there, by the snippets that the baseline holds."""

from pathlib import Path

from ccbot_py.audit.evidence.answers import Answer, Fate
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.ledger import Entry, Ledger, Page
from ccbot_py.audit.evidence.names import folder_of, is_numbered
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.evidence.survey import Remains
from ccbot_py.audit.findings.baseline import Baseline
from ccbot_py.audit.platforms.listing import without_tags
from ccbot_py.exchange import Exchange
from ccbot_py.page.media import HTML_TYPES, is_text
from ccbot_py.page.signals.documents import readable_text, some_pdf_pages
from ccbot_py.page.signals.read import own_lines
from ccbot_py.page.signals.snippets import hashes_in, missing_from, snippets_of

MAX_SEARCHED = 1000  # pages, for what lists have handed on
_BEYOND_CHANCE = 0.75  # of some snippets; a large site has many phrases of any text
_PDF = "application/pdf"
_PDF_PAGES = 5  # that snippets are taken from


def find_remains(
    evidence: Evidence, ledger: Ledger, baseline: Baseline, folder: Path
) -> dict[str, Remains]:
    """For each page of the baseline that has snippets, and that still comes to some text."""
    if not baseline.pages:
        return {}
    # The crawl may have come to the same bytes under another URL, and only it keeps them.
    saved = {row.digest: row for row in evidence.outcomes.values() if row.filename}
    folders = {folder_of(entry.url) for entry in ledger if entry.fate is Fate.ARCHIVED}
    remains: dict[str, Remains] = {}
    left_a_list: dict[str, set[int]] = {}
    for url, before in baseline.pages.items():
        entry = ledger.by_url.get(url)
        now = ledger.destination(entry).answer if entry and before.snippets else None
        if now is None or now.fate is not Fate.ARCHIVED:
            continue
        sought = hashes_in(before.snippets)
        if before.snippets == now.signals.snippets or before.size == now.row.bytes:
            missing = set()
        else:
            row = saved.get(now.row.digest)
            exchange = capture(folder, row) if row else None
            lines = _lines_of(exchange, now.row.media_type or "") if exchange else []
            missing = missing_from(lines, sought)
        is_halved = now.words is not None and 2 * now.words < (before.words or 0)
        remains[url] = Remains(len(sought), len(sought) - len(missing), is_halved)
        has_lost_much = bool(missing) and not remains[url].is_enough
        if has_lost_much and now.row.url == url and _may_be_a_list(now, folders):
            left_a_list[url] = missing
    nowhere = _on_no_page(set().union(*left_a_list.values()), evidence, ledger, baseline)
    for url, missing in left_a_list.items():
        remains[url].is_handed_on = len(missing - nowhere) >= _BEYOND_CHANCE * len(missing)
    return remains


def _lines_of(exchange: Exchange, media_type: str) -> list[str]:
    if media_type in HTML_TYPES:
        return [line.text for line in own_lines(exchange)]
    text = readable_text(exchange, media_type)
    return [text if is_text(media_type) or media_type == _PDF else without_tags(text)]


def _may_be_a_list(page: Answer, folders: set[str]) -> bool:
    content, url = page.signals.content, page.row.url
    if content is None or content.links < 2:
        return False
    has_pages_below = url.removesuffix("index.html").removesuffix("/") + "/" in folders
    return content.is_list or content.teasers > 0 or has_pages_below or is_numbered(url)


def _on_no_page(
    snippets: set[int], evidence: Evidence, ledger: Ledger, baseline: Baseline
) -> set[int]:
    """An item that has left one list is mostly on another, which has changed too."""

    def likeliest_first(entry: Entry) -> tuple[bool, int]:
        before = baseline.pages.get(entry.url)
        is_unchanged = before and before.snippets == evidence.signals(entry.url).snippets
        return bool(is_unchanged), entry.depth or 0

    pages = (entry for entry in ledger if snippets and entry.fate is Fate.ARCHIVED)
    for entry in sorted(pages, key=likeliest_first)[:MAX_SEARCHED]:
        snippets = missing_from(evidence.texts.by_url.get(entry.url, "").split("\n"), snippets)
        if not snippets:
            break
    return snippets


def add_snippets_of_documents(pages: list[Page], evidence: Evidence, folder: Path) -> None:
    """They are slow to read, so only a check that saves a baseline does so."""
    for page in pages:
        is_wanted = page.size and page.fate == Fate.ARCHIVED
        if is_wanted and (exchange := capture(folder, evidence.outcomes[page.url])):
            if page.media_type == _PDF:
                page.snippets = snippets_of(some_pdf_pages(exchange.body, _PDF_PAGES))
            else:
                page.snippets = snippets_of(_lines_of(exchange, page.media_type or "")[0])
