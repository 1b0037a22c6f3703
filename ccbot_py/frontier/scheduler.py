"""Decides what to request next, and what each result leads to.

A host's turn goes to, in this order: a robots.txt request; a job that it is already committed
to, such as the target of a redirect; a sitemap; its best waiting page.

The fetcher asks `next_job`, and tells `take_in`, `fetched` and then `parsed`. When there is no
job, it sleeps until `wake_at`.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import structs

from ccbot_py.exchange import Exchange, FetchError, MiddlewareError
from ccbot_py.frontier import queues
from ccbot_py.frontier.assignment import Assignment, Handover, Keys, RunRules
from ccbot_py.frontier.discovery import Discovered, Discovery
from ccbot_py.frontier.jobs import Archived, Fetched, Job, Judged, PageJob, RobotsJob, SitemapJob
from ccbot_py.frontier.politeness import SLOWEST_PACE, Host, Politeness, Wait
from ccbot_py.frontier.robots import CUT_SHORT, Access, RobotsCache, is_robots_txt, unreachable
from ccbot_py.frontier.rows import fetched_row, final_row, new_row, retried_row
from ccbot_py.frontier.sitemap_requests import SitemapRequests
from ccbot_py.frontier.sitemaps import SitemapReader
from ccbot_py.frontier.statuses import Judgement, is_outage, is_rate_limit, judge_result, skipped
from ccbot_py.outcomes import FetchItem, Outcome, SideRequest
from ccbot_py.robots.lines import decode
from ccbot_py.robots.rules import Robots
from ccbot_py.sitemaps.parse import Sitemap
from ccbot_py.urls import parts

START_PAGE_RETRIES = 2
SHARED = Judgement("success", "ok", None, "it was requested for another site")
# Other hosts get a turn after so much work on URLs that need no request. Each counts for the
# size of its robots.txt, and for ten at least.
SCREENING_WORK = 10_000


class Status(NamedTuple):
    """For the progress line."""

    waiting: int
    waiting_for: str  # a host, and why


@dataclass(slots=True)
class Agenda:
    """A host's work, apart from its waiting pages."""

    robots: list[RobotsJob] = field(default_factory=list)
    committed: list[PageJob | SitemapJob] = field(default_factory=list)
    sitemaps: list[SitemapJob] = field(default_factory=list)
    seed_origins: list[str] | None = None  # until its first turn


