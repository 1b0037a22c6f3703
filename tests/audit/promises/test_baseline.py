"""Baselines, lost pages and rechecks."""

import gzip
import json

import pytest

from ccbot_py.audit.findings.baseline import Baseline
from ccbot_py.errors import UsageError
from tests.support.cli import ccbot
from tests.support.sites import (
    SHELL,
    SITE,
    build,
    check,
    document,
    essay,
    fates,
    folder,
    found,
    html,
    only,
    pdf,
    robots,
)  # fmt: skip
from tests.support.webs import Reply, redirect

NAMES = [
    "closed",
    "unlinked",
    "shell",
    "cut",
    "deleted",
    "moved",
    "merged",
    "down",
    "trimmed",
    "paid",
    "gated",
]


def lost(result):
    return {path: severity for code, severity, path in found(result) if code == "page-lost"}


def test_each_way_of_losing_a_page(tmp_path):
    pages = {f"/{name}": html(body=essay(name)) for name in NAMES}
    check(pages | {"/": html(*pages)}, tmp_path, save_baseline=(file := tmp_path / "base.json"))
    pages |= {
        "/robots.txt": robots("User-agent: *", "Disallow: /closed", "Disallow: /paid"),
        "/": html("/closed", "/shell", "/cut", "/down", "/trimmed", "/new"),
        "/shell": html(body=SHELL),
        "/cut": html(body=essay("cut", 1)),
        "/deleted": Reply(404),
        "/moved": redirect("/new"),
        "/new": html(body=essay("moved")),
        "/merged": redirect("/stub"),
        "/stub": html(body="Subscribe to read on."),
        "/gated": redirect("/login", 302),
        "/login": html(body="Sign in."),
        "/down": Reply(500),
        "/trimmed": html(body=essay("trimmed", 6)),
    }
    result = check(pages, tmp_path, baseline=file, forbid="/paid")
    errors = dict.fromkeys(
        ["/closed", "/unlinked", "/shell", "/cut", "/down", "/gated", "/merged"], "error"
    )
    assert lost(result) == errors | {"/deleted": "warning"}
    assert (fates(result)["/deleted"], fates(result)["/moved"]) == ("deleted", "redirected")


def test_a_page_under_another_spelling_or_behind_a_stub_is_not_lost(tmp_path):
    files = {f"{name}.html": document(body=essay(name)) for name in "abc"}
    file = tmp_path / "base.json"
    build(tmp_path, files | {"index.html": document(*files)}, save_baseline=file)
    files["b.html"] = document(head='<meta http-equiv="refresh" content="0; url=/a">', body="")
    files["a.html"] = document(body=essay("a") + essay("b"))
    del files["c.html"]
    files |= {"index.html": document("/a"), "robots.txt": "User-agent: *\nDisallow: /c"}
    result = build(tmp_path, files, baseline=file)
    assert lost(result) == {"/c.html": "warning"} and "--fail-on warning" in result.headline


def test_a_page_that_a_new_platform_would_take_for_a_tool_is_still_compared(tmp_path):
    file = tmp_path / "base.json"
    pages = {"/": html("/docs/embed/"), "/docs/embed/": html(body=essay("embedding"))}
    check(pages, tmp_path, save_baseline=file)
    pages = {"/": html("/docs/embed/", head='<meta name="generator" content="WordPress 6.1">')}
    assert lost(check(pages, tmp_path, baseline=file)) == {"/docs/embed/": "error"}


def test_a_baseline_of_another_site_proves_nothing(tmp_path):
    files, file = {"index.html": document()}, tmp_path / "base.json"
    build(tmp_path, files, as_="https://other.example", save_baseline=file)
    assert build(tmp_path, files, baseline=file).verdict == "incomplete"


def test_the_documented_recipe_catches_a_loss(tmp_path):
    docs = {f"docs/{n}.html": document() for n in range(20)} | {"app.html": document(body=SHELL)}
    dist = folder(tmp_path / "dist", docs | {"index.html": document(*docs)})
    command, file = ["check", "dist", "--as", SITE], tmp_path / "base.json"
    ccbot(*command, "--save-baseline", "base.json", cwd=tmp_path)
    text = file.read_text(encoding="utf-8")
    urls = [page["url"] for page in json.loads(text)["pages"]]
    assert urls == sorted(urls) and len(urls) == 21 < text.count("\n") and str(tmp_path) not in text

    file.write_text(text, encoding="utf-16")  # as PowerShell saves it
    assert check(dist, tmp_path / "data", baseline=file, save_baseline=file).passed
    assert file.read_text(encoding="utf-8") == text

    folder(dist, {"robots.txt": "User-agent: *\nDisallow: /docs # <img> @all `x"})
    both = ["--baseline", "base.json", "--save-baseline", "base.json"]
    ccbot(*command, *both, "--markdown", "summary.md", cwd=tmp_path, status=1)
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert "Lost since the baseline: 20 pages" in summary and "`robots-disallow`" in summary
    assert "(20 URLs)" in summary and "| disallowed | 20 |" in summary
    assert file.read_text(encoding="utf-8") == text


