"""Crawl an in-process web of any size: python -m benchmarks.endless HOSTS PAGES-A-HOST."""

import sys
import zlib

from ccbot_py.pipeline.plan import make_plan
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.transport.inprocess import respond
from ccbot_py.transport.router import Mount


class TreeWeb:
    """Each site is a tree of pages, with a menu and one link a page to another site."""

    def __init__(self, hosts, pages):
        self.hosts, self.pages = hosts, pages

    async def fetch(self, request):
        name = request.url.rpartition("/")[2]
        if not name.isdigit():
            return respond(request, 404, [], b"")
        page, other = int(name), zlib.crc32(request.url.encode()) % self.hosts
        inside = [n for n in (0, 1, 2, *range(4 * page + 1, 4 * page + 5)) if n < self.pages]
        links = [*(f"/{n}" for n in inside), f"https://site{other}.test/0"]
        body = f"<p>{request.url}" + "".join(f"<a href={link}>link</a>" for link in links)
        return respond(request, 200, [("Content-Type", "text/html")], body.encode())

    async def close(self):
        pass


if __name__ == "__main__":
    hosts, pages = map(int, sys.argv[1:])
    seeds = [f"https://site{n}.test/0" for n in range(hosts)]
    plan = make_plan(seeds, dir="ccbot-data")
    plan.mounts = [Mount("", TreeWeb(hosts, pages))]
    with open_stages(plan) as stages:
        assert stages.crawl().status["success"] == hosts * pages
