"""Kill a crawl at a seeded moment, resume it, and check that nothing was lost or doubled."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from warcio import ArchiveIterator, cli

from tests.support.cli import ccbot, ccbot_json
from tests.support.webs import Reply, Web, page, plain, redirect, sql

HOSTS, PAGES = 4, 120
# The command, changed only so that a short crawl has several rounds and updates to be killed in.
OFTEN_UPDATING = [
    sys.executable,
    "-c",
    "from ccbot_py.fetch import fetcher, pacing\n"
    "fetcher.MAX_ROWS = 300; pacing.JOURNAL_SECONDS = 0.4\n"
    "from ccbot_py.cli.main import main; main()",
]


def busy_web():
    """Large enough pages to start workers, slow enough answers to span several journal marks."""
    web = Web()
    filler = " ".join(f"word{n}" for n in range(2000))
    for host in range(HOSTS):
        origin = f"http://h{host}"
        web.pages[f"{origin}/robots.txt"] = plain("User-agent: *\nDisallow: /no\nSitemap: /map")
        web.pages[f"{origin}/map"] = plain("")
        web.pages[f"{origin}/"] = page(*(f"/{n}" for n in range(0, PAGES, 4)), "/no")
        for n in range(PAGES):
            reply = page(
                f"/{(n + 1) % PAGES}", *[f"/moved/{n}"] * (n % 5 == 0), text=f"@URL {filler}"
            )
            reply.seconds = 0.012
            web.pages[f"{origin}/{n}"] = reply
            web.pages[f"{origin}/moved/{n}"] = redirect(f"/new/{n}" if n % 10 else f"/no/{n}")
            web.pages[f"{origin}/new/{n}"] = Reply(200, "@URL") if n % 15 else Reply(404)
    return web


def children(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    try:
        return [int(child) for file in tasks for child in file.read_text("ascii").split()]
    except OSError:
        return []


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text("ascii").rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def listening_ports(pid):
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # closed since it was listed
            sockets.add(str(descriptor.readlink()))
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6")]
    rows = [row.split() for t in tables if t.exists() for row in t.read_text("ascii").splitlines()]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def kill_after(command, seconds, worker=False, how=signal.SIGKILL):
    """Returns the exit status, which is 0 if the crawl was over by then."""
    process = subprocess.Popen([*OFTEN_UPDATING, *map(str, command)], stdout=subprocess.DEVNULL)
    time.sleep(seconds)
    workers = children(process.pid)
    if process.poll() is None:
        os.kill(workers[0] if worker and workers else process.pid, how)
    status = process.wait(60)
    deadline = time.monotonic() + 10
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline, "a worker outlived the crawl"
        time.sleep(0.02)
    return status


def archived(root):
    """How often each page URL is in the WARCs, all of which must be valid."""
    files = sorted(root.glob("crawl-data/*/segments/*/*/*.gz"))
    if files:
        try:
            cli.main(["check", *map(str, files)])
        except SystemExit as end:
            assert end.code == 0, "`warcio check` fails"
    urls = Counter()
    for path in files:
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if record.rec_type == "response" and path.parent.name != "robotstxt":
                    urls[record.rec_headers["WARC-Target-URI"]] += 1
    return urls


def assert_whole(root, expected):
    """The WARCs, the funnel and both indexes agree, and equal an undisturbed crawl's."""
    urls = archived(root)
    assert set(urls.values()) == {1}
    status = dict(sql(root, "SELECT status, count(*) FROM outcomes GROUP BY status"))
    assert status == {name: count for name, count in expected["status"].items() if count}
    counts = "SELECT count(*) FILTER (followed), count(*) FILTER (NOT listed) FROM outcomes"
    assert sql(root, counts) == [(expected["followed_redirects"],) * 2]
    assert sorted(urls) == [url for (url,) in sql(root, ANSWERED)]
    query = "SELECT url FROM ccindex WHERE subset <> 'robotstxt' ORDER BY url"
    lines = ccbot("db", "sql", query, "-d", root, "--json").stdout.splitlines()
    assert sorted(urls) == [json.loads(line)["url"] for line in lines]
    lines = ccbot("lookup", "*.localhost", "-d", root).stdout.splitlines()
    assert sum("/robots.txt" not in line and "localhost:" in line for line in lines) == len(urls)


ANSWERED = "SELECT url FROM outcomes WHERE http_status IS NOT NULL ORDER BY url"


def survive_kills(folder, seeds):
    """One kill for each seed, anywhere from start-up to the last index."""
    web = busy_web()
    with web.serve() as at:
        targets = [at(f"h{host}") for host in range(HOSTS)]
        began = time.monotonic()
        expected = ccbot_json("crawl", *targets, "-d", folder / "undisturbed")
        whole_run = time.monotonic() - began
        for seed in seeds:
            dice, root = random.Random(seed), folder / f"seed-{seed}"
            command = ["crawl", *targets, "-d", root]
            web.log.clear()
            moment = whole_run * dice.uniform(0.03, 1)
            status = kill_after(command, moment, worker=dice.random() < 0.25)
            before = list(web.log)
            ccbot(*command)
            assert_whole(root, expected)
            again = {hit.url for hit in web.log[len(before) :] if "robots" not in hit.url}
            repeated = [hit.end for hit in before if hit.url in again]
            lost_seconds = before[-1].end - min(repeated) if repeated else 0
            assert lost_seconds <= 5
            yield seed, moment / whole_run, status, lost_seconds
