"""One spider, one nginx: Scrapy and ccbot-py must give the same items."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.cli import ccbot_json
from tests.support.nginx import free_port, nginx
from tests.support.sites import folder

SHOP = Path(__file__).with_name("shop.py")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home, files = (
        tmp_path_factory.mktemp("shop"),
        {"robots.txt": "User-agent: *\nCrawl-delay: 0.02"},
    )
    for page in 1, 2, 3:
        teas = [f"{page}{n}" for n in range(3)] + [f"moved{page}", f"missing{page}"]
        items = "".join(
            f'<li><a href="/tea/{tea}.html">Thé {tea}</a><b class=price>{page * 10}</b>'
            for tea in teas
        )
        files[f"list/{page}.html"] = (
            f'<meta charset="utf-8">{items}<a class=next href={page % 3 + 1}.html>On</a>'
        )
        for tea in [*teas[:3], f"new{page}"]:
            files[f"tea/{tea}.html"] = f'<meta charset="utf-8"><h1>Thé {tea}</h1>'
    port = free_port()
    server = f"""server {{ listen 127.0.0.1:{port}; root {folder(home / "site", files)};
                           rewrite ^/tea/moved(.*) /tea/new$1 permanent; }}"""
    with nginx(home / "nginx", server, port) as log:
        yield f"http://127.0.0.1:{port}", log


def items(path):
    return sorted(
        json.dumps(json.loads(line), sort_keys=True) for line in path.read_bytes().splitlines()
    )


@pytest.mark.parametrize(
    ("name", "count", "gap"), [("Pages", 15, 0.02), ("Rules", 15, 0.02), ("Loaded", 11, 0.05)]
)
def test_the_items_are_the_same_and_our_requests_are_polite(tmp_path, shop, name, count, gap):
    site, log = shop
    (tmp_path / "shop.py").write_bytes(SHOP.read_bytes())
    (tmp_path / "one.py").write_text(f"import shop\nclass One(shop.{name}): pass", "utf-8")
    scrapy = [sys.executable, "-m", "scrapy", "runspider", "one.py", "-o", "theirs.jsonl"]
    quiet = ["-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0", "--nolog"]
    subprocess.run([*scrapy, "-a", f"site={site}", *quiet], cwd=tmp_path, check=True)
    log.write_bytes(b"")
    result = ccbot_json(
        "crawl",
        "--spider",
        f"shop.py:{name}",
        "-a",
        f"site={site}",
        "-o",
        "ours.jsonl",
        cwd=tmp_path,
    )

    assert items(tmp_path / "ours.jsonl") == items(tmp_path / "theirs.jsonl")
    assert (result["spider"]["items"], result["spider"]["errors"]) == (count, 0)
    lines = [line.split() for line in log.read_text("utf-8").splitlines()]
    paths = [line[5] for line in lines]
    assert (paths[0], len(paths)) == ("/robots.txt", len(set(paths)))
    assert result["fetch_total"] == len(paths) - 1 == 21
    gaps = [
        float(later[0]) - float(later[1]) - float(earlier[0]) for earlier, later in pairwise(lines)
    ]
    assert min(gaps) >= gap - 0.002  # nginx counts in whole milliseconds
