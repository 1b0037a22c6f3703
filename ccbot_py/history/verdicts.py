"""What one crawl did with a page or a site, judged from its index and a few archived records."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.real_codes import RECORD_CODES, refused_finding
from ccbot_py.exchange import Exchange
from ccbot_py.history.archived_robots import ArchivedRobots
from ccbot_py.history.client import LookupFailed
from ccbot_py.history.index import MAX_PAGES, Crawl, Index, IndexLine
from ccbot_py.outcomes import REFUSAL_CODES
from ccbot_py.page.signals.read import read_signals
from ccbot_py.page.signals.vendors import Stop, classify
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location
from ccbot_py.urls.patterns import Pattern
from ccbot_py.urls.surt import surt
from ccbot_py.wording import count, shorten

Verdict = Literal[
    "saved", "unchanged", "blocked", "redirects", "failed", "robots", "not_reached", "unknown"
]
USUAL_READS, MAX_READS = 3, 8  # records of a crawl; the second, once one is a firewall's page
_EXCERPT = 400  # characters
_finding = RECORD_CODES.finding


class SavedCopy(Struct):
    url: str
    timestamp: str
    title: str
    words: int
    excerpt: str
    shell: bool  # nearly empty without JavaScript


class CrawlRecord(Struct):
    crawl: str
    verdict: Verdict = "unknown"
    message: str = ""
    vendor: str | None = None
    captures: dict[str, int] = {}  # by the verdict that each alone would give
    complete: bool = True  # false if the index holds more than was read
    copy: SavedCopy | None = None
    findings: list[Finding] = []


class Inquiry:
    """The questions about one crawl, asked in the order that needs the fewest requests."""

    def __init__(self, index: Index, crawl: Crawl, pattern: Pattern) -> None:
        self._index, self._crawl, self._pattern = index, crawl, pattern
        self._robots: dict[str, ArchivedRobots] = {}
        self.record = CrawlRecord(crawl.id)
        self.lines: dict[Verdict, list[IndexLine]] = {}
        self._challenged: set[str] = set()  # keys whose capture with status 200 is no copy
        self.in_doubt = 0  # captures with status 200 that were not read, beside such a one

    def run(self) -> CrawlRecord:
        try:
            self._judge()
        except LookupFailed as failure:
            self._conclude("unknown", f"The lookup failed: {failure}.")
        return self.record

    def robots(self, url: str) -> ArchivedRobots:
        if (origin := parts.origin(url)) not in self._robots:
            self._robots[origin] = ArchivedRobots(self._index, self._crawl, url)
        return self._robots[origin]

    def saved_keys(self) -> set[str]:
        if self.record.verdict == "blocked":  # what was stored with a 200 is a challenge page
            return set()
        lines = self.lines.get("saved", []) + self.lines.get("unchanged", [])
        return {surt(line.url) for line in lines} - self._challenged

    def blocked_by_key(self) -> dict[str, Finding]:
        """Every refused capture: by its status, or by a record that was read."""
        lines = self.lines.get("blocked", [])
        found = [_finding("blocked", line.url, f"It answered {line.code}.") for line in lines]
        found += [each for each in self.record.findings if each.code == "blocked"]
        return {surt(each.url): each for each in found}

    def _judge(self) -> None:
        lines, self.record.complete = self._index.captures(self._crawl, self._pattern)
        about_robots = self._pattern.url.endswith("/robots.txt")
        for line in self._of_this_spelling(lines):
            if about_robots or not _is_robots_capture(line):
                self.lines.setdefault(_kind(line.code), []).append(line)
        self.record.captures = {kind: len(each) for kind, each in self.lines.items()}
        if "saved" in self.lines:
            self._saved()
        elif "unchanged" in self.lines:
            self._conclude("unchanged", "It answered 304, so an earlier crawl holds the copy.")
            self._list_refusals()
        elif not self.record.complete:
            raise LookupFailed(f"nothing was saved in the first {MAX_PAGES} pages of the index")
        elif "blocked" in self.lines:
            self._error("blocked")
        elif "redirects" in self.lines:
            self._redirects()
        elif "failed" in self.lines:
            self._error("failed")
        else:
            self._no_capture(lines)

    def _of_this_spelling(self, lines: list[IndexLine]) -> list[IndexLine]:
        """The index takes /Shop and /shop/ for one URL. Unless it redirects, each stands alone."""
        if self._pattern.match_type != "exact":
            return lines
        path = parts.path_and_query(self._pattern.url)
        own = [line for line in lines if parts.path_and_query(line.url) == path]
        return own if own and all(_kind(line.code) != "redirects" for line in own) else lines

    def _saved(self) -> None:
        copies, stops = self._read_saved()
        self._challenged = {surt(line.url) for line, _ in stops}
        refusals = [_refusal(line, stop) for line, stop in stops]
        unread = len({surt(line.url) for line in self.lines["saved"]}) - len(copies) - len(stops)
        self.in_doubt = unread if refusals else 0
        if copies:
            self._describe_saved(*copies[0])
        else:
            self._conclude("blocked", refusals[0].message)
        if refusals:
            self.record.vendor = refusals[0].vendor
            self.record.findings += refusals
        if refusals and (copies or self.in_doubt):
            self.record.message += f" {count(len(refusals), 'URL')} gave a firewall's page."
        if self.in_doubt:
            self.record.message += f" So may {self.in_doubt:,} more, not read."
        elif unread:
            self.record.message += f" No firewall's page is among the {len(copies)} read."

    def _read_saved(self) -> tuple[list[tuple[IndexLine, Exchange]], list[tuple[IndexLine, Stop]]]:
        """A firewall's page may have status 200, so only its record tells it from a copy."""
        copies: list[tuple[IndexLine, Exchange]] = []
        stops: list[tuple[IndexLine, Stop]] = []
        for number, line in enumerate(_reading_order(self._sample("saved"), self.lines["saved"])):
            if number == (MAX_READS if stops else USUAL_READS):
                break
            try:
                response = self._index.record(self._crawl, line)
            except LookupFailed as failure:
                if number:
                    break  # a server that fails is not asked for more
                raise LookupFailed(
                    f"a copy has status 200, but unread it may be a firewall's page ({failure})"
                ) from None
            if stop := _stop(response):
                stops.append((line, stop))
            else:
                copies.append((line, response))
        return copies, stops

    def _describe_saved(self, line: IndexLine, response: Exchange) -> None:
        urls = {each.url for each in self.lines["saved"] if surt(each.url) not in self._challenged}
        self._conclude("saved", f"{count(len(urls) - self.in_doubt, 'URL')} saved.")
        if "html" in (response.header("content-type") or "html").lower():
            self._show_copy(line, response)
        self._list_refusals()

    def _list_refusals(self) -> None:
        if refused := self.lines.get("blocked"):
            self.record.message += f" {count(len(refused), 'request')} refused."
            self.record.findings += [
                refused_finding(url, code, True, f"It answered {code}.")
                for url, code in {each.url: each.code for each in refused}.items()
            ]

    def _show_copy(self, line: IndexLine, response: Exchange) -> None:
        page = read_signals(response)
        excerpt = shorten(" ".join(page.text[: 2 * _EXCERPT].split()), _EXCERPT)
        shell = bool(page.js_shell)
        self.record.copy = SavedCopy(
            line.url, line.timestamp, page.title, page.words, excerpt, shell
        )
        if shell:
            message = "The saved copy is a near-empty shell."
            self.record.message += f" {message}"
            self.record.findings.append(_finding("js-shell", line.url, message, page.js_shell))
        elif page.says_not_found:
            message = "The saved copy is an error page."
            self.record.message += f" {message}"
            self.record.findings.append(_finding("soft-404", line.url, message))

    def _error(self, kind: Verdict) -> None:
        line = self._sample(kind)
        response = self._read(line)
        stop = _stop(response) if response else None
        if stop or kind == "blocked":
            return self._conclude_from("blocked", _refusal(line, stop))
        code = "broken-link" if line.code in (404, 410) else "fetch-failed"
        self._conclude_from("failed", _finding(code, line.url, f"It answered {line.code}."))

    def _redirects(self) -> None:
        line = self._sample("redirects")
        response = self._read(line)
        location = response.header("location") if response else None
        target = resolve_location(line.url, location) if location else None
        # After a hop such as http to https, the story is what became of the target.
        if target and self._pattern.covers(target):
            if "failed" in self.lines:
                return self._error("failed")
            if found := self.robots(target).refusal(target):
                return self._conclude_from("robots", found)
        self._conclude("redirects", f"It answered {line.code}{f', to {target}' if target else ''}.")

    def _no_capture(self, robots_lines: list[IndexLine]) -> None:
        url = self._pattern.url
        if robots_lines and self._pattern.match_type == "domain":  # its top may have no site
            url = f"{parts.origin(robots_lines[0].url)}/"
        robots = self.robots(url)
        if found := robots.refusal(url):
            turned_away = found.code == "robots-unavailable" and found.vendor
            return self._conclude_from("blocked" if turned_away else "robots", found)
        if not robots.response:
            message = f"There is no capture. No robots.txt was archived at {robots.url} either."
        elif self._pattern.match_type == "exact":
            message = (
                "The site was visited and allows the page, but it was not taken or gave no answer."
            )
        else:
            message = f"No page was archived, and robots.txt answered {robots.response.status}."
        if robots.failures:
            message += f" robots.txt failed {robots.failures:,} of {robots.captures:,} times."
        self._conclude_from("not_reached", _finding("not-archived", url, message))

    def _sample(self, kind: Verdict) -> IndexLine:
        """The capture that stands for its kind: of the commonest status, nearest the top, last."""
        top = surt(self._pattern.url)
        statuses = Counter(line.status for line in self.lines[kind])
        return max(
            self.lines[kind],
            key=lambda x: (surt(x.url) == top, statuses[x.status], -x.url.count("/"), x.timestamp),
        )

    def _read(self, line: IndexLine) -> Exchange | None:
        """For an error or a redirect the index gives the verdict, and the record adds detail."""
        try:
            return self._index.record(self._crawl, line)
        except LookupFailed:
            return None

    def _conclude(self, verdict: Verdict, message: str) -> None:
        self.record.verdict, self.record.message = verdict, message

    def _conclude_from(self, verdict: Verdict, found: Finding) -> None:
        self._conclude(verdict, found.message)
        self.record.vendor = found.vendor
        self.record.findings.append(found)


