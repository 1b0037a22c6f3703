"""`check --training` against datatrove's own chain: the same first rule, and how much sooner?

Set LANGUAGE_MODEL to a copy of lid.176 to include the language step.
"""

import json
import os
import sys
from pathlib import Path

from benchmarks.measure import measure, row, table
from tests.support.needs import POSTGRES_DOC, PYTHON_DOC

MANUALS = {"PostgreSQL": POSTGRES_DOC, "Python": PYTHON_DOC}
ORIGIN = "https://manual.example/"
MODEL = os.environ.get("LANGUAGE_MODEL", "")


def training(home, runs):
    """Run once whatever `runs` is. Ours is the whole check, with its crawl and its report."""
    table("Manual", "Program", "Pages", "Same first rule", "Wall s", "CPU s", "Peak MB")
    for name, folder in MANUALS.items():
        directory, ours, theirs = home / name, home / f"{name}-ours", home / f"{name}-theirs"
        costs = {
            "check --training": _measure("check", folder, directory, ours),
            "datatrove": _measure("chain", folder, directory, theirs),
        }
        found, expected = (json.loads(each.read_text("utf-8")) for each in (ours, theirs))
        same = sum(found.get(url) == rules for url, rules in expected.items())
        for program, cost in costs.items():
            figures = (f"{each:.0f}" for each in cost)
            row(name, program, len(expected), f"{same / len(expected):.2%}", *figures)


def _measure(*arguments):
    command = [sys.executable, "-m", "benchmarks.training", *arguments]
    return measure(command, Path(__file__).parents[1])


def check(folder, directory):
    import ccbot_py

    result = ccbot_py.check(folder, as_=ORIGIN, dir=directory, training=True, language_model=MODEL)
    return {
        page.url: [next(iter(kept.rules), "") for kept in page.training.values()]
        for page in result.pages
        if getattr(page, "training", None)
    }


def chain(folder, directory):
    from tests.support.datatrove_chain import first_failures, stored_pages

    return first_failures(stored_pages(directory), MODEL, with_url_lists=True)


if __name__ == "__main__":
    program, folder, directory, output = sys.argv[1:]
    answers = {"check": check, "chain": chain}[program](folder, Path(directory))
    Path(output).write_text(json.dumps(answers), encoding="utf-8")
