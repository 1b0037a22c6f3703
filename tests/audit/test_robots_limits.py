"""A limit on robots.txt is named, and proves no promise."""

import pytest

from ccbot_py.robots import paths
from tests.support.sites import check, found, html, robots

RULES = "User-agent: *", "Disallow: /open/*.pdf"
OPEN = {"/": html("/open/a.html"), "/open/a.html": html(), "/robots.txt": robots(*RULES)}


@pytest.mark.parametrize("limit", ["MAX_RULE_CHARACTERS", "MAX_WILDCARD_WORK"])
def test_what_only_simplified_rules_close_is_neither_kept_out_nor_lost(
    tmp_path, monkeypatch, limit
):
    monkeypatch.setattr(paths, limit, 10)
    promises = {"expect": ["/open/a.html"], "forbid": ["/open/b*"], "forbid_text": ["a hidden cup"]}
    result = check(OPEN, tmp_path, **promises)
    assert [promise.result for promise in result.promises] == ["unknown"] * 3
    assert ("robots-warning", "warning", "/open/a.html") in found(result)
    assert result.verdict == "incomplete"


def test_a_file_that_is_read_in_part_is_a_blind_spot(tmp_path, monkeypatch):
    monkeypatch.setattr("ccbot_py.fetch.sender.ROBOTS_BYTES", 40)
    pages = OPEN | {"/robots.txt": robots(*RULES, "#" * 40, "# a hidden cup")}
    result = check(pages, tmp_path, forbid_text=["a hidden cup"])
    assert ("robots-warning", "warning", "/robots.txt") in found(result)
    [promise] = result.promises
    assert promise.result == "unknown" and "the rest was not read" in promise.because
