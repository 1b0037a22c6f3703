"""What a check may ask of the site after the crawl. Each request waits its turn."""

import time
from collections.abc import Callable

from msgspec import structs

from ccbot_py.archive.records import sha1
from ccbot_py.audit.evidence.entries import our_own_bar
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.frontier.jobs import Fetched, PageJob
from ccbot_py.frontier.rows import fetched_row
from ccbot_py.frontier.statuses import is_overload, judge_result
from ccbot_py.loops import LoopThread
from ccbot_py.outcomes import Outcome
from ccbot_py.page.media import identify
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.read import read_signals
from ccbot_py.pipeline.stages import Stages
from ccbot_py.transport.router import Router

MAX_FAILURES = 3  # in a row; after so many, a server is left in peace


class NotAsked(Exception):
    """The message says why not, and what would change that."""


class Site:
    """It never sends a request that robots.txt, the scope or a budget rules out."""

    def __init__(self, stages: Stages, evidence: Evidence) -> None:
        self.scope, self.router = stages.setup.scope, stages.setup.router
        self._probe: Callable[[str, str | None, Router | None], Exchange] = stages.probe
        self._evidence = evidence
        self._requests = self._failures = 0
        self.given_up: dict[str, str] = {}  # URLs that a budget ruled out, each with why
        # The caller may be inside an event loop, as in a notebook, so ours has a thread of its own.
        self._loop = LoopThread()

    def read(self, url: str) -> Exchange | FetchError:
        """From a folder or a WARC. This is no request, so robots.txt has no say in it."""
        request = Request(url, "", content_limit=self._evidence.settings.content_limit)
        try:
            return self._loop.run(self.router.fetch(request))
        except FetchError as error:  # the WARC lacks it, or the host would pass it on
            return error

    def ask(self, url: str) -> Exchange | FetchError:
        """Raises NotAsked."""
        refusal = self.scope.refusal(url)
        if refusal not in (None, "suffix"):
            raise NotAsked(our_own_bar(url, refusal) or "it lies outside what was checked")
        return self.read(url) if self.router.is_listed(url) else self.request(url)

    def request(
        self, url: str, user_agent: str | None = None, router: Router | None = None
    ) -> Exchange | FetchError:
        """Under our name or another, and by our router or another. Raises NotAsked."""
        evidence = self._evidence
        if not (url in evidence.requests or evidence.may_request(url)):
            raise NotAsked("robots.txt does not let the check ask for it")
        if why := self._spent_budget(url):
            self.given_up[url] = why
            raise NotAsked(why)
        self._requests += 1
        result: Exchange | FetchError
        try:
            result = self._probe(url, user_agent, router)
        except FetchError as error:
            result = error
        has_failed = isinstance(result, FetchError) or is_overload(result.status)
        self._failures = self._failures + 1 if has_failed else 0
        return result

    def _spent_budget(self, url: str) -> str:
        evidence = self._evidence
        if self._requests >= evidence.settings.extra_requests:
            return "the check has made all its extra requests; raise --set extra_requests"
        if self._failures >= MAX_FAILURES:
            return "the server failed too often"
        its_turn = time.monotonic() + (evidence.robots(url).crawl_delay or 0)
        if its_turn >= evidence.deadline and self.router.route(url).kind != "in-process":
            return "--time-limit ran out; raise it"
        return ""

    def outcome(self, url: str, result: Exchange | FetchError) -> tuple[Outcome, Signals]:
        """The row and the signals that the crawl would have made of this result."""
        evidence, now = self._evidence, time.time()
        judgement, target = judge_result(result, evidence.settings)
        fetched = Fetched(PageJob(url, depth=0, hops=0, listed=True), result, now, now)
        row = fetched_row(fetched, judgement, target=target)
        assert isinstance(row, Outcome)
        if isinstance(result, FetchError):
            return row, Signals()
        signals = read_signals(result, evidence.signals_wanted)
        signals.text = ""
        if signals.content:
            signals.settle(evidence.repeats.own_words(signals.content))
        media_type = identify(result.body, result.header("content-type"), url)
        return structs.replace(row, digest=sha1(result.body), media_type=media_type), signals

    def close(self) -> None:
        self._loop.close()
