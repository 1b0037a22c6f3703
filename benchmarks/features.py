"""The optional features, by command and from Python, on one input and on ten times as much."""

import json
import shutil
import sys
from pathlib import Path

from benchmarks.commands import DJANGO_DOC
from benchmarks.measure import measure, row, table
from tests.support.cli import CCBOT

SPIDER = Path(__file__).with_name("titles.py")
READ = "sum(len(page.text) for page in ccbot_py.open_release('release').pages())"


def features(home, runs):
    """Run once whatever `runs` is. The large input is the small one under ten names."""
    times = {}
    for size in 1, 10:
        sources = {f"https://site{n}.test": str(DJANGO_DOC) for n in range(size)}
        maps = [f"--map={name}={folder}" for name, folder in sources.items()]
        shutil.rmtree(home / "release", ignore_errors=True)
        measure([*CCBOT, "crawl", *maps, "-d", "release"], home)
        for name, (arguments, call) in _cases(size, maps, f"map={json.dumps(sources)}").items():
            for command in [*CCBOT, *arguments], [sys.executable, "-c", f"import ccbot_py; {call}"]:
                for output in "ccbot-data", "simulation":
                    shutil.rmtree(home / output, ignore_errors=True)
                cost = measure(command, home, statuses=(0, 1, 3))  # whatever `check` finds
                times.setdefault(name, []).append(f"{cost.wall:.1f}")
    table("Feature", "Command, s", "Python, s", "Ten times: command, s", "Python, s")
    for name, cells in times.items():
        row(f"`{name}`", *cells)


def _cases(size, maps, sources):
    seeds = ",".join(f"https://site{n}.test/" for n in range(size))
    one_month = ["--scenario", "classroom", "--months", 1, "-d", "simulation"]
    return {
        "check --render": (
            ["check", *maps, "--render", "--set", f"render_pages={20 * size}"],
            f"ccbot_py.check({sources}, render=True, render_pages={20 * size})",
        ),
        "check --training": (
            ["check", *maps, "--training", "--max-pages-per-host", 100],
            f"ccbot_py.check({sources}, training=True, max_pages_per_host=100)",
        ),
        "crawl --spider": (
            ["crawl", *maps, "--only-warc", "--spider", SPIDER, "-a", f"seeds={seeds}"],
            f"ccbot_py.crawl({sources}, only_warc=True, spider={str(SPIDER)!r},"
            f" spider_args={{'seeds': {seeds!r}}})",
        ),
        "crawl --cluster local": (
            ["crawl", *maps, "--cluster", "local"],
            f"ccbot_py.crawl({sources}, cluster='local')",
        ),
        "export": (["export", f"{size}.jsonl", "--duplicates", "-d", "release"], READ),
        "simulate --trials": (
            ["simulate", *one_month, "--trials", 2 * size],
            f"ccbot_py.simulate('classroom', months=1, trials={2 * size}, dir='simulation')",
        ),
    }
