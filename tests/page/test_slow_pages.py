import json
import subprocess
import sys
from pathlib import Path

import pytest

from ccbot_py.page import guard, links, parse
from ccbot_py.page.tree import build_tree
from tests.support import needs
from tests.support.captures import exchange
from tests.support.slow_pages import PAGES


@pytest.fixture(scope="module")
def under_caps():
    """Gives the lines that a page's process has printed, errors too, and last its exit status."""
    pytest.importorskip("resource")
    command, root = [sys.executable, "-m", "tests.support.slow_pages"], Path(__file__).parents[2]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=root, encoding="utf-8", **pipes) as server:

        def archive(name):
            print(name, file=server.stdin, flush=True)
            for line in server.stdout:
                yield line
                if line.startswith("status "):
                    return

        yield archive


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.slow
def test_a_page_built_to_be_slow_is_archived_under_caps(under_caps, name):
    first, *rest = under_caps(name)
    assert rest == ["\n", "status 0\n"], first
    result = json.loads(first)
    assert result["archived"]
    assert result["links"][0] == "https://example.org/first"
    if name.startswith(("nested", "reopened", "attribute")):
        assert result["links"][-1] == "https://example.org/last"


def test_large_real_pages_are_left_alone():
    for name in ("contents.html", "genindex-all.html", "library/stdtypes.html"):
        html = (needs.folder(needs.PYTHON_DOC) / name).read_text(encoding="utf-8")
        assert guard.tamed(html) is html


def test_flattening_keeps_the_words_and_the_links():
    response = exchange((needs.folder(needs.PYTHON_DOC) / "library/json.html").read_bytes())
    whole, flat = build_tree(response).root, build_tree(response, guard.Caution.FLATTEN).root
    hrefs = [[node.attr("href") for node in root.select("[href]")] for root in (whole, flat)]
    assert len(hrefs[0]) > 10 and hrefs[0] == hrefs[1]
    assert flat.select("div") == []
    assert "".join(flat.text.split()) == "".join(whole.text.split())


def test_links_past_a_fixed_limit_are_said_to_be_cut(monkeypatch):
    response = exchange("".join(f'<a href="/{n}">x</a>' for n in range(9)))
    assert not parse.parse_page(response, False, 100).links_cut
    monkeypatch.setattr(links, "MAX_LINKING_ELEMENTS", 5)
    page = parse.parse_page(response, False, 100)
    assert page.links_cut and len(page.links) == 5
