"""A real Dask scheduler and workers on loopback, and faults to throw at them."""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from distributed import Client

from tests.support import crashes
from tests.support.cli import ccbot, ccbot_json, start_ccbot
from tests.support.nginx import free_port
from tests.support.webs import Reply, Web, page, plain, redirect, sql

DASK = [sys.executable, "-m", "dask"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Cluster:
    def __init__(self, host="127.0.0.1"):
        port, self.host, self.workers = free_port(), host, []
        self.address = f"tcp://{host}:{port}"
        options = ["--host", host, "--port", str(port), *self._no_dashboard(host)]
        self.scheduler = subprocess.Popen([*DASK, "scheduler", *options], **QUIET)

    def add_worker(self, before=(), host=None, **options):
        """`before` goes in front of the command, as `taskset` does."""
        host = host or self.host
        flags = ["--no-nanny", "--nthreads", "1", "--host", host, *self._no_dashboard(host)]
        command = [*before, *DASK, "worker", self.address, *flags]
        self.workers.append(subprocess.Popen(command, **QUIET, **options))

    def wait(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        with Client(self.address, timeout=120, set_as_default=False) as client:
            while len(client.nthreads()) != len(self.workers):
                time.sleep(0.1)

    def close(self):
        for process in self.scheduler, *self.workers:
            process.kill()
            process.wait()

    @staticmethod
    def _no_dashboard(host):
        return ["--no-dashboard", "--dashboard-address", f"{host}:0"]


@contextmanager
def cluster(workers):
    running = Cluster()
    try:
        for _ in range(workers):
            running.add_worker()
        running.wait()
        yield running
    finally:
        running.close()


# Faults

HOSTS, PAGES, DELAY, RETRY_AFTER = 6, 30, 0.1, 2
FAULTS = ("kill a worker", "freeze a worker", "kill the command")


def linked_web(at):
    """Each host is a domain, with links and redirects to the next, and one Retry-After."""
    pages = {}
    for host in range(HOSTS):
        origin, other = f"http://h{host}", at(f"h{(host + 1) % HOSTS}")
        pages[f"{origin}/robots.txt"] = plain(f"User-agent: *\nCrawl-delay: {DELAY}")
        pages[f"{origin}/"] = page("/0", "/away", "/busy", f"{other}/guest")
        pages[f"{origin}/away"] = redirect(f"{other}/arrived")
        pages[f"{origin}/busy"] = Reply(429, headers={"Retry-After": str(RETRY_AFTER)})
        pages[f"{origin}/guest"] = pages[f"{origin}/arrived"] = page()
        for n in range(PAGES):
            pages[f"{origin}/{n}"] = reply = page(f"/{min(n + 1, PAGES - 1)}")
            reply.seconds = 0.02
    return pages


def survive_faults(folder, seeds, running, addresses=None):
    """One fault for each seed, at a seeded request. Yields the seed, the fault and the request."""
    web = Web()
    with web.serve(addresses) as at:
        web.pages = linked_web(at)
        targets = [at(f"h{host}") for host in range(HOSTS)] + ["--delay", "0"]
        expected = ccbot_json("crawl", *targets, "-d", folder / "undisturbed")
        requests = len(web.log)
        for seed in seeds:
            dice, root, fault = random.Random(seed), folder / f"seed-{seed}", FAULTS[seed % 3]
            command = ["crawl", *targets, "-d", root, "--cluster", running.address]
            web.log.clear()
            moment = dice.randrange(1, requests - HOSTS)
            with start_ccbot(*command) as crawl:
                while len(web.log) < moment:
                    assert crawl.poll() is None
                    time.sleep(0.002)
                _strike(fault, crawl, worker := dice.choice(running.workers), dice)
                assert crawl.wait(180) == (-9 if fault == "kill the command" else 0)
            if fault == "kill the command":
                ccbot(*command)
            elif fault == "kill a worker":
                running.workers.append(subprocess.Popen(worker.args, **QUIET))
                running.wait()
            _assert_polite(web)
            _assert_whole(root, expected)
            yield seed, fault, moment


def _strike(fault, crawl, worker, dice):
    if fault == "kill the command":
        crawl.kill()
    elif fault == "kill a worker":
        worker.kill()
        worker.wait()
    else:
        os.kill(worker.pid, signal.SIGSTOP)
        time.sleep(dice.uniform(1, 4))
        with suppress(ProcessLookupError):
            os.kill(worker.pid, signal.SIGCONT)


def _assert_polite(web):
    for host in range(HOSTS):
        hits = sorted((hit for hit in web.log if f"//h{host}/" in hit.url), key=lambda h: h.start)
        for earlier, later in itertools.pairwise(hits):
            owed = DELAY
            # A request that is made again was cut off, maybe before its answer had been read.
            if earlier.url.endswith("robots.txt") and later.url == earlier.url:
                owed = 0
            elif earlier.url.endswith("/busy") and earlier is _last(hits, earlier.url):
                owed = RETRY_AFTER
            assert later.start - earlier.end >= owed, (earlier, later)


def _last(hits, url):
    return [hit for hit in hits if hit.url == url][-1]


def _assert_whole(root, expected):
    urls = crashes.archived(root)
    assert set(urls.values()) == {1}
    assert sorted(urls) == [url for (url,) in sql(root, crashes.ANSWERED)]
    status = dict(sql(root, "SELECT status, count(*) FROM outcomes GROUP BY status"))
    assert status == {name: count for name, count in expected["status"].items() if count}
    assert sql(root, "SELECT count(*) FROM outcomes WHERE NOT listed") == [(HOSTS,)]
    indexed = "SELECT count(*) AS n FROM ccindex WHERE subset <> 'robotstxt'"
    assert ccbot_json("db", "sql", indexed, "-d", root) == {"n": len(urls)}
