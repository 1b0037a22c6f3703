"""Send a job as CCBot would."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ccbot_py.errors import CcbotError
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.clock import Clock
from ccbot_py.fetch.identity import Identity
from ccbot_py.frontier.jobs import Fetched, Job, PageJob, SitemapJob
from ccbot_py.robots.access import Meaning, meaning_of
from ccbot_py.robots.rules import MAX_BYTES as ROBOTS_BYTES
from ccbot_py.robots.rules import Robots, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.sitemaps.parse import MAX_BYTES as SITEMAP_BYTES
from ccbot_py.sitemaps.parse import Sitemap, parse_sitemap
from ccbot_py.transport.router import Router

LARGE_DOCUMENT = 20_000  # bytes; it is parsed in a thread, so that other hosts need not wait


@dataclass
class Sender:
    """Makes the request of a job. A failed request comes back as a result, like any other."""

    settings: Settings
    identity: Identity
    router: Router
    download: Callable[[Request], Awaitable[Exchange]]  # the router's own, or through Scrapy
    clock: Clock
    conditional: bool  # whether to send If-Modified-Since
    added_headers: Callable[[str], tuple[tuple[str, str], ...]]  # for a URL, by a spider

    async def send(self, job: Job) -> Fetched:
        started = self.clock.now()
        if not self.router.covers(job.url):
            failure = FetchError("unmapped", f"{job.url} is outside what is mapped")
            return Fetched(job, failure, started, started)
        route = self.router.route(job.url)
        # A simulated web lives on the crawl's clock; any other server on the wall's.
        server_time = started if "" in self.router.routes else time.time()
        agent, limit = self.identity.user_agent(route.kind), self.content_limit(job)
        request = Request(job.url, agent, sent_at=started, content_limit=limit)
        request.extra_headers = self.added_headers(job.url)
        # A date means nothing to another server, such as production after staging.
        if isinstance(job, PageJob) and self.conditional and job.server == route.server:
            request.if_modified_since = job.server_time or None  # 0 if the capture is lost

        try:
            result = await self.download(request)
        except FetchError as error:
            return Fetched(job, error.with_traceback(None), started, self.clock.now())
        except CcbotError:
            raise  # such as no file descriptors, which is not this URL's outcome
        except Exception as error:  # or one odd response would stop every run at the same place
            failure = FetchError("crawler-error", f"{type(error).__name__}: {error}")
            return Fetched(job, failure, started, self.clock.now())
        ended = self.clock.after(result.elapsed)
        date = self.clock.date(ended)
        document = None
        if not isinstance(job, PageJob):
            if len(result.body) > LARGE_DOCUMENT:
                document = await asyncio.to_thread(self._parse, job, result)
            else:
                document = self._parse(job, result)
        captured = None if date == ended else date
        return Fetched(job, result, started, ended, captured, route.server, server_time, document)

    def content_limit(self, job: Job) -> int:
        if isinstance(job, PageJob):
            return self.settings.content_limit
        return SITEMAP_BYTES if isinstance(job, SitemapJob) else ROBOTS_BYTES

    def _parse(self, job: Job, exchange: Exchange) -> Robots | Sitemap | None:
        body, url = exchange.body, exchange.url
        if isinstance(job, SitemapJob):
            if exchange.status == 200:
                return parse_sitemap(body, url, bool(exchange.truncated))
        elif meaning_of(exchange.status, exchange.truncated) is Meaning.RULES:
            return parse_robots(body, url, self.identity.token, exchange.header("content-type"))
        return None
