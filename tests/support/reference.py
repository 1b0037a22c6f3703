"""Compare the real crawl of a seeded web, in each of its modes, with the reference crawler's.

States are compared as `update` leaves them, since the reference has no dedup.
"""

import random
import runpy
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

from ccbot_py.exchange import FetchError, Request
from ccbot_py.pipeline.result import NothingCrawled
from ccbot_py.policies.columns import State
from ccbot_py.robots.rules import parse_robots
from ccbot_py.urls import parts
from tests.support.tangled_web import DOWN, Tangle, tangled_web

REFERENCE = Path(__file__).parents[2] / "docs/course/reference_crawler.py"
Crawler = runpy.run_path(str(REFERENCE))["Crawler"]
MODES = ("plain", "groups", "stages", "killed", "ample_budget", "tight_budget")
NOW = "2027-01-04"


class Comparison:
    """Each method that is named in MODES crawls in a new folder, and asserts.

    A crawl's fixed costs are most of a small web's. So several webs may be crawled side by side,
    in the first one's scope; the reference crawls each alone.
    """

    def __init__(self, seed, webs=1):
        seeds = range(seed, seed + webs)
        tangles = [tangled_web(each, f"-{each}" if webs > 1 else "") for each in seeds]
        self.seed, self.tangle, self.expected = seed, Tangle({}, [], tangles[0].scope), {}
        for tangle in tangles:
            web = tangle.web()
            outcomes = Crawler(_getter(web), tangle.seeds, self.tangle.scope).crawl()
            assert_polite(web, tangle)
            self.expected |= _without_order(outcomes)
            self.tangle.pages |= tangle.pages
            self.tangle.seeds += tangle.seeds

    def run(self, mode, folder):
        # Threads only cost time on tables of a few rows.
        with patch("ccbot_py.crawldb.store.sql.MAX_THREADS", 1):
            getattr(self, mode)(folder, random.Random(f"{self.seed} {mode}"))

    def plain(self, folder, dice):
        self._agree(self._politely(folder)[0])

    def groups(self, folder, dice):
        self._agree(self._politely(folder, groups=dice.randint(2, 5))[0])

    def stages(self, folder, dice):
        web, groups = self.tangle.web(), dice.choice([1, 1, 3])
        with self._open(web, folder, groups=groups) as stages:
            stages.inject()
            while stages.generate().size:
                stages.fetch()
                stages.update()
            self._agree(_outcomes(stages.store))

    def killed(self, folder, dice):
        """A copy of the directory, taken during a request, is what `kill -9` would leave."""
        web, groups = self.tangle.web(), dice.choice([1, 3])
        moment, reply = dice.randint(1, len(self.expected)), web.reply
        with (
            patch("ccbot_py.fetch.fetcher.SYNC_SECONDS", dice.choice([0, 0, 0.002])),
            self._open(web, folder / "first", groups=groups) as stages,
        ):

            def reply_or_die(url, headers):
                if len(web.log) == moment or not web.log:
                    shutil.rmtree(folder / "left", ignore_errors=True)
                    shutil.copytree(folder / "first", folder / "left")
                    if web.log:
                        stages.plan.stop.set()
                return reply(url, headers)

            web.reply = reply_or_die
            _crawl(stages)
        with self._open(self.tangle.web(), folder / "left", groups=groups) as stages:
            assert _crawl(stages).resumed
            self._agree(_outcomes(stages.store))

    def ample_budget(self, folder, dice):
        pages = len(self.expected) + dice.choice([1, 50, 100_000])
        outcomes, result = self._politely(folder, max_pages=pages, groups=dice.choice([1, 3]))
        self._agree(outcomes)
        assert "max_pages" not in result.limits

    def tight_budget(self, folder, dice):
        pages = dice.randint(1, len(self.expected))
        outcomes, result = self._politely(folder, max_pages=pages, groups=dice.choice([1, 4]))
        assert len(outcomes) == pages
        self._agree(self.expected | outcomes)
        assert "max_pages" in result.limits or pages == len(self.expected)

    def _open(self, web, folder, **values):
        return web.stages(
            folder, *self.tangle.seeds, now=NOW, scope=self.tangle.scope, workers=0, **values
        )

    def _politely(self, folder, **values):
        web = self.tangle.web()
        with self._open(web, folder, **values) as stages:
            result, outcomes = _crawl(stages), _outcomes(stages.store)
        assert_polite(web, self.tangle)
        return outcomes, result

    def _agree(self, outcomes):
        differences = {
            url: {"crawl": outcomes.get(url), "reference": self.expected.get(url)}
            for url in sorted(outcomes.keys() | self.expected.keys())
            if outcomes.get(url) != self.expected.get(url)
        }
        assert not differences, differences


def assert_polite(web, tangle):
    """By the server's log: each wait is kept, and nothing is asked for twice or after giving up."""
    by_site = defaultdict(list)
    for hit in web.log:
        by_site[parts.site(parts.host(hit.url))].append(hit)
    named = {parts.site(parts.host(url)) for url in tangle.seeds}
    for site, hits in by_site.items():
        delay, errors, last_end, owed = 1 if site in named else 5, 0, float("-inf"), 0
        for hit in hits:
            reply = web.reply(hit.url, {})[0]
            is_error = isinstance(reply.status, FetchError) or reply.status in (429, 500, 503)
            if not hit.url.endswith(("/robots.txt", "/rules")):
                robots = web.reply(parts.origin(hit.url) + "/robots.txt", {})[1]
                owed = max(owed, parse_robots(robots, hit.url).crawl_delay or 0)
                assert errors < 5, f"{hit.url} came after the site was to be given up"
                errors += is_error
            assert hit.start - last_end >= owed - 1e-3, f"{hit.url} came too soon"
            if not is_error:
                errors = 0
            backoff = 2 ** max(errors - 1, 0) if is_error else 0
            last_end, owed = hit.end, max(delay + backoff, int(reply.headers.get("Retry-After", 0)))
    for url, times in Counter(web.page_urls()).items():
        is_start_page = web.reply(url, {})[0].status in (429, 503) and times <= 3
        assert times == 1 or is_start_page or url.endswith("/rules"), f"{url} was asked for again"


def _getter(web):
    def get(url, now):
        try:
            web.fetch(Request(url, "CCBot", sent_at=now)).send(None)
        except StopIteration as done:
            return done.value
        except FetchError as error:
            return error

    return get


def _crawl(stages):
    with patch.object(stages, "dedup"):
        try:
            return stages.crawl()
        except NothingCrawled as error:
            return error.result


def _outcomes(store):
    rows = store.rows(f"""
        SELECT url, status, reason, state FROM {store.outcomes()}
        LEFT JOIN {store.crawldb()} AS entries USING (url)""")
    outcomes = {url: (status, reason, State(state).name) for url, status, reason, state in rows}
    assert len(outcomes) == len(rows), "a URL has two outcomes"
    return _without_order(outcomes)


def _without_order(outcomes):
    """Which pages of a site that is down are tried, and which skipped, depends on their order."""
    skipped, tried = ("skipped", "host-abandoned"), ("failed", "server-error")
    return {
        url: (*tried, outcome[2]) if url.startswith(DOWN) and outcome[:2] == skipped else outcome
        for url, outcome in outcomes.items()
    }
