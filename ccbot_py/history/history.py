"""A page, a site or a domain across Common Crawl's newest crawls."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct, structs

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.real_codes import RECORD_CODES
from ccbot_py.audit.reports.model import PageRow, Report
from ccbot_py.errors import RunError, UsageError
from ccbot_py.history.cache import Cache
from ccbot_py.history.client import DATA_SERVER, INDEX_SERVER, Client, LookupFailed
from ccbot_py.history.index import Index
from ccbot_py.history.verdicts import CrawlRecord, Inquiry
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target
from ccbot_py.urls.patterns import Pattern, parse_pattern
from ccbot_py.urls.surt import surt
from ccbot_py.wording import count

MAX_COMPARED_ORIGINS = 10  # whose archived robots.txt is fetched for a comparison


class Comparison(Struct):
    """A local check beside the newest crawl that shows anything."""

    crawl: str
    archived_locally: int
    also_saved: int
    kept_out: int


class History(Struct):
    pattern: str
    crawls: list[CrawlRecord] = []  # newest first
    findings: list[Finding] = []  # of the newest crawl that shows anything
    comparison: Comparison | None = None
    notes: list[str] = []
    failure: str | None = None  # why the history is not to be relied on

    def report(self) -> Report:
        saved = sum(each.verdict in ("saved", "unchanged") for each in self.crawls)
        unknown = sum(each.verdict == "unknown" for each in self.crawls)
        headline = f"{self.pattern} was saved in {saved} of {count(len(self.crawls), 'crawl')}"
        rows = [f"{each.crawl}  {each.verdict}: {each.message}" for each in self.crawls]
        return Report(
            command="history",
            subject=self.pattern,
            verdict="",
            headline=headline + (f"; {unknown} unknown" if unknown else ""),
            findings=self.findings,
            table=RECORD_CODES,
            notes=[*rows, *self._newest_copy(), *self.notes],
        )

    def _newest_copy(self) -> Iterator[str]:
        if copy := next((each.copy for each in self.crawls if each.copy), None):
            when = f"{copy.timestamp[:4]}-{copy.timestamp[4:6]}-{copy.timestamp[6:8]}"
            yield f"Saved copy of {copy.url} ({when}, {count(copy.words, 'word')}): {copy.excerpt}"


def parse_subject(text: str) -> Pattern:
    """The pattern to ask about. One for a whole top-level domain would only burden the index."""
    pattern = parse_pattern(text)
    if pattern.match_type == "domain" and "." not in parts.host(pattern.url):
        raise UsageError(f"'{text}' is a top-level domain; write a domain like *.example.org")
    return pattern


def open_index(index_url: str | None, data_url: str | None, root: Path, client: Client) -> Index:
    """Another index server is taken to hold its own data, as `ccbot serve` does."""
    index_root = _root(index_url) if index_url else INDEX_SERVER
    data_root = DATA_SERVER if index_root == INDEX_SERVER else index_root
    cache = Cache(root / "cache" / "history")
    return Index(index_root, _root(data_url) if data_url else data_root, client, cache)


def read_history(
    index: Index,
    pattern: Pattern,
    crawls: int,
    check: list[PageRow] | None = None,
    notify: Callable[[str], None] = lambda message: None,
) -> History:
    if not (listed := index.crawls()[:crawls]):
        raise RunError("collinfo.json lists no crawl")
    history = History(f"{pattern.url}*" if pattern.match_type == "host" else str(pattern))
    telling = None  # a crawl that passed the site by says less than an older one that did not
    for number, crawl in enumerate(listed, 1):
        notify(f"Asking about {crawl.id} ({number} of {len(listed)})")
        inquiry = Inquiry(index, crawl, pattern)
        history.crawls.append(inquiry.run())
        if not telling and inquiry.record.verdict not in ("unknown", "not_reached"):
            telling = inquiry
    known = [each for each in history.crawls if each.verdict != "unknown"]
    if known:
        newest = telling.record if telling else known[0]
        history.findings = [
            structs.replace(found, message=f"{newest.crawl}: {found.message}")
            for found in newest.findings
        ]
    if check is not None:
        _compare(history, telling, [page for page in check if pattern.covers(page.url)])
    if not all(each.complete for each in history.crawls):
        history.notes.append("The index holds more than was read; ask about a part of the site.")
    history.failure = index.stopped or (None if known else "no crawl could be looked up")
    return history


def _compare(history: History, inquiry: Inquiry | None, pages: list[PageRow]) -> None:
    """What reaches only the real crawler, such as a rule at a CDN, shows up as a difference."""
    if not inquiry or not pages:
        lack = "no crawl reached it" if pages else "the check has no page that the pattern covers"
        history.notes.append(f"Nothing to compare: {lack}.")
        return
    local = [page.url for page in pages if page.status == "success"]
    saved = inquiry.saved_keys()
    missing = [url for url in local if surt(url) not in saved]
    crawl = inquiry.record.crawl
    differences = []
    try:
        for found in _kept_out(inquiry, missing):
            message = f"{crawl}: {found.message}"
            differences.append(
                RECORD_CODES.finding("differs-from-check", found.url, message, vendor=found.vendor)
            )
    except LookupFailed as failure:
        history.notes.append(f"The comparison is incomplete: {failure}.")
    if inquiry.in_doubt:
        unread = count(inquiry.in_doubt, "unread capture")
        history.notes.append(f"The comparison is in doubt: a firewall's page may be in {unread}.")
    history.findings += differences
    both = len(local) - len(missing)
    history.comparison = Comparison(crawl, len(local), both, len(differences))
    history.notes.append(
        f"Your check archived {count(len(local), 'page')}; {crawl} saved {both:,} of them "
        f"and was kept from {len(differences):,}."
    )


def _kept_out(inquiry: Inquiry, urls: list[str]) -> Iterator[Finding]:
    origins = list(dict.fromkeys(map(parts.origin, urls)))
    blocked = inquiry.blocked_by_key()
    unarchived = None
    for url in urls:
        found = blocked.get(surt(url))
        if not found and parts.origin(url) in origins[:MAX_COMPARED_ORIGINS]:
            robots = inquiry.robots(url)
            found = robots.refusal(url)
            if not robots.response:
                unarchived = robots.url
        if found:
            yield structs.replace(found, url=url)
    if len(origins) > MAX_COMPARED_ORIGINS:
        raise LookupFailed(f"robots.txt was read for {MAX_COMPARED_ORIGINS} hosts only")
    if unarchived:
        raise LookupFailed(f"no robots.txt was archived at {unarchived}")


def _root(text: str) -> str:
    return parse_target(text).removesuffix("collinfo.json").removesuffix("/") + "/"
