"""Decides what to request next, and what each result leads to. It does no I/O.

A host's turn goes to, in this order: a robots.txt request; a job that it is already committed
to, such as the target of a redirect; a sitemap; its best waiting page.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from ccbot_py.exchange import Exchange, FetchError, MiddlewareError
from ccbot_py.frontier.discovery import Discovery
from ccbot_py.frontier.politeness import Host, Politeness
from ccbot_py.frontier.queues import Frontier
from ccbot_py.frontier.robots import Access, RobotsCache, RobotsJob, unreachable
from ccbot_py.frontier.rows import Job, describe_response, new_row, read_result
from ccbot_py.frontier.sitemaps import SitemapJob, SitemapReader
from ccbot_py.frontier.statuses import (
    Verdict,
    is_outage,
    is_overload,
    is_rate_limit,
    retry_after,
    skipped,
)
from ccbot_py.outcomes import FetchItem, Outcome, Report, SideRequest
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings
from ccbot_py.transport.reasons import NOT_THE_SERVERS_FAULT
from ccbot_py.urls import parts


@dataclass(slots=True)
class Agenda:
    """A host's work, apart from its waiting pages."""

    robots: list[RobotsJob] = field(default_factory=list)
    committed: list[FetchItem | SitemapJob] = field(default_factory=list)
    sitemaps: deque[SitemapJob] | None = None  # most hosts have none, and a deque is large