class Scheduler:
    """Holds one task's hosts, each with its agenda and its queue. A host has one request at a time
    and never before its wait is over, no page is asked for unless robots.txt allows it, and each
    page that is taken ends in one row, or is still due. It does no I/O and reads no clock."""

    def __init__(self, rules: RunRules, assignment: Assignment, keys: Keys, now: float) -> None:
        settings, handover = rules.settings, assignment.handover
        self._settings, self._scope = settings, rules.scope
        self._rules, self._assignment = rules, assignment
        self._politeness = Politeness(settings, rules.delay_for, rules.deadline, handover.waits)
        self._frontier = queues.Frontier(rules, assignment.quotas)
        self._discovery = Discovery(rules, assignment, keys, self._frontier)
        self._robots = RobotsCache(settings, rules.token, handover.robots, assignment.awaited)
        self._sitemaps = SitemapRequests(settings, assignment.sitemaps)
        self._sitemap_reader = SitemapReader(self._discovery, self._sitemaps.history)
        self._agendas: dict[str, Agenda] = defaultdict(Agenda)
        self._settled: deque[Judged] = deque()  # jobs that needed no request
        self._shared: list[SitemapJob] = []  # read for one site, and now to serve another
        self._informed: list[Host] = []  # whose robots.txt has just become known
        self._postponed: dict[Host, None] = {}  # whose screening goes on when no host is ready
        self._for_others: list[Job] = []
        self._seqs = itertools.count(assignment.first_seq)
        self._rows = 0
        self._take_over(handover, now)

    @property
    def wants_items(self) -> bool:
        """Whether there is room for more of the fetch list."""
        return len(self._frontier.waiting) <= queues.CAPACITY // 2 and not self.is_spent

    @property
    def is_spent(self) -> bool:
        return self._frontier.pages_left <= 0

    def add(self, items: Iterable[FetchItem]) -> None:
        for item in items:
            self._discovery.listed(item)

    def request(self, urls: Iterable[tuple[str, int]], now: float) -> None:
        """A spider's URLs, each with its depth. They are fetched whether they are due or not."""
        for url, depth in urls:
            if not self.is_spent and not self._discovery.is_scheduled(url):
                self._follow(PageJob(url, depth, hops=0, listed=True), now)

    def next_job(self, now: float) -> Job | Judged | None:
        """A request that may be sent now, whose host is busy until `fetched` is called; or the
        judgement on a URL that needs no request."""
        while not self._settled:
            self._sort()
            if self._shared:
                self._serve_shared(self._shared.pop(0), now)
            elif self._informed:
                # What robots.txt has just forbidden need not wait for the host's turn.
                self._screen(informed := self._informed.pop(), now)
                self._line_up(informed)
            elif host := self._politeness.next_ready(now):
                if job := self._job_for(host, now):
                    self._politeness.start(host)
                    return job
            elif self._postponed:
                self._informed.append(host := next(iter(self._postponed)))
                del self._postponed[host]
            else:
                return None
        return self._settled.popleft()

    def take_in(self, fetched: Fetched) -> Iterator[None]:
        """Before `fetched`: queue a sitemap's URLs, with pauses in which to serve other hosts."""
        if isinstance(fetched.job, SitemapJob) and isinstance(fetched.document, Sitemap):
            yield from self._sitemap_reader.read(fetched.job, fetched.document)

    def fetched(self, fetched: Fetched) -> Judged:
        job, result = fetched.job, fetched.result
        host = self._politeness.host(job.url)
        judgement, target = judge_result(result, self._settings)
        # Whatever a middleware made of the server's answer, that answer sets the wait.
        answer = result.answer if isinstance(result, MiddlewareError) else result
        if fetched.is_recalled:
            answer = None
        robots_try = _robots_try(job, host)
        self._politeness.answered(host, answer, isinstance(job, PageJob), fetched.ended, robots_try)
        if isinstance(job, PageJob) and self._came_too_soon(job, fetched, host):
            self._enqueue([structs.replace(job, retries=job.retries + 1)])
            judged = Judged(retried_row(fetched, judgement, host.wait))
        elif isinstance(job, PageJob):
            if judgement.fetch_state != "retry":
                host.served = True
            elif is_outage(answer, host.served):
                judgement = judgement._replace(fetch_state="outage")
            judged = self._page_fetched(job, fetched, judgement, target, host)
        elif isinstance(job, RobotsJob):
            judged = self._robots_fetched(job, fetched, judgement, target, host)
        else:
            judged = self._sitemap_fetched(job, fetched, judgement, target, host)
        if host not in self._informed:
            self._line_up(host)
        return judged

    def parsed(self, archived: Archived) -> Outcome | SideRequest:
        """Take in a page's links, and give the row for the journal."""
        row, page, links = archived.judged.row, archived.processed, None
        if isinstance(row, Outcome):
            self._rows += 1
            if page and row.status == "success":
                named = page.links + page.too_long  # the scope refuses the latter
                links = self._discovery.page_links(named, page.nofollow, row.depth + 1)
        seq, max_links = next(self._seqs), self._settings.max_links
        return final_row(archived, links, self._rules.run, seq, max_links)

    def wake_at(self) -> float | None:
        """When `next_job` will have something, as things stand."""
        self._sort()
        if self._settled or self._shared or self._informed or self._postponed:
            return 0.0
        while first := self._politeness.first_in_line():
            if self._priority(first[1]) is not None:
                return first[0]
            self._politeness.drop_first()  # its quota ran out while it stood in line
        return None

    def changed_waits(self) -> list[Wait]:
        return self._politeness.changed_waits()

    def status(self, now: float) -> Status:
        frontier, waiting_for = self._frontier, ""
        if first := self._politeness.first_in_line():
            if (seconds := first[0] - now) > 0:
                waiting_for = f"{first[1].name} ({first[1].why_wait}, {seconds:.0f} s)"
        elif busy := next((host for host in self._politeness.hosts.values() if host.busy), None):
            waiting_for = f"{busy.name} (its response)"
        under_way = len(frontier.taken) - self._rows
        return Status(under_way + frontier.pages_to_come(), waiting_for)

    @property
    def wants_round(self) -> bool:
        """Whether there is work that only a new round can reach."""
        frontier = self._frontier
        return (
            bool(self._for_others)
            or self._discovery.found_for_others
            or (frontier.out_of_quota and self._assignment.quotas.more_to_come)
            or (frontier.overflowed and len(frontier.waiting) < queues.CAPACITY // 4)
        )

    @property
    def is_worth_splitting(self) -> bool:
        return self._assignment.may_split and self._rows > 0 and self._frontier.has_spread

    def lend_leftover(self) -> bool:
        """When there is nothing else to do. Returns whether it made work."""
        for url in self._frontier.lend_leftover():
            self._line_up(self._politeness.host(url))
        return self.wake_at() is not None

    def unfinished_jobs(self) -> list[Job]:
        """Pages without an outcome need no mention: they are still due."""
        jobs = [*self._for_others, *self._shared]
        for agenda in self._agendas.values():
            jobs += [*agenda.robots, *agenda.sitemaps]
            jobs += [job for job in agenda.committed if isinstance(job, SitemapJob)]
        return jobs

    def hand_over(self) -> Handover:
        """At the task's end."""
        waits = {wait.host: wait for wait in self.changed_waits()}
        return Handover(self.unfinished_jobs(), self._robots.learned, waits)

    @property
    def has_loose_ends(self) -> bool:
        """Whether some page was taken and has no outcome, as when its robots.txt is not in."""
        return len(self._frontier.taken) > self._rows

    def _take_over(self, handover: Handover, now: float) -> None:
        for origin, access in handover.robots.items():
            self._set_pace(origin, access)
        for job in handover.jobs:
            if isinstance(job, PageJob):
                self._follow(job, now)
            elif isinstance(job, SitemapJob):
                self._enqueue(self._sitemaps.admit([job]))
            else:
                self._next_robots_step(job, job, now)

    # Choosing a host's next job

    def _job_for(self, host: Host, now: float) -> Job | None:
        agenda = self._agendas[host.name]
        closed = self._politeness.closed(host, now)
        while agenda.robots:
            hop = agenda.robots.pop(0)
            if not closed:
                return hop
            self._robots_known(hop, Access(barred=skipped(closed)), now)
        if not self._screen(host, now):
            return None
        origin = self._deciding_origin(agenda.committed[0].url, host, now)
        if self._robots.lookup(origin, now):
            return agenda.committed.pop(0)
        return self._robots.request(origin)

    def _screen(self, host: Host, now: float) -> bool:
        """Settle the jobs that need no request. Returns whether one that does is next."""
        agenda = self._agendas[host.name]
        closed = self._politeness.closed(host, now)
        work = 0
        while agenda.committed or self._commit_next(host, agenda, now):
            url = agenda.committed[0].url
            origin = self._deciding_origin(url, host, now)
            refusal = self._robots.refusal(url, origin, now)
            if not refusal and self._scope.opted_out(url):
                refusal = skipped("opted-out")
            if not refusal and closed:
                refusal = skipped(closed)
            if not refusal:
                return True
            self._refuse(agenda.committed.pop(0), refusal, now)
            work += max(self._robots.size(origin), 10)
            if work >= SCREENING_WORK:
                self._postponed[host] = None
                break
        return False

    def _deciding_origin(self, url: str, host: Host, now: float) -> str:
        agenda = self._agendas[host.name]
        if agenda.seed_origins is None:
            agenda.seed_origins = self._scope.seed_origins(host.name)
        return self._robots.deciding_origin(url, agenda.seed_origins, now)

    def _commit_next(self, host: Host, agenda: Agenda, now: float) -> bool:
        while agenda.sitemaps and self._sitemaps_are_due:
            sitemap = agenda.sitemaps.pop(0)
            entries = self._sitemaps.entries_in_hand(sitemap)
            reason = self._sitemaps.limit(sitemap) or self._budget_against(sitemap)
            if reason and entries != []:
                self._refuse(sitemap, skipped(reason), now)
            elif entries is not None:
                self._shared.append(sitemap)
            else:
                agenda.committed.append(sitemap)
                return True
        if page := self._frontier.take(host.name):
            agenda.committed.append(page)
        return page is not None

    @property
    def _sitemaps_are_due(self) -> bool:
        """A task that has spent its quota leaves them to the next round, if the run has one."""
        return not self.is_spent or self._frontier.run_pages_left <= 0

    def _budget_against(self, job: SitemapJob) -> str | None:
        """The budget that would leave no room for the sitemap's URLs, as a reason."""
        if self._frontier.run_pages_left <= 0:
            return "max-pages"
        if self._rules.follows_links and self._sitemaps.history.urls.get(job.origin):
            return self._frontier.budget_covered(parts.host(job.origin + "/"))
        return None

    def _refuse(self, job: Job, judgement: Judgement, now: float) -> None:
        self._settled.append(Judged(new_row(job, judgement, now)))

    # What a result leads to

    def _came_too_soon(self, job: PageJob, fetched: Fetched, host: Host) -> bool:
        """A rate limit may refuse a site's only known page, in every run, since robots.txt has
        just used up the allowance. No other page is asked for twice in a run."""
        result = fetched.result
        if (
            fetched.is_recalled
            or isinstance(result, FetchError)
            or not is_rate_limit(result.status)
        ):
            return False
        if job.depth or host.served or self._frontier.has_waiting(host.name):
            return False
        if self._settings.slowdown <= 1 or job.retries >= START_PAGE_RETRIES:
            return False
        return host.wait <= SLOWEST_PACE and not self._politeness.closed(host, host.last_end)

    def _page_fetched(
        self, job: PageJob, fetched: Fetched, judgement: Judgement, target: str | None, host: Host
    ) -> Judged:
        links = self._discovery.redirect(job, target) if target else Discovered()
        if target and links.followed:
            self._follow(PageJob(target, job.depth, job.hops + 1, listed=False), fetched.ended)
        row = fetched_row(
            fetched,
            judgement,
            wait=host.wait,
            target=target,
            links=links.accepted,
            unfollowed=links.refused,
            followed=links.followed,
        )
        exchange = fetched.result if isinstance(fetched.result, Exchange) else None
        leads_on = self._rules.follows_links or self._rules.has_feed
        may_have_links = judgement.status == "success" and leads_on
        urgent = may_have_links and not self._frontier.has_waiting(host.name)
        return Judged(row, exchange, exchange is not None, job.content_time, urgent)

    def _follow(self, target: PageJob, now: float) -> None:
        if self._frontier.take_target(target.url):
            self._enqueue([target])
        else:
            self._refuse(target, skipped("max-pages-per-host"), now)

    def _sitemap_fetched(
        self,
        job: SitemapJob,
        fetched: Fetched,
        judgement: Judgement,
        target: str | None,
        host: Host,
    ) -> Judged:
        found = self._sitemap_reader.found.pop(job.url, {})
        row = fetched_row(fetched, judgement, wait=host.wait, target=target, **found)
        self._sitemaps.history.remember(job.url, [], target, [])  # unless the reader has
        self._sitemaps.history.add(job, len(row.links or ()))
        self._enqueue(self._sitemaps.after(job))
        return Judged(row, fetched.result if isinstance(fetched.result, Exchange) else None)

    def _serve_shared(self, job: SitemapJob, now: float) -> None:
        if entries := self._sitemaps.entries_in_hand(job):
            for _ in self._sitemap_reader.read(job, Sitemap(entries)):
                pass
            found = self._sitemap_reader.found.pop(job.url)
            self._settled.append(Judged(new_row(job, SHARED, now, http_status=200, **found)))
            self._sitemaps.history.add(job, len(found["links"]))
        self._enqueue(self._sitemaps.after(job))

    def _robots_fetched(
        self, job: RobotsJob, fetched: Fetched, judgement: Judgement, target: str | None, host: Host
    ) -> Judged:
        exchange = fetched.result if isinstance(fetched.result, Exchange) else None
        archive = exchange is not None and self._may_archive(job.url, fetched.ended)
        rules = fetched.document if isinstance(fetched.document, Robots) else None
        step = self._robots.read(job, fetched, target)
        if target and isinstance(step, Access):
            # The chain is too long from here, which says nothing of the origins along it.
            job = structs.replace(job, origins=job.origins[:1])
        self._next_robots_step(job, step, fetched.ended, rules)
        found: dict[str, Any] = {}
        if exchange and rules:
            found.update(text=decode(exchange.body), content_type=exchange.header("content-type"))
            found.update(crawl_delay=rules.crawl_delay, sitemaps=rules.sitemaps)
            found.update(cut_by="sitemap_lines" if rules.warning("too_many_sitemaps") else None)
        elif judgement.status == "success":
            judgement = judgement._replace(reason=CUT_SHORT[0], detail=CUT_SHORT[1])
        row = fetched_row(fetched, judgement, wait=host.wait, target=target, **found)
        return Judged(row, exchange, archive)

    def _next_robots_step(
        self, job: RobotsJob, step: Access | RobotsJob, now: float, rules: Robots | None = None
    ) -> None:
        if isinstance(step, RobotsJob):
            redirects_to_robots_txt = step.hops and is_robots_txt(step.url)
            known = self._robots.lookup(parts.origin(step.url), now)
            if known and redirects_to_robots_txt:
                job, step = RobotsJob(step.url, step.origins[:-1]), known
            elif self._scope.opted_out(step.url):
                step = unreachable("opted-out", f"it redirects to {step.url}, which has opted out")
            else:
                self._enqueue([step])
                return
        self._robots_known(job, step, now, rules)

    def _robots_known(
        self, job: RobotsJob, access: Access, now: float, rules: Robots | None = None
    ) -> None:
        self._robots.store(job, access, now, rules)
        for origin in job.origins:
            if self._assignment.is_ours(origin + "/"):
                self._informed.append(self._set_pace(origin, access))
            if not access.barred and self._settings.sitemaps and self._scope.includes(origin):
                announced = self._robots.rules(origin, access).sitemaps
                self._enqueue(self._sitemaps.admit(SitemapJob(url, origin) for url in announced))

    def _set_pace(self, origin: str, access: Access) -> Host:
        host = self._politeness.host(origin + "/")
        if not access.barred:
            self._politeness.set_crawl_delay(host, origin, access.crawl_delay)
        return host

    def _may_archive(self, url: str, now: float) -> bool:
        """A redirect of robots.txt must not smuggle a forbidden page into the archive."""
        if is_robots_txt(url):
            return True
        refusal = self._robots.refusal(url, parts.origin(url), now)
        return not self._scope.filtered(url) and not (
            refusal and refusal.reason == "robots-disallow"
        )

    # The line of hosts that have work

    def _enqueue(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if not self._assignment.is_ours(job.url):
                self._for_others.append(job)
                continue
            host = self._politeness.host(job.url)
            agenda = self._agendas[host.name]
            if isinstance(job, RobotsJob):
                agenda.robots.append(job)
            elif isinstance(job, SitemapJob):
                agenda.sitemaps.append(job)
            else:
                agenda.committed.append(job)
            self._line_up(host)

    def _sort(self) -> None:
        for url in self._frontier.sort():
            self._line_up(self._politeness.host(url))

    def _line_up(self, host: Host) -> None:
        if host.busy or host.in_line or host in self._postponed:
            return
        if (priority := self._priority(host)) is not None:
            self._politeness.line_up(host, priority)

    def _priority(self, host: Host) -> float | None:
        """None if the host has no work."""
        priority = self._frontier.priority(host.name)
        if priority is None:
            agenda = self._agendas[host.name]
            if agenda.robots or agenda.committed or (agenda.sitemaps and self._sitemaps_are_due):
                return 0.0
        return priority


def _robots_try(job: Job, host: Host) -> int:
    """Which try at a robots.txt this is; or 0 if a failure is to count towards giving up the site.

    A robots.txt that fails bars its own origin, and is no reason to give up that origin's twin.
    So it counts only where it adds to the errors of a site that has no other origin.
    """
    if not isinstance(job, RobotsJob):
        return 0
    has_twin = any(origin != parts.origin(job.url) for origin in host.crawl_delays)
    return job.retries + 1 if has_twin or not host.errors else 0
