"""Large CrawlDbs and long runs: does cost grow no faster than the input?"""

import os
import shutil
import sys
from pathlib import Path

import msgspec

from benchmarks.measure import measure, row, table
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.outcomes import Outcome
from tests.support.cli import CCBOT

IDENTITY = ["--agent", "Bench", "--contact", "https://example.org/"]  # nothing is fetched


def crawldb(home, runs):
    table("URLs", "Domains", "Stage", "Wall s", "Peak MB")
    for spread in "one for 100 URLs", "one":
        for size in 1_000_000, 10_000_000:
            shutil.rmtree(home / "ccbot-data", ignore_errors=True)
            suffix = ".example.test" if spread == "one" else ".test"
            with (home / "seeds.txt").open("w", encoding="utf-8") as file:
                hosts = size // 100
                file.writelines(f"https://h{n % hosts}{suffix}/page/{n}\n" for n in range(size))
            for stage in ["inject", "--seeds", "seeds.txt", *IDENTITY], ["generate"], ["update"]:
                if stage == ["update"]:
                    _write_journal(home / "ccbot-data")
                cost = measure([*CCBOT, *stage], home)
                row(f"{size:,}", spread, stage[0], f"{cost.wall:.1f}", f"{cost.megabytes:.0f}")


def _write_journal(root):
    """As if a tenth of the fetch list had been fetched, each page with two new links."""
    with read_store(root) as store:
        manifest, folder = store.manifest, store.directory.journal(store.manifest.journal)
        run, listed = manifest.runs[-1], store.table(manifest.fetch_list.parts, {})
        urls = store.rows(f"SELECT url FROM {listed} WHERE key % 10 = 0")
    folder.mkdir()
    with (folder / "outcomes.jsonl").open("wb") as file:
        for seq, (url,) in enumerate(urls, manifest.next_seq):
            fields = {"status": "success", "reason": "ok", "fetch_state": "success", "bytes": 1}
            fields |= {"listed": True, "depth": 0, "hops": 0, "digest": f"{seq:032}"}
            links = [url + "/a", url + "/b"]
            outcome = Outcome(url=url, run=run.id, seq=seq, ended=run.clock, links=links, **fields)
            file.write(msgspec.json.encode(outcome) + b"\n")


def million(home, runs):
    table("Pages", "Hosts", "Wall s", "CPU s", "Peak MB in each fifth of the run")
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    for hosts in 1_000, 10_000:
        shutil.rmtree(home / "ccbot-data", ignore_errors=True)
        samples = []
        command = [sys.executable, "-m", "benchmarks.endless", hosts, 100]
        cost = measure(command, home, samples=samples)
        step = -(-len(samples) // 5)
        fifths = ", ".join(
            f"{max(samples[n : n + step]):.0f}" for n in range(0, len(samples), step)
        )
        row(f"{hosts * 100:,}", f"{hosts:,}", f"{cost.wall:.0f}", f"{cost.cpu:.0f}", fifths)
