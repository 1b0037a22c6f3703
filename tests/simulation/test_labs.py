"""Each lab's starter fails, its worked answer passes, and a typical mistake is named.

The lab `crawler` runs on the real clock, so its mistakes are made in scripts/lab-test.
"""

import re
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ccbot_py import UsageError
from ccbot_py.simulation.grading import grade
from ccbot_py.simulation.labs import api
from ccbot_py.simulation.labs.checks import shrunk
from tests.support.cli import ccbot, ccbot_json
from tests.support.lab_mistakes import ANSWERS, MISTAKES, first_failure, write_mistake

QUICK = ("urls", "robots", "frontier", "duplicates")


def answer(lab):
    return (ANSWERS / f"{lab}.py").read_text(encoding="utf-8")


def result_of(tmp_path, code, **options):
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    (result,) = api.test(tmp_path / "mine.py", **options)
    return result


@pytest.mark.parametrize("lab", api.LABS)
def test_a_starter_keeps_no_rule_and_is_told_what_to_write(tmp_path, monkeypatch, lab):
    # Under --cov, coverage would fail to write from the student's process, and have the last word.
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
    api.new(lab, tmp_path)
    (result,) = api.test(tmp_path)
    assert (result.passed, result.score) == (False, 0)
    told = "\n".join(result.lines())
    assert "NotImplementedError: write " in told and "runpy" not in told


@pytest.mark.parametrize("lab", api.LABS)
def test_a_worked_answer_passes_as_notepad_saves_it(tmp_path, lab):
    (tmp_path / "Ada's copy.py").write_bytes(
        ("\ufeff" + answer(lab)).replace("\n", "\r\n").encode()
    )
    (result,) = api.test(tmp_path)
    assert (result.lab, result.passed, result.score) == (lab, True, 100), list(result.lines())
    assert [check.rule for check in result.checks] == list(api.rules_of(lab))


@pytest.mark.parametrize(
    ("lab", "name"), [(lab, name) for lab in QUICK for name in MISTAKES[lab]], ids=str
)
def test_a_typical_mistake_is_told_by_its_rule_and_a_small_input(tmp_path, lab, name):
    mistake = MISTAKES[lab][name]
    (result,) = api.test(write_mistake(lab, name, tmp_path))
    check = first_failure(result)
    assert check.rule == mistake.rule
    assert re.search(mistake.said, check.problem), check.problem
    assert check.problem in "\n".join(result.lines())
    assert check.problem.count("\n") <= 14


def test_comparing_every_pair_of_fingerprints_is_too_slow(tmp_path):
    slow = "def close_pairs(prints):\n    import time; time.sleep(len(prints) ** 2 / 1e7)\n"
    code = answer("duplicates") + f"quick = close_pairs\n{slow}    return quick(prints)\n"
    check = first_failure(result_of(tmp_path, code, timeout=3))
    assert check.rule == "Scale"
    assert "close_pairs(a list of 40,000) failed: it did not finish within 3 s" in check.problem


def test_an_endless_loop_is_told_with_its_line_and_its_prints(tmp_path):
    code = 'LAB = "frontier"\ndef Frontier(_):\n    print("here")\n    while True: pass\n'
    check = first_failure(result_of(tmp_path, code, timeout=2))
    assert "did not finish within 2 s (mine.py, line 4)" in check.problem
    assert check.printed == "here\n"


def test_a_frontier_is_shown_what_it_printed_in_the_whole_run(tmp_path):
    code = answer("frontier").replace("10 * took", "took")
    code = code.replace("self.seen.add(url)", "self.seen.add(url); print(url)")
    check = first_failure(result_of(tmp_path, code))
    assert check.printed.split() == re.findall(r"add\('(.*?)'", check.problem) != []


