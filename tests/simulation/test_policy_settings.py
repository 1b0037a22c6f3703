"""A student's pace is used or refused. Ignored, it would give a grade that looks real."""

import pytest

from ccbot_py import UsageError
from ccbot_py.simulation.api import plan_trials
from ccbot_py.simulation.policies import choose
from ccbot_py.simulation.trial import overruled


def chosen(tmp_path, above, inside):
    code = f"from ccbot_py.policies.scoring import Harmonic\n{above}\nclass Mine(Harmonic):\n"
    (file := tmp_path / "mine.py").write_text(f"{code}    {inside}\n", encoding="utf-8")
    return choose(file).settings


@pytest.mark.parametrize(
    ("above", "inside", "said"),
    [
        ('settings = {"delay": 5}', "pass", "inside the class"),
        ("", 'setting = {"delay": 5}', "Mine.setting is never read"),
        ("", 'SETTINGS = {"delay": 5}', "Mine.SETTINGS is never read"),
        ("", 'settings = {"delay", 5}', "must be a dict"),
        ("", 'settings = {"delay": 5},', "must be a dict"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(tmp_path, above, inside, said):
    with pytest.raises(UsageError, match=said):
        chosen(tmp_path, above, inside)


def test_a_class_may_take_its_settings_from_the_file(tmp_path):
    assert chosen(tmp_path, 'SETTINGS = {"delay": 5}', "settings = SETTINGS")["delay"] == 5
    assert "delay" not in chosen(tmp_path, 'settings = {"depth": 2}', "pass")


def test_a_policy_that_overrules_the_user_is_named():
    changes = {"crawl.backoff_on": "overload", "delay": 1}
    (trial,) = plan_trials({"rival": []}, "classroom", 1, 1, None, changes)
    assert overruled(trial, choose("backoff")) == []
    (said,) = overruled(trial, choose("no-backoff"))
    assert "rival" in said and "--set backoff_on" in said
