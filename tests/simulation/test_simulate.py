import csv
import os
import re
from pathlib import Path

import pytest

from ccbot_py import UsageError, simulate
from ccbot_py.policies.schedule import Adaptive
from ccbot_py.policies.scoring import Harmonic
from ccbot_py.simulation.api import compare
from ccbot_py.simulation.plots import _label
from ccbot_py.simulation.policies import choose
from ccbot_py.simulation.results import Spread, Summary
from ccbot_py.simulation.scenario import load_scenario, parse_changes, scenario_names
from ccbot_py.simulation.servers import Servers
from ccbot_py.simulation.sites import Sites
from ccbot_py.simulation.summary import verdicts
from ccbot_py.urls.parts import path_and_query
from tests.support.cli import ccbot, ccbot_json

TINY = {"web.domains": 3, "seed_urls": 10, "top_n": 10}
MANUAL = (Path(__file__).parents[2] / "docs/simulation.md").read_text(encoding="utf-8")


def tiny(**options):
    return simulate("classroom", **{"months": 1, "changes": TINY, "plots": False} | options)


@pytest.mark.slow
def test_stale_seeds_alone_push_success_under_thirty_percent():
    assert load_scenario("donated-seeds", {"seed_age_days": 0}) == (
        load_scenario("common-crawl-2026")
    )
    first, second = simulate("donated-seeds", months=2, seed=7).crawls
    assert first.status["success"] < 0.3 * first.fetch_total
    assert max(first.status, key=first.status.get) == "failed"
    assert second.status["success"] > 0.3 * second.fetch_total


@pytest.mark.slow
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
    report = Path(result["page"]).read_bytes()
    stats = ccbot_json("stats", "-d", tmp_path)
    assert stats["crawls"] == result["crawls"]
    assert files == {path.name: path.read_bytes() for path in tmp_path.glob("stats/*.csv")}
    assert Path(result["page"]).read_bytes() == report != Path(stats["page"]).read_bytes()
    tiny(dir=tmp_path)  # and what `stats` added does not stand in the next simulation's way


def test_the_scenario_sets_the_standard_of_politeness():
    def violations(**changes):
        return tiny(changes=TINY | changes).truth[0].violations

    assert violations(delay=0) > 0
    assert violations() == violations(delay=1, polite_delay=1) == 0


def test_trials_sum_up_the_seeds_from_the_given_one(tmp_path):
    sets = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]
    options = "--scenario", "classroom", "--months", 2, "--seed", 4, "--trials", 2, "-d", tmp_path
    result = ccbot_json("simulate", *options, *sets)
    alone = [tiny(months=2, seed=seed) for seed in (4, 5)]
    (summary,) = result["summary"]
    for measure in "coverage", "freshness", "wasted":
        means = [sum(getattr(month, measure) for month in run.truth) / 2 for run in alone]
        spread = [summary[measure][part] for part in ("mean", "low", "high")]
        assert spread == pytest.approx([sum(means) / 2, min(means), max(means)], abs=1e-4)
    assert summary["coverage"]["low"] < summary["coverage"]["high"]
    rows = csv.DictReader((tmp_path / "stats/simulation.csv").read_text("utf-8").splitlines())
    assert [row["seed"] for row in rows] == ["4", "4", "5", "5"]
    assert (tmp_path / "stats/replay.html").exists()


@pytest.mark.parametrize(
    ("wins", "losses", "sentence"),
    [
        (1, 0, "Coverage: a is 10.0 points better than b. Freshness"),
        (1, 0, "Result, by coverage + freshness - wasted: a is 10.0 points better than b."),
        (4, 0, "It is ahead of b on all 4 webs, but so few trials cannot tell"),
        (5, 0, "Coverage: a is 10.0 points better than b. It beats b on all 5 webs"),
        (5, 0, "Wasted: b is 10.0 points better than a. It beats a"),
        (4, 1, "Coverage: a is 6.0 points better than b. The trials cannot tell it from b."),
        (9, 1, "It beats b on at least 9 of 10 webs"),
        (8, 2, "The trials cannot tell"),
        (15, 5, "It beats b"),
        (14, 6, "The trials cannot tell"),
        (5, 5, "wasted: a and b are level."),
    ],
)
def test_a_lead_is_claimed_only_where_luck_would_rarely_give_it(wins, losses, sentence):
    rivals = summary("a", [0.6] * wins + [0.4] * losses), summary("b", [0.5] * (wins + losses))
    assert sentence in " ".join(verdicts(rivals))


def summary(policy, trials, violations=0):
    spreads = [Spread(0, 0, 0, trials)] * 8
    spreads[3] = Spread(violations, 0, 0, [])
    return Summary(policy, *spreads)


def test_a_rude_policy_leads_in_nothing():
    rude, polite = summary("rude", [0.9] * 5, violations=512), summary("polite", [0.5] * 5)
    first, *others = verdicts([rude, polite, summary("other", [0.4] * 5)])
    assert first == "rude is out of the running: 512 violations a month."
    assert "rude" not in " ".join(others)
    assert verdicts([rude, polite])[-1] == "Result: polite wins, as the only polite policy."