def _reading_order(top: IndexLine, lines: list[IndexLine]) -> list[IndexLine]:
    """One capture a page. A firewall's pages are all of about one size, and mostly small: so the
    shortest record shows a few of them, and the median shows a majority."""
    newest = {surt(line.url): line for line in sorted(lines, key=lambda x: x.timestamp)}
    del newest[surt(top.url)]
    by_size = sorted(newest.values(), key=lambda x: x.length)
    shares = (0, 1 / 2, 1, 1 / 4, 3 / 4) if by_size else ()
    spread = [round(share * (len(by_size) - 1)) for share in shares]
    places = dict.fromkeys([*spread, *range(min(len(by_size), MAX_READS))])
    return [top, *(by_size[place] for place in places)]


def _refusal(line: IndexLine, stop: Stop | None) -> Finding:
    if not stop:
        return refused_finding(line.url, line.code, False, f"It answered {line.code}.")
    message = f"It answered {line.code}, from {stop}."
    return _finding("blocked", line.url, message, stop.evidence, fix=stop.fix, vendor=stop.vendor)


def _kind(status: int) -> Verdict:
    if status in (200, 304):
        return "saved" if status == 200 else "unchanged"
    return (
        "blocked" if status in REFUSAL_CODES else "redirects" if 300 <= status < 400 else "failed"
    )


def _is_robots_capture(line: IndexLine) -> bool:
    return "/robotstxt/" in line.filename or parts.path_and_query(line.url) == "/robots.txt"


def _stop(response: Exchange) -> Stop | None:
    head = response.status_line
    return classify(response.status, response.headers, response.body, head).stopped_by
