"""The generated web's servers, as one transport. They keep a log, as real servers do."""

import math
import re
from dataclasses import dataclass

from msgspec import Struct

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.policies.columns import DAY
from ccbot_py.simulation.pages import Place, Web, page, robots_txt
from ccbot_py.simulation.sites import Site
from ccbot_py.transport.inprocess import respond
from ccbot_py.urls.parts import host, origin, path_and_query

_PATH = re.compile(r"/(page|private|go|calendar)/(\d{1,9})(?:-(\d{1,9}))?")
_SHELL = '<!doctype html><div id="app"></div><script src="/app.js"></script>'
_LIMITER_WINDOW = 60.0


class Reply(Struct, gc=False):
    status: int
    what: str  # what it really was, which a crawler cannot always tell
    body: str = ""
    media_type: str = "text/html"
    location: str | None = None
    retry_after: int = 0
    place: Place | None = None
    changed: int = 0


class Hit(Struct, gc=False):
    """A line of the log."""

    site: Site
    url: str
    start: float
    end: float
    reply: Reply


@dataclass
class RateLimiter:
    window_start: float = -math.inf
    requests: int = 0
    refusing_until: float = -math.inf

    def wait(self, site: Site, now: float) -> int:
        """Count a request. Returns the seconds until one would be served: 0 for this one."""
        if now >= self.refusing_until:
            if now - self.window_start >= _LIMITER_WINDOW:
                self.window_start, self.requests = now, 0
            self.requests += 1
            if self.requests > site.burst:
                self.window_start, self.refusing_until = -math.inf, now + site.cool_off
        return math.ceil(max(self.refusing_until - now, 0))


class Servers:
    def __init__(self, web: Web) -> None:
        self.web = web
        self.log: list[Hit] = []
        self._limiters: dict[Site, RateLimiter] = {}

    async def fetch(self, request: Request) -> Exchange:
        site = self.web.sites.named(host(request.url))
        if site is None or site.kind == "dead":
            raise FetchError("dns", "no such host on the generated web")
        reply = self._answer(site, request)
        body, reply.body = reply.body.encode(), ""  # the log need not keep it
        self.log.append(
            Hit(site, request.url, request.sent_at, request.sent_at + site.latency, reply)
        )
        headers = [("Content-Type", reply.media_type)]
        if reply.location:
            headers.append(("Location", reply.location))
        if reply.retry_after:
            headers.append(("Retry-After", str(reply.retry_after)))
        secure = request.url.startswith("https:")
        return respond(
            request,
            reply.status,
            headers,
            body,
            ip=site.ip,
            http_version=site.http_version if secure or site.http_version != "h2" else "http/1.1",
            tls_version=site.tls_version if secure else None,
            elapsed=site.latency,
        )

    async def close(self) -> None:
        pass

    def _answer(self, site: Site, request: Request) -> Reply:
        path, now = path_and_query(request.url), request.sent_at
        if site.kind == "walled":
            return Reply(403, "robots" if path == "/robots.txt" else "refused")
        # These two are static files, which stay up when the application behind them does not.
        if path == "/robots.txt":
            return Reply(200, "robots", robots_txt(site), "text/plain")
        if path == "/sitemap.xml" and site.has_sitemap:
            return Reply(200, "sitemap", self.web.sitemap(site, now), "application/xml")
        if origin(request.url) != site.origin:
            return Reply(301, "redirect", location=site.origin + path)
        return self._trouble(site, now) or self._route(site, path, request)

    def _trouble(self, site: Site, now: float) -> Reply | None:
        if self.web.sites.is_down(site, int(now // DAY)):
            return Reply(503, "overloaded")
        if site.kind == "rate_limited":
            wait = self._limiters.setdefault(site, RateLimiter()).wait(site, now)
            if wait:
                return Reply(429, "overloaded", retry_after=wait * site.retry_after)
        return None

    def _route(self, site: Site, path_with_query: str, request: Request) -> Reply:
        path, _, query = path_with_query.partition("?")
        match = _PATH.fullmatch("/page/0-0" if path == "/" else path)
        if not match:
            return Reply(404, "missing")
        section, number, count = match[1], int(match[2]), int(match[3] or 0)
        if section == "calendar" and site.kind == "calendar":
            links = (f"/calendar/{abs(number + step)}" for step in (-12, -1, 1, 12))
            return Reply(200, "trap", page(f"Month {number}", "Nothing is planned.", links))
        if number >= site.pages:
            return Reply(404, "missing")
        place, now = self.web.place(site, number), request.sent_at
        if section == "go":
            target = f"/go/{number}-{count - 1}" if count > 1 else place.path(now)
            return Reply(302, "redirect", location=target)
        if path == place.path(now):
            return self._page(place, request, "duplicate" if query else "page")
        # Nobody keeps redirects for ever: only the URL before this one may have one.
        if count == place.generation(now) - 1 and place.fate < self.web.plan.moved_pages:
            return Reply(301, "redirect", location=place.path(now))
        return Reply(410 if place.fate > 0.95 else 404, "missing", place=place)

    def _page(self, place: Place, request: Request, what: str) -> Reply:
        site, changed = place.site, place.changed(request.sent_at)
        if site.kind == "script_only":
            return Reply(200, "empty", _SHELL)
        what = "spam" if site.kind == "farm" else what
        if site.conditional_requests and changed < (request.if_modified_since or -math.inf):
            return Reply(304, what, place=place, changed=changed)
        return Reply(200, what, self.web.html(place, changed), place=place, changed=changed)
