"""A link that is too long to request is accounted for."""

from ccbot_py.cli.summary import summary_lines
from tests.support.sites import SITE, check, html, site

LONG = "/" + "a" * 5000
PAGES = {"/": html(LONG, "/b"), "/b": html(f"https://other.example{LONG}", f"data:,{LONG}")}


def test_a_crawl_counts_its_page_and_never_requests_it(tmp_path):
    for hour in "01":
        result = site(PAGES).crawl(tmp_path, SITE, now=f"2026-09-08T0{hour}:00", revisit=True)
        assert (result.fetch_total, result.limits) == (2, {"url_length": 1})
    assert any("4,096 characters" in line for line in summary_lines(result))


def test_a_check_lists_it_as_filtered(tmp_path):
    result = check(PAGES, tmp_path)
    [row] = [page for page in result.pages if page.url.startswith(f"{SITE}/aaa")]
    assert (row.fate, row.reason, result.verdict) == ("filtered", "too-long", "pass")