def test_a_long_name_is_drawn_whole():
    assert _label(name := "a-policy-with-a-very-long-name-v2").replace("\n", "") == name


def test_a_policy_sees_urls_in_every_method_and_only_what_the_crawler_has_read(monkeypatch):
    served, seen = {}, set()

    class Spy(Harmonic, Adaptive):
        def weight(self, domains):
            seen.update(("domain", name) for name in domains.name)
            return 1

        def interval(self, visits):
            seen.update(("visit", url) for url in visits.url)
            return 30

        def score(self, pages):
            columns = pages.url, pages.text, pages.anchor, pages.parent_text
            for url, text, anchor, parent_text in zip(*columns, strict=True):
                assert bool(text) == ("<p>" in served.get(url, ""))
                assert not text or f"<p>{text}</p>" in served[url]
                if anchor:
                    link = f'{path_and_query(url)}">{anchor}</a>'
                    assert any(link in html and parent_text in html for html in served.values())
                    seen.add(("anchor", url))
            return {}

    def serve(self, request, serve=Servers.serve):
        hit, body = serve(self, request)
        served[hit.url] = body.decode()
        return hit, body

    monkeypatch.setattr(Servers, "serve", serve)
    tiny(policy=Spy)
    home = Sites(load_scenario("classroom", TINY), 1).site(1)
    assert {("domain", home.host.removeprefix("www.")), ("visit", home.origin + "/")} < seen
    assert sum(kind == "anchor" for kind, _ in seen) > 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--seed 1 --seed=2", "--seed is given 2 times; for several seeds, use --trials"),
        ("--scenario classroom --scenario revisits", "--scenario is given 2 times"),
        ("--policy harmonic --policy pagerank", "harmonic and pagerank both set scoring"),
        ("--policy no-backoff --set backoff_on=overload", "both set backoff_on"),
        ("--trials 0", "--trials cannot be 0"),
    ],
)
def test_no_option_is_dropped_in_silence(tmp_path, arguments, message):
    assert message in ccbot("simulate", *arguments.split(), status=2, cwd=tmp_path).stderr


def test_a_url_is_explained_by_the_simulations_own_policy_and_date(tmp_path):
    code = """
from ccbot_py.policies.scoring import Harmonic
class Mine(Harmonic):
    def score(self, pages): return {"mine": [7 * bool(text) for text in pages.text]}
"""
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    tiny(policy=tmp_path / "mine.py", dir=tmp_path / "out", changes=TINY | {"interval_days": 20})
    home = Sites(load_scenario("classroom", TINY), 1).site(1).origin + "/"
    story = ccbot_json("generate", "--explain", home, "-d", tmp_path / "out")
    assert story["score_terms"] == {"mine": 7}
    assert story["urgency_terms"]["overdue"] == pytest.approx(0.1, abs=0.011)  # 30 - 20 days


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

    # A redirect or a copy would bring a page that is not due.
    changes = {f"web.{kind}_links": 0 for kind in ("alias", "chain", "duplicate")}
    changes |= TINY | {"top_n": 100}
    run = tiny(months=2, policy=["random", Patient], changes=changes)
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
        ("def weights(self, domains): return 1", r"weights\(\) .* did you mean weight\(\)"),
        ("def Score(self, pages): return {}", r"did you mean score\(\)"),
        ("def priority(self, pages): return {}", "never called; this kind of policy has weight"),
        ("def interval(self, visits): return 1", r"Mine.interval\(\) is never called"),
        ("def refusal(self, url): return True", "must return a reason"),
        ("settings = {'top_n': 10**6}", "may hold delay, .* not 'top_n'"),
        ("def weight(self domains): pass", "SyntaxError.*line 3"),
    ],
)
def test_a_students_mistake_is_pointed_out(tmp_path, method, message):
    code = f"from ccbot_py.policies.scoring import Harmonic\nclass Mine(Harmonic):\n    {method}\n"
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        tiny(policy=f"{tmp_path / 'mine.py'}:Mine")


def test_a_class_may_have_helpers_and_be_two_policies():
    class Both(Harmonic, Adaptive):
        def weights(self, pages):
            return pages.depth

        def score(self, pages):
            return {"depth": self.weights(pages)}

        def describe(self):
            return "for its author to call"

    assert set(choose(Both).settings) == {"scoring", "schedule"}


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
        ("web.fewest_burst=9", "above web.most_burst"),
        ("web.crawl_delays=[]", "web.crawl_delays cannot be"),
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


def test_a_variable_that_is_not_applied_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CCBOT_DELAY", "2")
    said = ccbot("simulate", "--scenario", "nowhere", cwd=tmp_path, status=2).stderr
    assert "CCBOT_DELAY" in said
