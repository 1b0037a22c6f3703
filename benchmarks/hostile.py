"""How long a robots.txt or sitemap that is built to be slow keeps another host waiting."""

import gzip
from itertools import pairwise

from benchmarks.crawls import requests, run_once, serving
from benchmarks.measure import row, table
from tests.support import needs
from tests.support.cli import CCBOT

DELAY = 0.02


def hostile(home, runs):
    table("The other host serves", "Wall s", "Longest gap s")
    (site := home / "hostile" / "site").mkdir(parents=True)
    (home / "calm").mkdir()
    with (
        serving(home / "calm", needs.POSTGRES_DOC, 1) as ([calm], log),
        serving(home / "hostile", site, 2) as ([_, seed], _),
    ):
        command = [*CCBOT, "crawl", calm, seed, "--only-warc", "--delay", DELAY]
        for name, files in _cases(seed.removesuffix("/index.html")).items():
            for file, text in ({"index.html": "Tea"} | files).items():
                body = text.encode()
                (site / file).write_bytes(gzip.compress(body, 1) if file.endswith("gz") else body)
            cost = run_once(home, [*command, "--max-pages-per-host", 600], log)[0]
            ends = [float(request[0]) for request in requests(log)]
            row(name, f"{cost.wall:.1f}", f"{max(b - a for a, b in pairwise(ends)):.2f}")


def _cases(origin):
    announce = f"Sitemap: {origin}/map.xml.gz\n"
    entries = "".join(f"<url><loc>{origin}/{n}</loc></url>" for n in range(500_000))
    rules = "".join(f"Disallow: /*a*a*a*a*a*a*a*a*{n}*b\n" for n in range(9_999))
    links = "".join(f"<a href=/b{'a' * 100}{n}>.</a>" for n in range(200))
    return {
        "Nothing unusual": {"robots.txt": ""},
        "A sitemap of 500,000 URLs": {"robots.txt": announce, "map.xml.gz": f"<urlset>{entries}"},
        "A sitemap of 50 MB of tags": {
            "robots.txt": announce,
            "map.xml.gz": "<urlset>" + "<url><!-- --><a></url>" * 2_300_000,
        },
        "A robots.txt of 5 MB of lines": {"robots.txt": "User-agent: *\nDisallow: /x\n" * 190_000},
        "10,000 wildcard rules, which forbid its 200 links": {
            "robots.txt": f"User-agent: *\n{rules}Disallow: /b\n",
            "index.html": links,
        },
    }