def test_no_baseline_is_saved_from_half_a_check_or_over_another_file(tmp_path):
    pages, file = {"/": html("/a"), "/a": html()}, tmp_path / "package.json"
    assert check(pages, tmp_path, save_baseline=file, max_pages=1).exit_status == 3
    assert not file.exists()
    file.write_text("{}", encoding="utf-8")
    with pytest.raises(UsageError, match="exists and is not a baseline"):
        check(pages, tmp_path, save_baseline=file)


def test_a_recheck_keeps_the_shells_that_are_not_mended(tmp_path):
    shells = {f"/s{n}": html(body=SHELL) for n in range(20)}
    pages = {"/": html(*shells)} | shells
    check(pages, tmp_path)
    result = check(pages | dict.fromkeys(list(shells)[:5], html()), tmp_path, recheck=True)
    assert (result.verdict, len(result.fixed), len(found(result))) == ("fail", 5, 15)
    assert (result.fates["archived"], result.fates["empty"]) == (6, 15)


@pytest.mark.parametrize("link", ["/gone", "/old"])
def test_a_link_is_broken_until_its_last_page_is_mended(tmp_path, link):
    linking = {f"/p{n:02}": html(link) for n in range(13)}
    pages = {"/": html(*linking), "/old": redirect("/gone")} | linking
    check(pages, tmp_path)
    result = check(pages | dict.fromkeys(list(linking)[:3], html()), tmp_path, recheck=True)
    assert not result.fixed and len(result.findings[0].linked_from) == 10
    result = check(pages | dict.fromkeys(linking, html()), tmp_path, recheck=True)
    assert [each.url for each in result.fixed] == [f"{SITE}/gone"] and not found(result)


def test_a_recheck_of_half_a_check_does_the_other_half(tmp_path):
    pages = {"/": html("/a", body=SHELL), "/a": html(body=SHELL)}
    check(pages, tmp_path, max_pages=1)
    result = check(pages | {"/": html("/a")}, tmp_path, recheck=True)
    assert found(result) == {("js-shell", "error", "/a")}


def test_a_page_is_lost_if_other_bytes_take_its_place(tmp_path):
    files = {"index.html": document("/a.pdf", "/b.html"), "a.pdf": pdf("Report")}
    file = tmp_path / "baseline.json"
    build(tmp_path, files | {"b.html": document(body=essay("b"))}, save_baseline=file)
    files |= {"a.pdf": "oid sha256:4d7a\nsize 12345", "b.html": gzip.compress(b"<p>Tea")}
    result = build(tmp_path, files, baseline=file)
    assert found(result) == {("page-lost", "error", "/a.pdf"), ("page-lost", "error", "/b.html")}


def test_pages_are_lost_to_one_text_under_their_own_titles_or_to_a_fallback(tmp_path):
    def titled(text):
        return {f"/{n}": html(title=f"Tea {n}", body=f"<p>{text(n)}</p>") for n in range(5)}

    pages = titled(lambda n: essay(f"tea{n}", 4 + n))
    home, file = {"/": html(*pages)}, tmp_path / "baseline.json"
    lost = {("page-lost", "error", path) for path in pages}
    check(home | pages, tmp_path, save_baseline=file)
    notices = titled(lambda n: essay("sorry", 3))
    assert found(check(home | notices, tmp_path, baseline=file), "error") == lost
    fallback = {"*": lambda path: html(body=f"<p>{essay('other', 3)}</p>")}
    assert found(check(home | fallback, tmp_path, baseline=file), "error") == lost

    check(home | notices, tmp_path, save_baseline=file)  # as variants of a product share a text
    assert check(home | titled(lambda n: essay("sorry", 4)), tmp_path, baseline=file).passed


