import csv
import re
import shutil
from pathlib import Path

import pytest

from ccbot_py import UsageError
from ccbot_py.simulation.api import plan_trials
from ccbot_py.simulation.grading import grade
from ccbot_py.simulation.scenario import load_scenario
from ccbot_py.simulation.workers import play_apart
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
}


def test_a_class_is_ranked_and_each_broken_file_fails_alone(tmp_path):
    folder = tmp_path / "submissions"
    (folder / "late").mkdir(parents=True)
    shutil.copy(COURSE / "answers/assignment.py", folder / "answer.py")
    (starter,) = re.findall(r"```python\n(.*?)```", ASSIGNMENT, re.S)
    from_notepad = "\ufeff" + starter.replace("\n", "\r\n") + "print('hello')"
    (folder / "starter.py").write_bytes(from_notepad.replace(": 5}", ": 0}").encode())
    for name, (body, _) in BROKEN.items():
        (folder / name).write_text(HEAD + body, encoding="utf-8")

    output = ccbot("simulate", "--grade", folder, "--trials", 1, cwd=tmp_path, timeout=300).stdout
    text = (tmp_path / "ccbot-simulation/stats/grades.csv").read_text(encoding="utf-8")
    answer, hasty, *failed = csv.DictReader(text.splitlines())
    default = float(re.search(r"\(default\) +(\S+)", output)[1])
    assert (answer["rank"], answer["file"], hasty["rank"]) == ("1", "answer.py", "2")
    assert float(answer["score"]) > default + 3
    assert float(hasty["score"]) < 0 < default
    assert "hello" not in output

    shares = [float(hasty[name]) for name in ("coverage", "freshness", "wasted", "violations")]
    stated = 100 * shares[0] + 30 * shares[1] - 30 * shares[2] - shares[3]
    assert float(hasty["score"]) == pytest.approx(stated, abs=0.02)

    assert [row["file"] for row in failed] == ["'=sum.py.txt", *sorted(BROKEN)[1:]]
    for row in failed:
        assert row["rank"] == row["score"] == ""
        assert re.search(BROKEN[row["file"].lstrip("'")][1], row["problem"])


def test_a_policy_that_hangs_is_stopped_and_not_tried_on_every_web(tmp_path):
    (tmp_path / "hangs.py").write_text("while True: pass", encoding="utf-8")
    trials = plan_trials({"hangs": [tmp_path / "hangs.py"]}, "assignment", 1, 1, 1000, {})
    problems = [str(result) for _, result in play_apart(trials, timeout=1.5)]
    assert set(problems) == {"it did not finish within 1.5 s"}
    assert len(problems) < len(trials)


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
