"""What `ccbot logs` tells: the totals, and the findings that follow from them."""

from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.notes import CCBOT_DELAY
from ccbot_py.audit.findings.real_codes import RECORD_CODES, refused_finding
from ccbot_py.audit.reports.model import Report
from ccbot_py.frontier.statuses import is_overload
from ccbot_py.logs.logs import MAX_ADDRESSES, Claimant, LogReader, Unreadable
from ccbot_py.logs.verify import Verdict
from ccbot_py.logs.visits import Gaps, Visits
from ccbot_py.wording import count

_finding = RECORD_CODES.finding


class Refused(Struct):
    url: str
    status: int
    requests: int


class LogSummary(Struct):
    lines: int
    unreadable_lines: int
    unreadable: list[Unreadable]  # the first few
    requests: dict[Verdict, int]  # that carry CCBot's name
    addresses: list[Claimant]
    behind_proxy: bool
    lacks_user_agents: bool
    # The rest is about genuine requests only.
    first_request: datetime | None
    last_request: datetime | None
    visits: int
    funnel: dict[str, int]
    robots_txt: dict[int, int]  # requests by status
    gaps: Gaps | None
    refused: list[Refused]
    findings: list[Finding]
    notes: list[str]

    def report(self, subject: str) -> Report:
        return Report(
            command="logs",
            subject=subject,
            verdict="",
            headline=self._headline(),
            findings=self.findings,
            table=RECORD_CODES,
            notes=[*self._totals(), *self.notes],
        )

    def _headline(self) -> str:
        claims, lines = sum(self.requests.values()), count(self.lines, "line")
        if self.lacks_user_agents:
            return f"The log has no user agents, so its {lines} cannot show CCBot"
        if not claims:
            return f"No request in {lines} carries CCBot's name"
        verdicts = ", ".join(f"{number:,} {name}" for name, number in self.requests.items())
        caveat = ", but the addresses look like a proxy's" if self.behind_proxy else ""
        return f"{count(claims, 'request')} as CCBot in {lines}: {verdicts}{caveat}"

    def _totals(self) -> Iterator[str]:
        if not (self.first_request and self.last_request):
            return
        span = f"{self.first_request:%Y-%m-%d %H:%M} to {self.last_request:%Y-%m-%d %H:%M} UTC"
        yield f"The real CCBot made {count(self.visits, 'visit')}, from {span}."
        pages = ", ".join(f"{number:,} {status}" for status, number in self.funnel.items())
        yield f"Pages: {pages}. robots.txt: {count(sum(self.robots_txt.values()), 'request')}."
        if gaps := self.gaps:
            yield (
                f"Gaps between requests: shortest {gaps.shortest:g} s, "
                f"median {gaps.median:g} s, longest {gaps.longest:g} s."
            )


def summarize(reader: LogReader) -> LogSummary:
    visits = reader.visits
    claimants = sorted(reader.claimants.values(), key=lambda each: -each.requests)
    seen = reader.requests["genuine"] > 0
    return LogSummary(
        lines=reader.lines,
        unreadable_lines=reader.unreadable_lines,
        unreadable=reader.unreadable,
        requests=reader.requests,
        addresses=claimants,
        behind_proxy=any(each.proxy for each in claimants),
        lacks_user_agents=bool(reader.files_without_agents) and not reader.has_agents,
        first_request=datetime.fromtimestamp(visits.first, UTC) if seen else None,
        last_request=datetime.fromtimestamp(visits.last, UTC) if seen else None,
        visits=visits.count(),
        funnel=visits.funnel(),
        robots_txt=dict(visits.robots),
        gaps=visits.gaps(),
        refused=[Refused(url, status, n) for (url, status), n in visits.refused.most_common()],
        findings=[*_of_visits(visits), *_of_claimants(claimants), *_of_lines(reader)],
        notes=list(_notes(reader, claimants)),
    )


def _of_visits(visits: Visits) -> Iterator[Finding]:
    for status, requests in visits.robots.items():
        if is_overload(status):
            message = f"robots.txt answered {status}, which makes CCBot put off the whole site."
            yield _finding("robots-unavailable", "/robots.txt", message, count(requests, "time"))
    for (url, status), requests in visits.refused.most_common():
        served = url.partition("/")[0] in visits.served_hosts
        message = f"The real CCBot was answered {status}."
        yield refused_finding(url, status, served, message, count(requests, "request"))
    for (url, status), requests in visits.failed.most_common():
        code = "broken-link" if status in (404, 410) else "fetch-failed"
        message = f"The real CCBot was answered {status}."
        yield _finding(code, url, message, count(requests, "request"))


def _of_claimants(claimants: list[Claimant]) -> Iterator[Finding]:
    for each in claimants:
        requests = count(each.requests, "request")
        if each.proxy:
            message = "These addresses cannot show who the client was."
            yield _finding("proxy-addresses", each.ip, message, f"{requests}; {each.proxy}")
        elif each.verdict == "impostor":
            message = "These addresses sent CCBot's name but are not Common Crawl's."
            yield _finding("impostor", each.ip, message, f"{requests}; {each.reason}")


def _of_lines(reader: LogReader) -> Iterator[Finding]:
    for name in reader.files_without_agents:
        yield _finding("no-user-agents", name, "Every line has an empty user agent, or a dash.")
    message = f"Unreadable, so left out of every total: {count(reader.unreadable_lines, 'line')}."
    for each in reader.unreadable:
        yield _finding("unreadable-lines", f"{each.file}, line {each.line}", message, each.text)


def _notes(reader: LogReader, claimants: list[Claimant]) -> Iterator[str]:
    yield from reader.verifier.notes
    if unknown := [each for each in claimants if each.verdict == "unknown"]:
        first = unknown[0]
        yield f"Unknown: {len(unknown):,} of the addresses. For {first.ip}, {first.reason}."
    if reader.visits.shortest_hostless_gap() < CCBOT_DELAY:
        yield "The log names no host. If it mixes sites, each had longer gaps than these."
    if reader.own_requests:
        yield f"Not counted: {count(reader.own_requests, 'request')} by ccbot-py itself."
    if len(claimants) == MAX_ADDRESSES:
        yield f"Only the first {MAX_ADDRESSES:,} addresses are listed; all are counted."
    if reader.visits.unlisted:
        yield f"{count(reader.visits.unlisted, 'more error')} are counted but not listed."
