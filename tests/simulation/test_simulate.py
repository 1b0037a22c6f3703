import os
import re
from pathlib import Path

import pytest

from ccbot_py import UsageError, simulate
from ccbot_py.policies.schedule import Adaptive
from ccbot_py.policies.scoring import Harmonic
from ccbot_py.simulation.api import compare
from ccbot_py.simulation.policies import choose
from ccbot_py.simulation.scenario import load_scenario, parse_changes, scenario_names
from tests.support.cli import ccbot, ccbot_json

TINY = {"web.domains": 3, "seed_urls": 10, "top_n": 10}
MANUAL = (Path(__file__).parents[2] / "docs/simulation.md").read_text(encoding="utf-8")


def tiny(**options):
    return simulate("classroom", **{"months": 1, "changes": TINY, "plots": False} | options)


def test_stale_seeds_alone_push_success_under_thirty_percent():
    assert load_scenario("donated-seeds", {"seed_age_days": 0}) == (
        load_scenario("common-crawl-2026")
    )
    (month,) = simulate("donated-seeds", months=1, seed=7).crawls
    assert month.status["success"] < 0.3 * month.fetch_total


def test_the_crawldb_grows_until_cleanup_makes_it_drop():
    changes = {"cleanup_months": [9], "web.domains": 3, "web.page_life_days": 40}
    run = simulate("cleanup", months=9, changes=changes)
    *before, after = [sum(month.crawldb.values()) for month in run.crawls]
    assert before == sorted(before)
    assert after < before[-1]


def test_the_same_seed_gives_the_same_files_whatever_the_workers_or_hash_seed(tmp_path):
    def run(workers):
        result = ccbot_json(
            *("simulate", "--scenario", "classroom", "--months", 2, "-d", tmp_path),
            *("--set", f"workers={workers}", "--set", "top_n=1200", "--set", "seed_urls=1500"),
            env=os.environ | {"PYTHONHASHSEED": str(workers + 1)},
        )
        return result, {path.name: path.read_bytes() for path in tmp_path.glob("stats/*.csv")}

    result, files = run(workers=0)
    assert (result, files) == run(workers=2)
    assert len(files) == 8
    for month in result["crawls"]:
        total = month["fetch_list"] + month["followed_redirects"]
        assert month["fetch_total"] == total == sum(month["status"].values())

    # The directory is a real one, and `stats` counts the same from its tables.
    assert ccbot_json("stats", "-d", tmp_path)["crawls"] == result["crawls"]
    assert files == {path.name: path.read_bytes() for path in tmp_path.glob("stats/*.csv")}


def test_stats_needs_a_crawl(tmp_path):
    assert "holds no crawl" in ccbot("stats", "-d", tmp_path, status=2).stderr


def test_a_month_in_which_nothing_answers_is_a_result(tmp_path):
    kinds = {f"kinds.{kind}": 0 for kind in load_scenario("classroom").kinds.__struct_fields__}
    dead = TINY | kinds | {"kinds.dead": 1, "web.giants": 0, "seed_urls": 0}
    run = tiny(months=4, changes=dead, dir=tmp_path, plots=True)
    assert [month.status["failed"] for month in run.crawls] == [3, 3, 3, 3]
    assert Path(run.page).exists()


def test_only_what_a_simulation_wrote_is_ever_removed(tmp_path):
    (tmp_path / "policy.py").write_text("mine", encoding="utf-8")
    assert tiny(dir=tmp_path) == tiny(dir=tmp_path)
    (tmp_path / "stats/notes.txt").write_text("mine", encoding="utf-8")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(UsageError, match=r"holds stats/notes\.txt"):
        tiny(dir=tmp_path)
    assert tmp_path / "policy.py" in before
    assert sorted(tmp_path.rglob("*")) == before


def test_the_manuals_examples_work(tmp_path, capsys):
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.S)), {})
    assert "Shallow 0." in capsys.readouterr().out
    (text,) = re.findall(r"```toml\n(.*?)```", MANUAL, re.S)
    (tmp_path / "mine.toml").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    scenario = load_scenario(tmp_path / "mine.toml")
    assert (scenario.web.domains, scenario.web.giants, scenario.crawl["top_n"]) == (500, 10, 8000)
    assert all(f"`{name}`" in MANUAL and load_scenario(name) for name in scenario_names())


def test_policies_combine_and_namesakes_are_kept_apart():
    class Patient(Adaptive):
        def interval(self, visits):
            return 300

    run = tiny(months=2, policy=["random", Patient], changes=TINY | {"top_n": 100})
    assert run.policy == "random+Patient"
    assert run.truth[1].requests["changed"] == run.truth[1].requests["unchanged"] == 0
    runs = compare(["harmonic", Harmonic], "classroom", months=1, changes=TINY).runs
    assert [run.policy for run in runs] == ["harmonic", "Harmonic-2"]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def score(self, pages): return pages.age", r"Mine.score\(\) .*mine.py, line 3"),
        ("def score(self, pages): return pages.depth", "must return named terms"),
        ("def weight(self, domains): return [1, 2]", r"Mine.weight\(\) failed"),
        ("def weight(self, domains): return 0", "above 0"),
        ("def weight(self domains): pass", "SyntaxError.*line 3"),
    ],
)
def test_a_students_mistake_is_pointed_out(tmp_path, method, message):
    code = f"from ccbot_py.policies.scoring import Harmonic\nclass Mine(Harmonic):\n    {method}\n"
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        tiny(policy=f"{tmp_path / 'mine.py'}:Mine")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("pagernak", "one of harmonic"),
        ("mine.py", "cannot load the policy mine.py"),
        (object, "subclass"),
    ],
)
def test_what_is_no_policy_is_refused(policy, message):
    with pytest.raises(UsageError, match=message):
        choose(policy)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("web.domain=5", "did you mean 'web.domains'"),
        ("topn=5", "did you mean 'top_n'"),
        ("web=5", "unknown key 'web'"),
        ("web.domains=0", "web.domains cannot be 0"),
        ("web.https=94%", "web.https cannot be '94%'"),
        ("cleanup_months=['x']", "cleanup_months cannot be"),
        ("months=1000", "months cannot be 1000"),
        ("start=1990-01-01", "from 2002"),
        ("kinds.dead=0.9", "more than 1"),
        ("delay=-1", "delay cannot be -1"),
        ("months", "key=value"),
    ],
)
def test_a_bad_change_is_named(assignment, message):
    with pytest.raises(UsageError, match=message):
        load_scenario("classroom", parse_changes([assignment]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("months = = 3", "not valid TOML.*line 1"),
        ("[web]\nlink = 3", "mine.toml: unknown key 'web.link'"),
        ("[web]\nlinks = -3", "mine.toml: web.links cannot be -3"),
    ],
)
def test_a_bad_scenario_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        load_scenario(tmp_path / "mine.toml")
