"""One crawl meets every bad server, and a healthy host does not suffer for it."""

import json
import os
import subprocess
import sys
import zlib
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace

import pytest
from warcio.archiveiterator import ArchiveIterator

from ccbot_py.crawldb.store.views import open_views
from ccbot_py.pipeline.plan import make_plan
from ccbot_py.pipeline.stages import open_stages
from tests.support.bad_servers import BAD_SERVERS, authority, bomb, reply, serve
from tests.support.cli import CCBOT
from tests.support.fetching import StubNetwork

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8")

MEMORY_CAP_KB, TIME_CAP, PAGES_A_HOST = 700_000, 120, 60
# Linux starts a child's peak memory at its parent's, so a small process must be the parent.
METER = f"""
import pathlib, resource, subprocess, sys
status = subprocess.call(sys.argv[2:], timeout={TIME_CAP})
pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""
NOT_FOUND = reply(b"", status="404 Not Found")
URLSET = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'


def links(*hrefs):
    return reply("".join(f'<a href="{href}">link</a>' for href in hrefs).encode())


def robots(text):
    return reply(text.encode(), kind="text/plain")


def redirect(location):
    return reply(b"", f"Location: {location}", status="302 Found")


def pages(table, other=lambda path: NOT_FOUND):
    return lambda asked: [table.get(asked.path) or other(asked.path)]


def with_sitemap(sitemap):
    return pages({"/robots.txt": robots("Sitemap: /map.xml"), "/map.xml": sitemap, "/": links()})


def endless_site(link):
    numbers = count()
    return pages({"/robots.txt": NOT_FOUND}, lambda path: links(link(path, next(numbers))))


def entity_sitemap(declarations):
    entry = "<url><loc>http://127.0.0.1/&e9;</loc></url>"
    return reply(f"<!DOCTYPE urlset [{declarations}]>{URLSET}{entry}</urlset>".encode())


def hostile_sites(private_file, bystander):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    external = f'<!ENTITY e9 SYSTEM "{private_file.as_uri()}"><!ENTITY % p SYSTEM "{bystander}">%p;'
    slow_rules = "".join(f"Disallow: /{'*a' * 200}*b{n}$\n" for n in range(200))
    elements = zlib.compress(URLSET.encode() + b"<url>" * 200_000, wbits=31)
    forged = b"HTTP/1.1 200 OK\rWARC-Type: forged\r\nContent-Type: text/html\rWARC-Type: forged\r\n"
    return {
        "healthy": pages(
            {"/": links(*range(40)), "/robots.txt": NOT_FOUND}, lambda path: reply(path.encode())
        ),
        "sitemap-bomb": with_sitemap(reply(bomb("gzip"), kind="application/gzip")),
        "sitemap-coded-bomb": with_sitemap(reply(bomb("br"), "Content-Encoding: br")),
        "sitemap-nested": with_sitemap(reply(elements)),
        "sitemap-laughs": with_sitemap(entity_sitemap(f'<!ENTITY e0 "ha">{laughs}')),
        "sitemap-external-entity": with_sitemap(entity_sitemap(external)),
        "robots-bomb": pages(
            {"/robots.txt": reply(bomb("zstd"), "Content-Encoding: zstd"), "/": links()}
        ),
        "slow-robots-patterns": pages(
            {
                "/robots.txt": robots(f"User-agent: *\n{slow_rules}"),
                "/": links(*(f"{'a' * 3000}{n}" for n in range(10))),
            }
        ),
        "nested-elements": pages({"/": reply(b"<div>" * 100_000 + b'<a href="/deep">link</a>')}),
        "million-links": pages(
            {"/": reply(b"".join(b"<a href=%x>" % n for n in range(1_000_000)))}
        ),
        "calendar": endless_site(lambda path, n: f"/calendar?month={n}"),
        "session-ids": endless_site(lambda path, n: f"/shop;jsessionid={n}?PHPSESSID={n}"),
        "growing-path": endless_site(lambda path, n: "a/b/"),
        "line-breaks": pages(
            {
                "/": links(
                    "/a\r\nForged: 1", "/b&#13;&#10;Forged: 1", "/c%0D%0AForged: 1", "/d", "/e"
                ),
                "/d": redirect("/f\rForged: 1\0"),
                "/e": forged + b"Content-Length: 0\r\n\r\n",
            }
        ),
    }


def rows(directory, query):
    with open_views(directory) as store:
        return store.rows(query)


def run_capped(command, home):
    """The exit status, and the peak memory of the largest process."""
    environment = {**os.environ, "SSL_CERT_FILE": str(home / "authority.pem")}
    with (home / "stdout").open("wb") as output, (home / "stderr").open("wb") as errors:
        metered = [sys.executable, "-c", METER, home / "peak", *command]
        status = subprocess.call(metered, stdout=output, stderr=errors, env=environment)
    return status, int((home / "peak").read_text(encoding="ascii"))


@pytest.fixture
def crawl(tmp_path):
    authority().cert_pem.write_to_path(tmp_path / "authority.pem")
    (tmp_path / "private.txt").write_bytes(b"sesame")
    hosts = (f"127.0.8.{n}" for n in count(1))
    with ExitStack() as stack:
        bystander = stack.enter_context(serve(pages({})))
        servers = {name: bad.serve(next(hosts)) for name, bad in BAD_SERVERS.items()}
        for name, script in hostile_sites(tmp_path / "private.txt", bystander.url).items():
            servers[name] = serve(script, next(hosts))
        servers = {name: stack.enter_context(server) for name, server in servers.items()}
        settings = ["read_timeout=10", "response_timeout=15", "backoff_base=0.01"]
        command = [*CCBOT, "crawl", *(server.url for server in servers.values()), "--json"]
        command += ["-d", tmp_path / "data", f"--max-pages-per-host={PAGES_A_HOST}"]
        status, peak = run_capped([*command, *(f"--set={each}" for each in settings)], tmp_path)
    errors = (tmp_path / "stderr").read_text(encoding="utf-8")
    assert (status, "Traceback" in errors, bystander.asked) == (0, False, []), errors
    funnel = json.loads((tmp_path / "stdout").read_bytes())
    return SimpleNamespace(dir=tmp_path / "data", servers=servers, funnel=funnel, peak=peak)


def test_one_crawl_meets_them_all(crawl):
    assert crawl.peak < MEMORY_CAP_KB
    assert crawl.funnel["fetch_total"] == sum(crawl.funnel["status"].values())
    outcomes = dict(
        rows(
            crawl.dir,
            """SELECT url, if(reason = 'ok', coalesce('cut:' || truncated, 'whole'), reason)
               FROM outcomes""",
        )
    )
    # Where the handshake fails, it is robots.txt that meets the fault.
    for url, reason in rows(
        crawl.dir, "SELECT url, reason FROM requests WHERE kind = 'robots' AND http_status IS NULL"
    ):
        outcomes[url.removesuffix("robots.txt")] = reason
    ended = {name: outcomes[server.url] for name, server in crawl.servers.items()}
    expected = {name: bad.outcome for name, bad in BAD_SERVERS.items()}
    assert ended == dict.fromkeys(ended, "whole") | expected | {"million-links": "cut:length"}

    paths = {
        name: [asked.path for asked in server.asked if asked.path != "/robots.txt"]
        for name, server in crawl.servers.items()
    }
    assert sorted(paths["healthy"]) == sorted(["/", *(f"/{n}" for n in range(40))])
    assert all(
        outcomes[crawl.servers["healthy"].url + path[1:]] == "whole" for path in paths["healthy"]
    )
    assert all(sorted(paths[name]) == ["/", "/map.xml"] for name in paths if "sitemap" in name)
    assert len(paths["calendar"]) == len(paths["million-links"]) == PAGES_A_HOST
    assert sum(url.startswith(crawl.servers["slow-robots-patterns"].url) for url in outcomes) == 11
    assert paths["session-ids"] == ["/", "/shop"]
    assert paths["growing-path"] == ["/", "/a/b/", "/a/b/a/b/"]
    assert paths["nested-elements"] == ["/", "/deep"]
    assert len(paths["line-breaks"]) == 7
    assert {len(asked.head.splitlines()) for asked in crawl.servers["line-breaks"].asked} == {8}
    assert not rows(
        crawl.dir, "FROM unfollowed WHERE target LIKE '%sesame%' OR target LIKE '%haha%'"
    )

    files = sorted(crawl.dir.glob("crawl-data/*/segments/*/*/*.gz"))
    assert len(files) == 5
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", *files], check=True)
    archived = set()
    for path in files:
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                assert "forged" not in record.rec_headers.to_str()
                if record.rec_type == "response" and path.parent.name == "warc":
                    archived.add(record.rec_headers["WARC-Target-URI"])
    assert archived == {url for url, end in outcomes.items() if end.startswith(("whole", "cut:"))}


def test_nothing_leads_a_crawl_to_a_private_address(tmp_path):
    public, lookups = "93.184.216.34", count()  # the stub connector dials only our own server
    announced = ["/map.xml", "http://10.0.0.3/map.xml", "http://sitemap.test/map.xml"]
    linked = [
        "http://127.0.0.1/",
        "http://0x7f.1:81/",
        "http://[::ffff:10.0.0.1]/",
        "http://localhost/",
    ]
    linked += [f"http://{name}.test/" for name in ("link", "rebinds", "hops", "mixed")]
    table = {
        ("seed", "/robots.txt"): robots("".join(f"Sitemap: {url}\n" for url in announced)),
        ("seed", "/map.xml"): reply(b"http://entry.seed.test/\n", kind="text/plain"),
        ("seed", "/"): links(*linked, "/away"),
        ("seed", "/away"): redirect("http://169.254.7.7/"),
        ("hops", "/robots.txt"): redirect("http://192.168.0.1/robots.txt"),
        ("rebinds", "/robots.txt"): reply(b"", "Connection: close", kind="text/plain"),
        ("mixed", "/"): links(),
    }

    def script(asked):
        name = asked.head.split(b"Host: ")[1].split(b".")[0].decode()
        return [table.get((name, asked.path), NOT_FOUND)]

    names = {
        "seed.test": [public],
        "hops.test": [public],
        "mixed.test": ["10.0.0.1", public],
        "link.test": ["fd00::1"],
        "sitemap.test": ["172.16.0.1"],
        "entry.seed.test": ["127.0.0.1"],
        "rebinds.test": lambda: ["10.0.0.2" if next(lookups) else public],
    }
    values = {"scope": "web", "agent": "TestBot", "contact": "https://seed.test/", "delay": 0}
    plan = make_plan(
        ["http://seed.test/"], dir=tmp_path, values=values | {"backoff_base": 0, "only_warc": True}
    )
    with serve(script) as server:
        stub = StubNetwork(names, server.port)
        plan.transport = stub.options
        with open_stages(plan) as stages:
            stages.crawl()
    assert set(stub.dialled) == {public}
    refused = rows(
        tmp_path,
        """SELECT host FROM (FROM outcomes UNION ALL BY NAME FROM requests)
           WHERE reason = 'address-refused' AND started IS NOT NULL""",
    )
    assert {host for (host,) in refused} == {
        *("127.0.0.1", "[::ffff:a00:1]", "localhost", "link.test", "rebinds.test"),  # links
        *("169.254.7.7", "192.168.0.1"),  # redirects
        *("10.0.0.3", "sitemap.test", "entry.seed.test"),  # sitemaps
    }
    fetched = rows(tmp_path, "SELECT url FROM outcomes WHERE status = 'success' ORDER BY url")
    assert fetched == [("http://mixed.test/",), ("http://seed.test/",)]