@pytest.mark.parametrize("stand_in", [redirect("/", 302), html(body=f"<p>{essay('sorry', 3)}</p>")])
def test_pages_that_all_give_way_to_one_are_lost(tmp_path, stand_in):
    pages = {f"/{n}": html(body=f"<p>{essay(f'tea{n}', 4 + n)}</p>") for n in range(5)}
    home, file = {"/": html(*pages)}, tmp_path / "baseline.json"
    check(home | pages, tmp_path, save_baseline=file)
    result = check(home | dict.fromkeys(pages, stand_in), tmp_path, baseline=file)
    assert found(result) == {("page-lost", "error", path) for path in pages}


def test_a_mistyped_fate_does_not_drop_a_page_from_the_baseline(tmp_path):
    file = tmp_path / "baseline.json"
    pages = [{"url": f"{SITE}/a", "fate": "Archived"}]
    file.write_text(json.dumps({"findings": [], "pages": pages}), encoding="utf-8")
    with pytest.raises(UsageError, match="'Archived'"):
        Baseline(file)


def baseline_of(tmp_path, *paths):
    pages = [{"url": SITE + path, "fate": "archived"} for path in paths]
    file = tmp_path / "baseline.json"
    file.write_text(json.dumps({"findings": [], "pages": pages}), encoding="utf-8")
    return file


def test_looking_for_lost_pages_obeys_robots_txt_and_stops_at_failures(tmp_path):
    asked = []

    def failing(path):
        if path.startswith("/old"):
            asked.append(path)
            return Reply(503)

    pages = {"/": html(), "/robots.txt": robots("User-agent: *", "Disallow: /old0"), "*": failing}
    check(pages, tmp_path, baseline=baseline_of(tmp_path, *(f"/old{n}" for n in range(9))))
    assert asked == ["/old1", "/old2", "/old3"]


def test_a_page_that_now_leads_to_an_archived_sign_in_page_is_lost(tmp_path):
    pages = {"/": html("/a"), "/a": redirect("/login"), "/login": html()}
    result = check(pages, tmp_path, baseline=baseline_of(tmp_path, "/a"))
    assert ("page-lost", "error", "/a") in found(result)


def test_a_finding_that_has_grown_worse_is_not_known(tmp_path):
    file = tmp_path / "baseline.json"
    check({"/": html("/gone")}, tmp_path, save_baseline=file)
    result = check({"/": html("/gone")}, tmp_path, baseline=file, expect="/gone")
    assert not only(result, "broken-link").known


def test_a_maintenance_page_is_a_loss_though_all_pages_were_equally_long(tmp_path):
    links = [f"/{n}.html" for n in range(6)]
    files = {f"{n}.html": document(body=essay(f"tea{n}", 2)) for n in range(6)}
    files["index.html"] = document(*links, body=essay("home", 2))
    build(tmp_path, files, save_baseline=tmp_path / "baseline.json")
    files |= {f"{n}.html": document(body=essay("repairs", 1)) for n in range(6)}
    assert not build(tmp_path, files, baseline=tmp_path / "baseline.json").passed


@pytest.mark.parametrize("status", [404, 200])
def test_a_page_that_is_gone_while_links_to_it_remain_was_not_deleted_on_purpose(tmp_path, status):
    pages = {f"/{name}": html(body=essay(name)) for name in NAMES}
    pages["*"] = lambda path: html(title="Not found", body="Page not found.", status=status)
    pages["/"] = html(*(f"/{name}" for name in NAMES))
    check(pages, tmp_path, save_baseline=(file := tmp_path / "base.json"))
    del pages["/cut"]
    assert lost(check(pages, tmp_path, baseline=file)) == {"/cut": "error"}


def test_a_page_with_others_below_it_may_lose_its_figures(tmp_path):
    def with_prices(prices):
        rows = "".join(f"<tr><td>Tea<td>£{price}" for price in prices)
        pages = {f"/prices/{name}": html(body=essay(name)) for name in ("terms", "help")}
        body = f"<p>{essay('prices', 3)}</p><table>{rows}</table>"
        return pages | {"/prices/": html(*pages, body=body), "/": html("/prices/")}

    check(with_prices(range(100, 140)), tmp_path, save_baseline=(file := tmp_path / "base.json"))
    assert check(with_prices(range(200, 240)), tmp_path, baseline=file).passed
    assert check(with_prices([0] * 40), tmp_path, baseline=file).verdict == "incomplete"
