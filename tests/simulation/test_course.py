"""Run each lesson's commands as written, and check that they show what the lesson says."""

import csv
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from ccbot_py.funnel.published import COMMON_CRAWL
from ccbot_py.funnel.series import percentages
from tests.support.cli import ccbot

ROOT = Path(__file__).parents[2]
COURSE = ROOT / "docs/course"


@pytest.fixture
def take(tmp_path):
    def rows(path):
        return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))

    def lesson(name):
        """For each command: its output, and the CSV files as they then stood."""
        text = (COURSE / name).read_text(encoding="utf-8")
        assert all((ROOT / path).exists() for path in re.findall(r"`(ccbot_py/.*?)`", text))
        for file, code in re.findall(r"Save it as `(.*?)`:\n\n```python\n(.*?)```", text, re.S):
            (tmp_path / file).write_text(code, encoding="utf-8")
        results = []
        for command in re.findall(r"```sh\nccbot (.*)\n```", text):
            output = ccbot(*shlex.split(command), cwd=tmp_path, timeout=300).stdout
            tables = {path.stem: rows(path) for path in tmp_path.glob("*/stats/*.csv")}
            assert {row["violations"] for row in tables["simulation"]} == {"0"}
            results.append({"output": output, **tables})
        (picture,) = re.findall(r"\(pictures/(.*?)\)", text)
        assert (COURSE / "pictures" / picture).exists()
        assert list(tmp_path.glob(f"*/stats/{picture}"))
        return results

    return lesson


def last_month(result, column):
    return {row["policy"]: float(row[column]) for row in result["simulation"]}


def test_every_lesson_is_taken_here():
    source = Path(__file__).read_text(encoding="utf-8")
    assert all(f'take("{path.name}")' in source for path in COURSE.glob("[0-9]*.md"))


def test_the_default_scenario_ends_near_common_crawl_on_a_seed_it_was_not_tuned_on(take):
    (result,) = take("1-funnel.md")
    last = result["fetch_status_percentage"][-6:]
    assert {row["crawl"] for row in last} == {COMMON_CRAWL.crawl}
    shares = {row["type"]: float(row["percentage"]) for row in last}
    assert shares == pytest.approx(percentages(COMMON_CRAWL.status), abs=3)
    for table in "url_protocols_percentage", "tls_protocol_version", "ip_address_version":
        assert all(float(count) > 0 for count in list(result[table][-1].values())[1:])


def test_politeness(take):
    (result,) = take("2-politeness.md")
    assert all(
        last_month(result, what)["default"] for what in ("redirect", "refused", "overloaded")
    )


def test_back_off_raises_skipped_and_spares_servers(take):
    (result,) = take("3-back-off.md")
    table = [line.split() for line in result["output"].splitlines()[1:4]]
    skipped = {row[0]: row[table[0].index("skipped")].rstrip("%") for row in table}
    assert float(skipped["backoff"]) > float(skipped["no-backoff"]) + 5
    overloaded = last_month(result, "overloaded")
    assert overloaded["backoff"] < overloaded["no-backoff"] / 1.5


def test_a_farm_fools_pagerank_more_than_harmonic_centrality(take):
    ours, students = take("4-ranking.md")
    spam, coverage = last_month(ours, "spam"), last_month(ours, "coverage")
    assert spam["pagerank"] > 1.5 * spam["harmonic"]
    assert coverage["harmonic"] > max(coverage["breadth-first"], coverage["random"]) + 0.05
    spam = last_month(students, "spam")
    assert spam["Wary"] < spam["default"]


def test_adaptive_revisits_are_fresher_and_waste_less(take):
    (result,) = take("5-revisits.md")
    freshness, wasted = Counter(), last_month(result, "wasted")
    for row in result["simulation"]:
        freshness[row["policy"]] += float(row["freshness"])
    assert freshness["adaptive"] > freshness["fixed"]
    assert wasted["adaptive"] < wasted["fixed"] - 0.1


def test_a_simulated_release_can_be_looked_up(take):
    _, lookup = take("6-warc.md")
    assert "test,larch1)/" in lookup["output"]
    assert "offset" in lookup["output"]
