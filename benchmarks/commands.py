"""Every other command, on a small input and on a large one."""

import shutil
import sys
from pathlib import Path

from benchmarks.measure import measure, median, row, table
from tests.support import needs
from tests.support.cli import CCBOT

DJANGO_DOC = Path("/usr/share/doc/python-django-doc/html")
SITE = "https://site0.test/"


def commands(home, runs):
    """The large input is the small one under ten names."""
    columns = {}
    for copies in 1, 10:
        maps = [f"--map=https://site{n}.test={DJANGO_DOC}" for n in range(copies)]
        sources = {f"https://site{n}.test": str(DJANGO_DOC) for n in range(copies)}
        api = f"import ccbot_py; ccbot_py.crawl(map={sources}, dir='new')"
        measure([*CCBOT, "crawl", *maps], home)
        for name, command in {
            "crawl": [*CCBOT, "crawl", *maps, "-d", "new"],
            "ccbot_py.crawl()": [sys.executable, "-c", api],
            "check": [*CCBOT, "check", *maps, "-d", "new"],
            "explain": [*CCBOT, "explain", SITE + "contents.html"],
            "lookup": [*CCBOT, "lookup", SITE + "contents.html"],
            "show": [*CCBOT, "show", SITE + "contents.html"],
            "db dump": [*CCBOT, "db", "dump", "--json"],
            "db sql": [*CCBOT, "db", "sql", "SELECT count(*) FROM links"],
            **{name: [*CCBOT, name] for name in ("rank", "dedup", "cleanup", "release", "stats")},
        }.items():
            columns.setdefault(name, []).append(_wall(home, command, runs))
        shutil.rmtree(home / "ccbot-data")
    table("Command", "Django's manual, s", "Ten copies, s")
    for name, cells in columns.items():
        row(f"`{name}`", *cells)


def single(home, runs):
    (home / "robots.txt").write_text("User-agent: *\nDisallow: /private\n", encoding="utf-8")
    (chain := home / "chain").mkdir()
    for n in range(1000):
        name = f"{n}.html" if n else "index.html"
        (chain / name).write_text(f"<a href={n + 1}.html>next</a>", encoding="utf-8")
    line = (
        '18.97.14.{0} - - [08/Sep/2026:09:{1:02}:{2:02} +0000] "GET /page/{3} HTTP/1.1" 200 512'
        ' "-" "{4}"\n'
    )
    agents = ["CCBot/2.0 (https://commoncrawl.org/faq/)", *["Mozilla/5.0 (X11; Linux x86_64)"] * 19]
    with (home / "access.log").open("w", encoding="utf-8") as file:
        for n in range(1_000_000):
            file.write(line.format(80 + n % 7, n // 60 % 60, n % 60, n, agents[n % 20]))
    offline = ["--as", SITE, "-d", "new"]
    table("Command", "Wall s")
    for name, arguments in {
        "`--help`": ["--help"],
        "`robots`": ["robots", "robots.txt", SITE + "private"],
        "`demo`": ["demo", "-d", "new"],
        "`crawl`, a chain of 1,000 links": ["crawl", chain, *offline],
        "`crawl`, Apache's manual": ["crawl", needs.APACHE_DOC, *offline],
        "`check`, PostgreSQL's manual": ["check", needs.POSTGRES_DOC, *offline],
        "`logs`, a million lines, 5 % CCBot's": ["logs", "access.log", "--no-dns"],
        "`simulate`": ["simulate", "-d", "new"],
    }.items():
        row(name, _wall(home, [*CCBOT, *arguments], runs))


def _wall(home, command, runs):
    costs = []
    for _ in range(runs):
        shutil.rmtree(home / "new", ignore_errors=True)
        costs.append(measure(command, home, statuses=(0, 1)))  # `check` may find errors
    return f"{median(costs).wall:.2f}"
