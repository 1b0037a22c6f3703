"""The guides' commands print what the guides show, and the docs make a site that passes `check`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ccbot_py
from tests.support.cli import ccbot

ROOT = Path(__file__).parents[1]
GUIDES = sorted(path.name for path in (ROOT / "docs/guides").glob("*.md"))
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.M | re.S)


def run(program, *arguments, cwd):
    if program == "ccbot":
        return ccbot(*arguments, cwd=cwd, status=None)
    assert program == "scrapy"
    command = [sys.executable, "-m", program, *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


def shows(shown, printed):
    """`...` stands for any text."""
    pieces = [re.escape(piece.strip("\n")) for piece in shown.split("...")]
    return re.search(".*".join(pieces), printed, re.S) is not None


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_can_be_followed(tmp_path, guide):
    home = shutil.copytree(ROOT / "examples/tea-shop", tmp_path / "shop")
    blocks = BLOCK.findall((ROOT / "docs/guides" / guide).read_text(encoding="utf-8"))
    assert any(kind == "console" for kind, _, _ in blocks)
    for kind, file, text in blocks:
        if file:
            (home / file).write_text(text, encoding="utf-8")
        for step in re.split(r"^\$ ", text, flags=re.M)[1:] if kind == "console" else ():
            command, _, shown = step.partition("\n")
            done = run(*shlex.split(command), cwd=home)
            assert shows(shown, done.stdout), f"{command}\n{done.stdout}{done.stderr}"
            assert done.returncode == bool(re.search("^(FAIL|failed)", shown, re.M)), done.stderr


def test_the_guide_to_ci_shows_the_workflow_that_is_tested():
    workflow = (ROOT / "examples/github.yml").read_text(encoding="utf-8")
    assert workflow in (ROOT / "docs/guides/ci.md").read_text(encoding="utf-8")


def test_the_docs_build_strictly_and_pass_our_own_check(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path / "site"]
    subprocess.run(build, cwd=ROOT, check=True, env=os.environ | {"NO_MKDOCS_2_WARNING": "1"})
    options = {"as_": "https://docs.example", "expect": "/*", "fail_on": "warning"}
    result = ccbot_py.check(tmp_path / "site", dir=tmp_path / "data", **options)
    assert result.passed, result.summary()
