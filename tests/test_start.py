"""A command starts without the slow imports that it has no use for."""

import subprocess
import sys

import pytest
from typer.main import get_command

from ccbot_py.cli import plain
from ccbot_py.cli.main import app
from tests.support.sites import document, folder

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from ccbot_py.cli.main import main
main()
"""


def test_a_check_of_a_folder_leaves_out_what_it_does_not_need(tmp_path):
    folder(tmp_path / "site", {"index.html": document("https://www.elsewhere.test/")})
    line = ["check", "site", "--as", "https://site.test", "-d", "out", "--expect", "/"]
    ran = subprocess.run(
        [sys.executable, "-c", LIST_MODULES, *line], cwd=tmp_path, capture_output=True, text=True
    )
    assert (tmp_path / "out" / "report.html").exists(), ran.stderr
    modules = set(ran.stdout.splitlines()[-1].split())
    assert "duckdb" in modules
    assert not {"pydantic", "tldextract"} & modules


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "check a b -d out --as https://site.test --expect /a --expect /b --json",
        "crawl a --map x=y --max-pages 3",
        "explain /a",
        "simulate --seed 3",
        "logs one two",
    ],
)
def test_parameters_have_the_values_that_typer_would_give_them(line, monkeypatch):
    name, *arguments = line.split()

    def values():
        return get_command(app).commands[name].make_context(name, list(arguments)).params

    ours = values()
    monkeypatch.setattr(plain, "skip_validation", lambda command, context: None)
    assert ours == values()
