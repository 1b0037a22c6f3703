"""Scrapy projects, each made by `scrapy startproject`, and the shop that they all scrape."""

import gzip
import json
import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

CRAWL_DELAY = 0.02
MAX_SIZE = 5000
SHOP = "shop.spiders.shop."


class Project(NamedTuple):
    spider: str
    items: int  # that the shop has for it
    settings: dict = {}  # added to its settings.py


PROJECTS = {
    "basic": Project("basic", 1),
    "crawl": Project("crawl", 4),
    "xmlfeed": Project("xmlfeed", 2),
    "csvfeed": Project("csvfeed", 2),
    "sitemap": Project("mapped", 2),
    "loaders": Project("loaded", 2, {"ITEM_PIPELINES": {SHOP + "OnlyCheap": 1}}),
    "async": Project("awaiting", 2),
    "lazy": Project("lazy", 3),
    "endless": Project("endless", 2),
    "errbacks": Project("unlucky", 5, {"DOWNLOAD_MAXSIZE": MAX_SIZE, "RETRY_TIMES": 1}),
    "urls": Project("exact", 5),
    "middleware": Project("teas", 3, {"SPIDER_MIDDLEWARES": {SHOP + "Stamping": 500}}),
    # Scrapy would count its request for robots.txt.
    "extension": Project("teas", 4, {"EXTENSIONS": {SHOP + "Watching": 1}, "ROBOTSTXT_OBEY": 0}),
    "addon": Project("greeted", 1, {"ADDONS": {SHOP + "Members": 1}}),
    "adbapi": Project("teas", 4, {"ITEM_PIPELINES": {SHOP + "Database": 1}}),
    "privacy": Project(
        "teas",
        4,
        {
            "ITEM_PIPELINES": {SHOP + "WithoutAddresses": 1},
            "DOWNLOAD_DELAY": 0.1,
            "USER_AGENT": "TeaBot/1.0",
            "AUTOTHROTTLE_ENABLED": True,
            "AUTOTHROTTLE_START_DELAY": 0,
            "HTTPCACHE_ENABLED": True,
            "TWISTED_REACTOR": "twisted.internet.asyncioreactor.AsyncioSelectorReactor",
        },
    ),
    "files": Project(
        "pictures",
        4,
        {
            "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1},
            "FILES_STORE": "effects",
        },
    ),
}

# For each template of `scrapy genspider`: where it starts, and what a user fills in.
TEMPLATES = {
    "basic": ("tea/10.html", "pass", 'yield {"name": response.css("h1::text").get()}'),
    "crawl": ("Items/", "item = {}", 'item = {"name": response.css("h1::text").get()}'),
    "xmlfeed": ("teas.xml", "item = {}", 'item = {"name": selector.xpath("name/text()").get()}'),
    "csvfeed": ("teas.csv", "i = {}", "i = row"),
}


def shop_files(site):
    files = {
        "robots.txt": f"User-agent: *\nDisallow: /private/\nCrawl-delay: {CRAWL_DELAY}\n"
        f"Sitemap: {site}/index.xml",
        "index.xml": f"<sitemapindex><sitemap><loc>{site}/map.xml.gz</loc></sitemap>"
        "</sitemapindex>",
        "map.xml.gz": gzip.compress(
            f"<urlset><url><loc>{site}/tea/10.html</loc></url>"
            f"<url><loc>{site}/tea/21.html</loc></url></urlset>".encode()
        ),
        "teas.xml": "<teas><item><name>Thé</name></item><item><name>茶</name></item></teas>",
        "teas.csv": "name,price\nThé,10\n茶,20\n",
        "stock.json": '{"Thé 20": 7}',
        "large.txt": "Tea. " * MAX_SIZE,
        "private/index.html": "<h1>Private</h1>",
        "refresh.html": '<meta http-equiv="refresh" content="0; url=/tea/11.html">',
    }
    for name in "index", "a", "b", "c":
        files[f"Items/{name}.html"] = f'<h1>{name}</h1><a href="a.html">a</a><a href=b.html>b</a>'
    files["Items/b.html"] += '<a href="c.html">c</a><a href="index.html">all</a>'
    for page in 1, 2:
        teas = f"{page}0", f"{page}1"
        rows = "".join(f'<li><a href="/tea/{t}.html">T</a><b class=price>{page}0</b>' for t in teas)
        files[f"list/{page}.html"] = f"<ul>{rows}</ul><a class=next href=2.html>On</a>"
        for tea in teas:
            html = f"<meta charset=utf-8><h1>Thé {tea}</h1><address>Write to ann@tea.example"
            files[f"tea/{tea}.html"], files[f"tea/{tea}.png"] = html, b"\x89PNG" + tea.encode()
    return files


def make_projects(home, site):
    """Each in the folder of its name, under `home`."""
    model = home / "shop"
    scrapy([(home, ["startproject", "shop"])])
    scrapy([(model, ["genspider", "-t", t, t, f"{site}/{TEMPLATES[t][0]}"]) for t in TEMPLATES])
    spiders, address = model / "shop/spiders", site.removeprefix("http://")
    for template, (_, blank, filled) in TEMPLATES.items():
        _edit(spiders / f"{template}.py", blank, filled)
        _edit(spiders / f"{template}.py", f'["{address}"]', '["127.0.0.1"]')  # without the port
    shutil.copy(Path(__file__).with_name("shop.py"), spiders)
    _edit(spiders / "shop.py", "@SITE", site)
    _edit(model / "shop/settings.py", "DOWNLOAD_DELAY = 1", "DOWNLOAD_DELAY = 0.01")
    for name, project in PROJECTS.items():
        shutil.copytree(model, home / name)
        (home / name / "effects").mkdir()
        with (home / name / "shop/settings.py").open("a", encoding="utf-8") as file:
            file.writelines(f"{key} = {value!r}\n" for key, value in project.settings.items())


def _edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def take_results(folder):
    """The items of a project's last run, and its effects by file. Both are then removed."""
    effects = {}
    for path in [path for path in (folder / "effects").rglob("*") if path.is_file()]:
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                effects[path.name] = sorted(database.execute("SELECT * FROM teas"))
        else:
            effects[path.name] = (
                _sorted_json(path) if path.suffix == ".jsonl" else path.read_bytes()
            )
        path.unlink()
    items = _sorted_json(folder / "items.jsonl")
    (folder / "items.jsonl").unlink()
    return items, effects


def _sorted_json(path):
    values = map(json.loads, path.read_bytes().splitlines())
    return sorted(values, key=lambda value: json.dumps(value, sort_keys=True))


def scrapy(commands):
    """Run `scrapy` for each folder and its arguments. Importing it takes longer than most of
    these commands, so where that is safe they are forks of one process."""
    listed = json.dumps([(str(folder), arguments) for folder, arguments in commands])
    subprocess.run([sys.executable, "-P", __file__, listed], check=True)


def _execute(folder, arguments):
    from scrapy.cmdline import execute

    os.chdir(folder)
    execute(["scrapy", *arguments])


if __name__ == "__main__":
    for module in (
        *("cmdline", "commands.parse", "core.downloader.handlers.http11"),
        *("downloadermiddlewares.cookies", "extensions.feedexport", "extensions.remote_control"),
    ):
        __import__(f"scrapy.{module}")
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    for command in json.loads(sys.argv[1]):
        process = context.Process(target=_execute, args=command)
        process.start()
        process.join(30)
        process.kill()
        assert process.exitcode == 0, command
