"""A policy that never returns ends the simulation, which says where it was."""

import pytest

from tests.support.cli import ccbot

HANGS = """from ccbot_py.policies.scoring import Harmonic
class Mine(Harmonic):
    def score(self, pages):
        while True: pass
"""
SMALL = "--scenario", "classroom", "--months", "1", "--timeout", "1"


@pytest.mark.parametrize(
    "how", [["--policy", "mine.py"], ["--compare", "mine.py"], ["--set", "scoring=mine.py:Mine"]]
)
def test_a_method_that_hangs(tmp_path, how):
    (tmp_path / "mine.py").write_text(HANGS)
    said = ccbot("simulate", *SMALL, *how, cwd=tmp_path, status=2).stderr
    assert "Mine.score() did not finish within 1 s" in said and "mine.py, line 4" in said


def test_a_file_that_hangs_as_it_is_loaded(tmp_path):
    (tmp_path / "mine.py").write_text("import time\ntime.sleep(1e6)\n")
    said = ccbot("simulate", *SMALL, "--policy", "mine.py", cwd=tmp_path, status=2).stderr
    assert "did not finish within 1 s" in said and "mine.py, line 2" in said


def test_a_variable_that_is_not_applied_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CCBOT_DELAY", "2")
    said = ccbot("simulate", "--scenario", "nowhere", cwd=tmp_path, status=2).stderr
    assert "CCBOT_DELAY" in said