@dataclass
class Scheduler:
    settings: Settings
    scope: Scope
    politeness: Politeness
    frontier: Frontier
    discovery: Discovery
    robots: RobotsCache
    sitemaps: SitemapReader
    reports: list[Report] = field(default_factory=list)  # in order; the fetcher takes them away
    # A host has run out of URLs while links of its last page have not been added yet.
    starved: bool = False
    _agendas: dict[str, Agenda] = field(default_factory=lambda: defaultdict(Agenda))
    _informed: list[Host] = field(default_factory=list)

    def next_job(self, now: float) -> Job | None:
        """A request that may be sent now. Its host is busy until `complete` is called."""
        self.wake([*self.frontier.sort(), *self.frontier.budget.share()])
        while True:
            # What robots.txt has just forbidden need not wait for the host's turn.
            while self._informed:
                self._screen(informed := self._informed.pop(), now)
                self._line_up(informed)
            if not (host := self.politeness.next_ready(now)):
                return None
            if job := self._job_for(host, now):
                self.politeness.start(host)
                return job

    def wake(self, sites: Iterable[str]) -> None:
        for site in sites:
            self._line_up(self.politeness.hosts.get(site) or self._first_sight(site))

    def follow(self, target: FetchItem, now: float) -> None:
        if self.frontier.take_target(target):
            self._enqueue(target)
        else:
            self._refuse(target, skipped("max-pages-per-host"), now)

    def complete(
        self, job: Job, result: Exchange | FetchError, started: float, now: float
    ) -> Outcome | SideRequest:
        host = self.politeness.host(job.url)
        verdict, target = read_result(result, self.settings)
        exchange = result if isinstance(result, Exchange) else None
        # Whatever a middleware made of the server's answer, that answer sets the wait.
        answer = result.answer if isinstance(result, MiddlewareError) else result
        self._take_answer(host, job, answer, now)
        if isinstance(job, FetchItem) and verdict.fetch_state != "retry":
            host.served = True
        elif verdict.fetch_state == "retry" and is_outage(answer, host.served):
            verdict = verdict._replace(fetch_state="outage")

        row = new_row(job, verdict, now)
        row.started, row.target = started, target
        report = Report(row, exchange)
        self.reports.append(report)
        if exchange:
            describe_response(row, exchange)
        if isinstance(job, FetchItem):
            self._page_done(job, report, host)
        elif isinstance(job, RobotsJob):
            self._robots_done(job, result, report)
        elif exchange:
            assert isinstance(row, SideRequest)
            self._enqueue(*self.sitemaps.read(job, exchange, row))
        row.wait = host.wait
        if host not in self._informed:
            self._line_up(host)
        return row

    def _job_for(self, host: Host, now: float) -> Job | None:
        agenda = self._agendas[host.name]
        closed = self.politeness.closed(host, now)
        while agenda.robots:
            hop = agenda.robots.pop(0)
            if not closed:
                return hop
            self._robots_known(hop, Access(barred=skipped(closed)), now)
        if not self._screen(host, now):
            return None
        origin = parts.origin(agenda.committed[0].url)
        if self.robots.lookup(origin, now):
            return agenda.committed.pop(0)
        return self.robots.request(origin)

    def _screen(self, host: Host, now: float) -> bool:
        """Settle the jobs that need no request. Returns whether one that does is next."""
        agenda = self._agendas[host.name]
        closed = self.politeness.closed(host, now)
        while agenda.committed or self._commit_next(host, agenda, now):
            url = agenda.committed[0].url
            access = self.robots.lookup(parts.origin(url), now)
            refusal = access.refusal(url) if access else None
            if reason := "opted-out" if self.scope.opted_out(url) else closed:
                refusal = refusal or skipped(reason)
            if not refusal:
                return True
            self._refuse(agenda.committed.pop(0), refusal, now)
        return False

    def _commit_next(self, host: Host, agenda: Agenda, now: float) -> bool:
        job: FetchItem | SitemapJob | None
        while agenda.sitemaps:
            job = agenda.sitemaps.popleft()
            if not (reason := self.sitemaps.refusal(job)):
                break
            self._refuse(job, skipped(reason), now)
        else:
            job = self.frontier.take(host.name)
        if job:
            agenda.committed.append(job)
        return job is not None

    def _page_done(self, item: FetchItem, report: Report, host: Host) -> None:
        row = report.row
        assert isinstance(row, Outcome)
        report.archive, report.refers_to_date = report.exchange is not None, item.content_time
        if row.target and (target := self.discovery.redirect(row, row.target)):
            self.follow(target, row.ended)
        if row.status == "success" and self.discovery.expand:
            self.starved |= not self.frontier.queues[host.name].waiting

    def _robots_done(self, job: RobotsJob, result: Exchange | FetchError, report: Report) -> None:
        row = report.row
        assert isinstance(row, SideRequest)
        report.archive = report.exchange is not None and self._may_archive(job.url, row.ended)
        step = self.robots.read(job, result, row)
        if isinstance(step, RobotsJob) and self.scope.opted_out(step.url):
            step = unreachable("opted-out", f"it redirects to {step.url}, which has opted out")
        if isinstance(step, RobotsJob):
            self._enqueue(step)
        else:
            self._robots_known(job, step, row.ended)

    def _robots_known(self, job: RobotsJob, access: Access, now: float) -> None:
        self.robots.store(job, access, now)
        for origin in job.origins:
            host = self.politeness.host(origin + "/")
            if not access.barred:
                self.politeness.set_crawl_delay(host, origin, access.rules.crawl_delay or 0.0)
                if self.settings.sitemaps and self.scope.includes(origin):
                    self._enqueue(*self.sitemaps.jobs(access.rules.sitemaps, origin))
            self._informed.append(host)

    def _may_archive(self, url: str, now: float) -> bool:
        """A redirect of robots.txt must not smuggle a forbidden page into the archive."""
        if parts.path_and_query(url) == "/robots.txt":
            return True
        access = self.robots.lookup(parts.origin(url), now)
        return not self.scope.filtered(url) and (access is None or access.rules.allows(url))

    def _take_answer(
        self, host: Host, job: Job, answer: Exchange | FetchError | None, now: float
    ) -> None:
        if answer is None:
            self.politeness.cancel(host)
            return
        error, asked, refused = self._is_error(job, answer), 0.0, False
        if isinstance(answer, Exchange) and answer.status >= 400:
            asked, refused = retry_after(answer, now), error and is_rate_limit(answer.status)
        self.politeness.finish(host, now, error, asked, refused)

    def _is_error(self, job: Job, answer: Exchange | FetchError) -> bool:
        if self.settings.backoff_on == "never":
            return False
        if isinstance(answer, FetchError):
            return answer.reason not in NOT_THE_SERVERS_FAULT
        if self.settings.backoff_on == "exception" and isinstance(job, FetchItem):
            return read_result(answer, self.settings)[0].fetch_state == "retry"
        return is_overload(answer.status)

    def _enqueue(self, *jobs: Job) -> None:
        for job in jobs:
            host = self.politeness.host(job.url)
            agenda = self._agendas[host.name]
            if isinstance(job, RobotsJob):
                agenda.robots.append(job)
            elif isinstance(job, FetchItem):
                agenda.committed.append(job)
            else:
                agenda.sitemaps = agenda.sitemaps or deque()
                agenda.sitemaps.append(job)
            self._line_up(host)

    def _refuse(self, job: FetchItem | SitemapJob, verdict: Verdict, now: float) -> None:
        self.reports.append(Report(new_row(job, verdict, now)))

    def _first_sight(self, site: str) -> Host:
        return self.politeness.host(self.frontier.queues[site].heap[0][3].url)

    def _line_up(self, host: Host) -> None:
        if host.busy or host.in_line:
            return
        agenda = self._agendas[host.name]
        priority = self.frontier.priority(host.name)
        if priority is not None or agenda.robots or agenda.committed or agenda.sitemaps:
            self.politeness.line_up(host, priority or 0.0)
