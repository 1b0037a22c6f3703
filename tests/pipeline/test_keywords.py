"""A flag whose setting has another name is a keyword too."""

import pytest

import ccbot_py
from tests.support.sites import SITE, document, folder


@pytest.mark.parametrize(("host", "successes"), [("plain", 1), ("netlify", 2)])
def test_host(tmp_path, host, successes):
    site = folder(tmp_path / "dist", {"index.html": document("/about"), "about.html": document()})
    result = ccbot_py.crawl(site, as_=SITE, dir=tmp_path / "data", host=host)
    assert result.status["success"] == successes
    checked = ccbot_py.check(site, as_=SITE, dir=tmp_path / "data", host=host)
    assert sum(page.status == "success" for page in checked.pages) == successes