@pytest.mark.parametrize(
    ("right", "changed", "broken"),
    [
        ("[0][0] > now", "[0][0] >= now", ["Throughput"]),
        ("max(1, 10 * took)", "1 + 10 * took", ["Throughput"]),
        ("self.seen = set()", "self.seen = SEEN", []),
    ],
)
def test_a_frontier_loses_only_the_rules_that_it_breaks(tmp_path, right, changed, broken):
    assert right in answer("frontier")
    result = result_of(tmp_path, answer("frontier").replace(right, changed) + "SEEN = set()\n")
    assert [check.rule for check in result.checks if check.result != "passed"] == broken


@pytest.mark.parametrize("line", ['\ufeffLAB = "urls"', "LAB='urls'", 'LAB: str  = "urls"'])
def test_a_lab_is_known_however_its_line_is_typed(tmp_path, line):
    assert result_of(tmp_path, line).lab == "urls"


def test_the_crawler_says_how_to_run_it(tmp_path):
    command = [sys.executable, api.new("crawler", tmp_path)]
    told = subprocess.run(command, capture_output=True, text=True).stderr
    assert "ccbot lab judge -- python" in told and "Traceback" not in told


def test_the_smallest_failing_input_is_found():
    assert shrunk(range(50), lambda items: {7, 8, 31} <= set(items)) == [7, 8, 31]


def test_the_commands(tmp_path):
    assert "ccbot lab test work" in ccbot("lab", "new", "urls", "work", cwd=tmp_path).stdout
    file = tmp_path / "work/urls.py"
    assert runpy.run_path(file)["__doc__"].startswith("Lab: ")
    file.write_text(file.read_text().replace("    raise", "    print('at', href)\n    raise"))
    told = ccbot("lab", "test", "work", cwd=tmp_path, status=1).stdout
    assert "failed   1. Resolving" in told and "It printed:\n  at" in told
    assert "(urls.py, line " in told
    file.write_text(answer("urls"), encoding="utf-8")
    assert ccbot_json("lab", "test", "work", cwd=tmp_path)["passed"] is True
    with pytest.raises(UsageError, match="is there already"):
        api.new("urls", tmp_path / "work")
    assert file.read_text(encoding="utf-8") == answer("urls")


def test_what_cannot_be_tested_is_named(tmp_path):
    with pytest.raises(UsageError, match="choose from urls, robots"):
        api.new("url", tmp_path)
    with pytest.raises(UsageError, match="no such folder"):
        api.test(tmp_path / "missing")
    with pytest.raises(UsageError, match="holds no lab"):
        api.test(tmp_path)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def resolve(:", r"cannot be loaded: SyntaxError.*line 2"),
        ("", "does not define resolve"),
        ("from ccbot_py.urls.normalize import resolve", "may not (import|read)"),
        ("import numpy", "may not import numpy; use the standard library"),
        ("import os\ndef resolve(*_): os._exit(7)", r"ended without a result \(status 7\)"),
        ("def resolve(*_): return input()", "EOFError"),
        ("def resolve(*_): return b''", "returned '<a bytes>'"),
        ("def resolve(*_): open('notes.txt', 'w')", "may not write notes.txt"),
    ],
)
def test_a_broken_file_is_told_why(tmp_path, monkeypatch, code, said):
    monkeypatch.chdir(tmp_path)
    result = result_of(tmp_path, f'LAB = "urls"\n{code}\n')
    assert result.score == 0
    assert re.search(said, "\n".join(result.lines()))


def test_a_lab_reaches_no_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f'LAB = "urls"\nimport socket\nsocket.socket().connect({server.getsockname()})'
        assert "may not connect" in result_of(tmp_path, code).problem
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_class_hands_in_labs(tmp_path):
    folder = tmp_path / "class"
    (folder / "b").mkdir(parents=True)
    (folder / "a.py").write_text(answer("robots"), encoding="utf-8")
    write_mistake("urls", "lowers the whole URL", folder / "b")
    grades = grade(folder, dir=tmp_path / "out")
    assert [(lab.file, lab.passed) for lab in grades.labs] == [("a.py", True), ("b/urls.py", False)]
    assert ",a.py,100.0," in Path(grades.csv).read_text(encoding="utf-8")
    page = Path(grades.page).read_text(encoding="utf-8")
    assert "The path and the query keep their case." in page and "and should return" in page
