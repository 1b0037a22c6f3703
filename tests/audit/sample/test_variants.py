"""--suggest-robots closes a query variant only if nothing is lost with it."""

import pytest

from ccbot_py.audit.check import sampling
from tests.support.sites import SITE, check, essay, html


def closed_by_suggestion(pages, home):
    check(pages, home, suggest_robots=home / "suggested.txt")
    after = check(pages, home, robots=home / "suggested.txt")
    return {page.url.removeprefix(SITE) for page in after.pages if page.fate == "disallowed"}


def link(url, label, rel=""):
    return f'<li><a href="{url}" rel="{rel}">{label}</a>'


@pytest.mark.parametrize(
    ("target", "rel"),
    [("https://{}.example/", ""), ("https://{}.example/", "nofollow"), ("/{}.zip", "")],
)
def test_variants_that_alone_link_to_other_sites_or_files_stay_open(tmp_path, target, rel):
    pages = {"/links": html(title="Links", body=f"<p>{essay('links')}</p>")}
    for topic in "green", "black", "white":
        names = [f"{topic}{n}" for n in range(8)]
        items = [link(target.format(name), f"The {name} tea club", rel) for name in names]
        for query, shown in ("", items), ("&sort=down", items[::-1]):
            path = f"/links?topic={topic}{query}"
            share = link(f"https://social.example/share?url={SITE}{path}", "Share")
            pages[path] = html(title="Links", body=f"<ul>{''.join(shown)}{share}</ul>")
    pages["/"] = html(*pages, body=essay("home"))
    assert closed_by_suggestion(pages, tmp_path) == {path for path in pages if "sort=" in path}


def test_a_parameter_stays_open_if_one_of_its_values_was_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "NEW_VALUES", 5)
    copy = html(title="Shop", body=f"<p>{essay('shop')}</p>")
    pages = {"/shop": copy} | {f"/shop?view={n}": copy for n in range(40)}
    pages["/shop?view=39"] = html(title="Rarities", body=f"<p>{essay('rarity')}</p>")
    pages["/"] = html(*pages, body=essay("home"))
    assert closed_by_suggestion(pages, tmp_path) == set()
