import csv
import re
import shutil
from pathlib import Path

import pytest

from ccbot_py import UsageError, simulate
from ccbot_py.children import usable_cores
from ccbot_py.simulation import workers
from ccbot_py.simulation.api import compare, plan_trials
from ccbot_py.simulation.grading import grade
from ccbot_py.simulation.scenario import load_scenario
from ccbot_py.simulation.workers import play_apart
from tests.support.browser import PHONE, fits, open_tab, serious_violations
from tests.support.cli import ccbot

COURSE = Path(__file__).parents[2] / "docs/course"
ASSIGNMENT = (COURSE / "assignment.md").read_text(encoding="utf-8")
HEAD = "import os, sys\nfrom ccbot_py.policies.scoring import Harmonic\nclass Mine(Harmonic):\n    "
BROKEN = {
    "raises.py": (
        "def score(self, pages): return 1 / 0",
        r"ZeroDivisionError.*\(raises.py, line 4",
    ),
    "nonsense.py": ("def weight(self, domains): return float('nan')", "finite numbers"),
    "exits.py": ("sys.exit('bye')", "SystemExit: bye"),
    "late/dies.py": ("os._exit(0)", "ended without a result"),
    "=sum.py.txt": ("pass", "not a .py file"),
    "writes.py": (
        "open(os.path.join(os.environ['TMPDIR'], '..', 'result'), 'w')",
        "may not write .*result",
    ),
    "peeks.py": ("open(os.path.dirname(__file__) + '/answer.py')", "may not read answer.py"),
    "imports.py": ("from ccbot_py.simulation import truth", "may not import ccbot_py.simulation"),
}
# It changes whatever it can reach of the simulation, and imports a package besides numpy.
PATCHER = """import jinja2
    for name, module in list(sys.modules.items()):
        if name.startswith("ccbot_py.simulation"):
            module.score = lambda *_: 99
"""
MONTHS = 2


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """The rows of grades.csv by file, what the command printed, and the page."""
    home = tmp_path_factory.mktemp("class")
    folder = home / "submissions"
    (folder / "late").mkdir(parents=True)
    shutil.copy(COURSE / "answers/assignment.py", folder / "answer.py")
    (starter,) = re.findall(r"```python\n(.*?)```", ASSIGNMENT, re.S)
    from_notepad = "\ufeff" + starter.replace("\n", "\r\n") + "print('hello')"
    (folder / "hasty.py").write_bytes(from_notepad.replace(": 5}", ": 0}").encode())
    for name, (body, _) in (BROKEN | {"patches.py": (PATCHER, "")}).items():
        (folder / name).write_text(HEAD + body, encoding="utf-8")
    options = "--trials", 1, "--months", MONTHS
    output = ccbot("simulate", "--grade", folder, *options, cwd=home, timeout=600).stdout
    stats = home / "ccbot-simulation/stats"
    rows = csv.DictReader((stats / "grades.csv").read_text(encoding="utf-8").splitlines())
    return {row["file"]: row for row in rows}, output, stats / "grades.html"


def test_a_class_is_ranked_by_the_stated_score(graded):
    rows, output, _ = graded
    ranks = [(row["rank"], file) for file, row in rows.items() if row["rank"]]
    scores = [float(rows[file]["score"]) for _, file in ranks]
    assert [rank for rank, _ in ranks] == ["1", "2", "3"] and scores == sorted(scores, reverse=True)
    assert "hello" not in output
    hasty = rows["hasty.py"]
    shares = [float(hasty[name]) for name in ("coverage", "freshness", "wasted", "violations")]
    stated = 100 * shares[0] + 30 * shares[1] - 30 * shares[2] - shares[3]
    assert float(hasty["score"]) == pytest.approx(stated, abs=0.02)
    assert stated < 0


def test_a_file_scores_at_a_distance_as_it_does_at_home(graded):
    run = simulate("assignment", months=MONTHS, trials=1, policy=COURSE / "answers/assignment.py")
    assert float(graded[0]["answer.py"]["score"]) == run.summary[0].score.mean


