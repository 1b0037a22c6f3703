"""A web of three small sites on which a crawl meets all six statuses.

Nothing can be `notmodified` on a first visit, so the demo crawls two months and shows the second.
"""

import time
from collections.abc import Iterator
from pathlib import Path

from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange, Request
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.policies.columns import DAY
from ccbot_py.transport.inprocess import respond
from ccbot_py.transport.router import Mount

SHOP, BLOG, FORUM = "https://teashop.example", "https://blog.example", "https://forum.example"
MONTH = 31 * DAY
INTRODUCTION = "A tea shop, a blog and a struggling forum were crawled a month ago. Now again:"

TEAS = ("assam", "darjeeling", "gyokuro", "keemun", "matcha", "oolong", "rooibos", "sencha")
ROBOTS = {
    SHOP: f"User-agent: *\nDisallow: /cart\nSitemap: {SHOP}/sitemap.txt\n",
    BLOG: "User-agent: CCBot\nCrawl-delay: 2\n",
}
# The status and the links. A refused URL is not due again for a while, so some change monthly.
PAGES: dict[str, tuple[int, list[str]]] = {
    f"{SHOP}/": (200, ["/teas", "/about", "/cart/{month}", "/wholesale", f"{BLOG}/", f"{FORUM}/"]),
    f"{SHOP}/teas": (200, [f"/teas/{tea}" for tea in TEAS[:6]]),
    f"{SHOP}/about": (200, ["/", "/jobs"]),
    f"{SHOP}/wholesale": (403, []),
    **{f"{SHOP}/teas/{tea}": (200, ["/", "/teas"]) for tea in TEAS},
    f"{BLOG}/": (200, [f"{SHOP}/", "/latest/{month}", *(f"/posts/{n}" for n in range(1, 5))]),
    **{f"{BLOG}/posts/{n}": (200, ["/", f"{SHOP}/teas"]) for n in range(1, 5)},
    f"{FORUM}/": (200, [f"{SHOP}/", *(f"/threads/{{month}}-{n}" for n in range(6))]),
}
NEVER_CHANGE = (f"{SHOP}/about", f"{BLOG}/posts/", f"{BLOG}/news/")


class DemoWeb:
    async def fetch(self, request: Request) -> Exchange:
        url, month = request.url, _month(request.sent_at)
        if robots := ROBOTS.get(url.removesuffix("/robots.txt")):
            return _reply(request, 200, robots, "text/plain")
        if url == f"{SHOP}/sitemap.txt":  # the only way to the last two teas
            return _reply(request, 200, "\n".join(f"{SHOP}/teas/{t}" for t in TEAS), "text/plain")
        if url.startswith(f"{BLOG}/latest/"):
            return respond(request, 302, [("Location", f"/news/{month}")], b"")
        usual = 503 if url.startswith(FORUM) else 200 if "/news/" in url else 404
        status, links = PAGES.get(url, (404 if url.endswith("/robots.txt") else usual, []))
        unchanging = url.startswith(NEVER_CHANGE)
        if unchanging and request.if_modified_since:
            return respond(request, 304, [], b"")
        title = url.partition("//")[2].strip("/").replace("/", ": ")
        page = (
            f'<html lang="en"><title>{title}</title><h1>{title}</h1>'
            "<p>Warm the pot first, and let the water cool a little before you pour it.</p>"
            + ("" if unchanging else f"<p>This page was last changed in {month}.</p>")
            + " ".join(f'<a href="{link}">{link}</a>' for link in links).format(month=month)
        )
        return _reply(request, status, page, "text/html; charset=utf-8")

    async def close(self) -> None:
        pass


def _month(now: float) -> str:
    return time.strftime("%Y-%m", time.gmtime(now))


def _reply(request: Request, status: int, text: str, content_type: str) -> Exchange:
    exchange = respond(request, status, [("Content-Type", content_type)], text.encode())
    exchange.elapsed = 0.05
    return exchange


def prepare(root: Path) -> Plan:
    """The plan of the month to show, after crawling the one before if no earlier demo has."""
    directory = Directory(root)
    if directory.exists:
        directory.load()
    manifest = directory.manifest
    if manifest.size and manifest.mounts != {"": None}:
        raise UsageError(f"{root} holds a real crawl; give the demo another --dir")

    def plan(now: float) -> Plan:
        seeds = [f"{site}/" for site in (SHOP, BLOG, FORUM)]
        return Plan(directory.root, seeds, mounts=[Mount("", DemoWeb())], now=now)

    last = manifest.runs[-1].started if manifest.runs else time.time() - MONTH
    if not manifest.runs:
        with open_stages(plan(last)) as stages:
            stages.crawl()
    return plan(last + MONTH)


def next_steps(root: Path, plan: Plan) -> Iterator[str]:
    yield ""
    yield "Try:"
    for command in (
        f"explain {SHOP}/cart/{_month(plan.now or 0)}",
        f"show {SHOP}/teas/sencha",
        "lookup 'blog.example/*'",
        "stats",
    ):
        yield f"  ccbot {command} -d {root}"
