"""A simulation clears its directory, but not of a teacher's work."""

import pytest

from ccbot_py import UsageError
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.funnel.stats import write_files
from ccbot_py.simulation.folder import adding_to, cleared


@pytest.fixture
def stats(tmp_path):
    with cleared(tmp_path, grading=True):
        write_files(tmp_path / "stats", dict.fromkeys(["grades.csv", "grades.html", "a.csv"], "1"))
    return tmp_path / "stats"


def test_grades_outlast_other_simulations(tmp_path, stats):
    (stats / "grades.csv").write_text("late")
    for _ in range(2):
        with cleared(tmp_path):
            Directory(tmp_path).create()
    left = {path.name: path.read_text() for path in stats.iterdir()}
    assert left == {"grades.csv": "late", "grades.html": "1"}
    with pytest.raises(UsageError, match=r"grades\.csv.*edited"), cleared(tmp_path, grading=True):
        pass
    (stats / "grades.csv").unlink()
    with cleared(tmp_path, grading=True):
        assert not stats.exists()


def test_an_edited_file_is_not_removed(tmp_path, stats):
    with adding_to(tmp_path):
        (stats / "grades.csv").write_text("as another of our commands writes it")
    (stats / "a.csv").write_text("mine")
    with adding_to(tmp_path):
        pass
    with pytest.raises(UsageError, match=r"stats/a\.csv.*edited"), cleared(tmp_path):
        pass
    (stats / "a.csv").unlink()
    with cleared(tmp_path, grading=True):
        assert not stats.exists()


def test_a_receipt_of_names_alone_is_still_read(tmp_path, stats):
    (tmp_path / ".ccbot-simulation").write_text("stats/a.csv\nstats/grades.csv\n")
    with cleared(tmp_path):
        assert sorted(path.name for path in stats.iterdir()) == ["grades.csv", "grades.html"]