def test_a_file_cannot_patch_its_score(graded):
    assert graded[0]["patches.py"]["why"] == "It scores as the default does."


def test_each_broken_file_fails_alone(graded):
    failed = [row for row in graded[0].values() if row["problem"]]
    assert [row["file"] for row in failed] == ["'=sum.py.txt", *sorted(BROKEN)[1:]]
    for row in failed:
        assert row["rank"] == row["score"] == ""
        assert re.search(BROKEN[row["file"].lstrip("'")][1], row["problem"])


def test_the_page_says_why_each_file_scored_as_it_did(browser, graded):
    rows, output, page = graded
    default = float(re.search(r"\(default\) +(\S+)", output)[1])
    why = rows["hasty.py"]["why"]
    gap, first = re.match(r"It is (\S+) points below the default: (\S+) from viol", why).groups()
    assert float(gap) == pytest.approx(default - float(rows["hasty.py"]["score"]), abs=0.15)
    assert float(first) == pytest.approx(-float(rows["hasty.py"]["violations"]), abs=0.1)
    with open_tab(browser, viewport=PHONE) as tab:
        tab.goto(page.as_uri())
        for file, row in rows.items():
            section = tab.get_by_role("link", name=file.lstrip("'")).get_attribute("href")
            assert (row["problem"] or row["why"]) in tab.text_content(section)
        assert fits(tab) and serious_violations(tab) == []


@pytest.mark.slow
def test_the_worked_answer_beats_all_that_spelling_can_tell():
    rivals = COURSE / "answers/assignment.py", Path(__file__).parents[1] / "support/spelling.py"
    answer, spelling = compare(rivals, "assignment").summary
    assert answer.score.mean > spelling.score.mean + 1


def test_a_policy_that_hangs_is_stopped(tmp_path):
    (tmp_path / "hangs.py").write_text("import time; time.sleep(600)", encoding="utf-8")
    tiny = {"web.domains": 2, "seed_urls": 0, "top_n": 2}
    grades = grade(tmp_path, months=1, trials=1, timeout=0.5, changes=tiny)
    assert grades.grades[0].problem.startswith("seed 1: it did not finish within 0.5 s")


def test_a_policy_that_has_failed_is_not_tried_on_every_web(tmp_path):
    trials = plan_trials({"gone": [tmp_path / "gone.py"]}, "assignment", 1, 1, 1000, {})
    assert 0 < len(list(play_apart(trials))) <= usable_cores()


def test_a_process_plays_trials_until_it_has_run_a_users_code(tmp_path, monkeypatch):
    started, start = [], workers.start_child
    monkeypatch.setattr(workers, "usable_cores", lambda: 1)
    monkeypatch.setattr(workers, "start_child", lambda *a, **k: started.append(a) or start(*a, **k))
    (mine := tmp_path / "mine.py").write_text(HEAD + "pass", encoding="utf-8")
    entrants = {"first": [], "again": [], "mine": [mine], "last": []}
    tiny = {"web.domains": 2, "seed_urls": 0, "top_n": 2}
    trials = plan_trials(entrants, "assignment", 1, 1, 1, tiny)
    first, again, _, last = (played.run for _, played in play_apart(trials))
    assert (first.crawls, first.truth) == (again.crawls, again.truth) == (last.crawls, last.truth)
    assert len(started) == 2


def test_the_assignment_states_the_scenarios_budget():
    scenario = load_scenario("assignment")
    assert f"fetch list of {scenario.crawl['top_n']} URLs" in ASSIGNMENT
    assert f"{scenario.crawl['time_limit']:g} seconds" in ASSIGNMENT
    assert f"a pause under {scenario.polite_delay:g} seconds" in ASSIGNMENT


def test_what_cannot_be_graded_is_named(tmp_path):
    with pytest.raises(UsageError, match="no such folder"):
        grade(tmp_path / "missing")
    with pytest.raises(UsageError, match=r"holds no \.py file"):
        grade(tmp_path)
    (tmp_path / "mine.py").touch()
    with pytest.raises(UsageError, match=r"classroom has no \[score\]"):
        grade(tmp_path, "classroom")
