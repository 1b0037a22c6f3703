"""Turn a job into the request that CCBot would send."""

import time
from dataclasses import dataclass

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.downloader import Downloader
from ccbot_py.fetch.identity import Identity
from ccbot_py.frontier.rows import Job
from ccbot_py.frontier.sitemaps import SitemapJob
from ccbot_py.outcomes import FetchItem
from ccbot_py.settings.model import Settings
from ccbot_py.sitemaps.parse import MAX_BYTES as SITEMAP_BYTES
from ccbot_py.transport.router import Router

ROBOTS_BYTES = 5 * 1024 * 1024  # whatever the limit for pages: a rule that is cut off is broken


@dataclass
class Sender:
    settings: Settings
    identity: Identity
    router: Router
    downloader: Downloader
    concurrency: int
    conditional: bool  # whether to send If-Modified-Since
    simulated: bool  # the servers live on the crawl's clock, not on the wall's

    async def send(self, job: Job, now: float) -> tuple[Exchange | FetchError, str, float]:
        """The result; and the server and the time there, for a later If-Modified-Since."""
        server_time = now if self.simulated else time.time()
        if not self.router.covers(job.url):
            return FetchError("unmapped", f"{job.url} is outside what is mapped"), "", server_time
        route = self.router.route(job.url)
        request = Request(job.url, self.identity.user_agent(route.kind), sent_at=now)
        request.content_limit = self.content_limit(job)
        # A date means nothing to another server, such as production after staging.
        if isinstance(job, FetchItem) and self.conditional and job.server == route.server:
            request.if_modified_since = job.server_time
        return await self.downloader.fetch(request), route.server, server_time

    def content_limit(self, job: Job) -> int:
        if isinstance(job, FetchItem):
            return self.settings.content_limit
        return SITEMAP_BYTES if isinstance(job, SitemapJob) else ROBOTS_BYTES
