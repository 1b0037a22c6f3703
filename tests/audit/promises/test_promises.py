"""Only a fact keeps a promise, and every promise is stated."""

import json
import re

import pytest

from ccbot_py.errors import UsageError
from tests.support.cli import ccbot, ccbot_json
from tests.support.sites import (
    SHELL,
    SITE,
    build,
    check,
    document,
    essay,
    folder,
    found,
    html,
    only,
    pdf,
    robots,
    site,
    sitemap,
)
from tests.support.webs import Reply, redirect

LESSON = f"<p>{essay('steeping', 20)}</p>"
MEMBERS = {"index.html": document("/members/"), "members/index.html": document(body=LESSON)}
CLOSED = {"robots.txt": "User-agent: *\nDisallow: /members/"}


def stated(result):
    return [(each.kind, each.result) for each in result.promises]


def data(value):
    return Reply(200, json.dumps(value), {"Content-Type": "application/json"})


def test_each_promise_is_stated_with_its_fact(tmp_path):
    dist = folder(tmp_path / "dist", MEMBERS | CLOSED)
    command = "check", dist, "--as", SITE, "--expect", "/*", "--forbid", "/members/*"
    command += "--forbid-text", "steeping7 is worth a cup"
    printed = ccbot(*command, "--save-baseline", "base.json", cwd=tmp_path).stdout
    assert "Kept out: /members/* (robots.txt, line 2)" in printed
    promises = ccbot_json(*command, "--baseline", "base.json", cwd=tmp_path)["promises"]
    assert [(each["kind"], each["pattern"], each["result"]) for each in promises] == [
        ("expect", "/*", "kept"),
        ("forbid", "/members/*", "kept"),
        ("forbid-text", "steeping7 is worth a cup", "kept"),
        ("baseline", "base.json", "kept"),
    ]
    assert all(each.keys() == {"kind", "pattern", "result", "because"} for each in promises)


def test_on_a_server_a_promise_says_what_was_searched(tmp_path):
    pages = {"/": html("/a"), "/a": html(), "/robots.txt": robots(CLOSED["robots.txt"])}
    result = check(pages, tmp_path, forbid="/members/*", forbid_text="no such words")
    forbid, text = (each.because for each in result.promises)
    assert "2 open URLs" in forbid and "cannot be listed" in text


@pytest.mark.parametrize("host", ["www", "register", "login", "consent"])
def test_a_hosts_name_excuses_no_shell_and_guards_nothing(tmp_path, host):
    name = f"https://{host}.example.org"
    shells = {"index.html": document("/a.html", body=SHELL), "a.html": document(body=SHELL)}
    assert found(build(tmp_path, shells, as_=name)) == {
        ("js-shell", "error", path) for path in ("/", "/a.html")
    }
    adds_a_slash = {"/": html(), "*": lambda path: path[-1] != "/" and redirect(path + "/")}
    result = check(site(adds_a_slash, name), tmp_path, as_=name, forbid="/members/*")
    assert result.verdict == "incomplete"


@pytest.mark.parametrize("home", [document("/members/a.html"), document()])
def test_a_lesson_on_errors_is_no_error_page(tmp_path, home):
    lesson = document(title="404 Not Found", body=f"<h1>404 Not Found</h1>{LESSON}")
    result = build(tmp_path, {"index.html": home, "members/a.html": lesson}, forbid="/members/*")
    assert (result.verdict, stated(result)) == ("fail", [("forbid", "broken")])


@pytest.mark.parametrize(
    "typed",
    [
        *("/members", "members", "/member/*", "/memebers/*", "/mebmres/*", "/members/:id/"),
        *("dist/members/*", "C:/Program Files/Git/members/*", "\\members\\*", "/{members,b}/*"),
    ],
)
def test_a_pattern_that_just_misses_an_open_page_names_it(tmp_path, typed):
    result = build(tmp_path, MEMBERS, forbid=typed)
    assert not result.passed and stated(result) != [("forbid", "kept")]
    assert "/members/" in result.promises[0].because.removeprefix(typed)


def test_a_pattern_that_is_like_nothing_holds_and_says_so(tmp_path):
    result = build(tmp_path, MEMBERS, forbid="/drafts/*")
    assert result.passed and result.promises[0].because == "it matches nothing"


def test_a_mistyped_phrase_proves_nothing(tmp_path):
    result = build(tmp_path, MEMBERS, forbid_text="steeping7 is wroth a cup")
    assert (result.verdict, only(result, "unproven").url) == ("incomplete", f"{SITE}/members/")


@pytest.mark.parametrize(
    ("answer", "others", "verdict"),
    [
        (redirect("/open"), None, "fail"),
        (redirect("/open", 302), redirect("/open", 302), "pass"),
        (redirect("/sign-up", 302), None, "pass"),
        (redirect("/enter", 302), None, "pass"),
        (redirect("https://cdn.example/a"), None, "incomplete"),
        (redirect("https://login.example.org/?next=/members/a", 302), None, "pass"),
        (Reply(302, document(body=LESSON), {"Location": "/enter"}), None, "incomplete"),
        (Reply(403), None, "pass"),
        (
            Reply(403, "<title>Just a moment...</title>", {"cf-mitigated": "challenge"}),
            None,
            "incomplete",
        ),
        (Reply(429), None, "incomplete"),
        (Reply(418), None, "incomplete"),
    ],
    ids=range(11),
)
def test_a_forbidden_url_is_judged_at_its_end(tmp_path, answer, others, verdict):
    form = '<form><label>Wort <input type="password"></label><button>Los</button></form>'
    pages = {"/": html("/members/a"), "/members/a": answer, "/open": html(body=LESSON)}
    pages |= {"/sign-up": html(), "/enter": html(body=form)}
    pages["*"] = lambda path: "/members/" in path and others
    result = check(pages, tmp_path, forbid="/members/*", ignore="blocked")
    assert result.verdict == verdict, result.summary()


def test_a_host_that_refuses_every_missing_file_guards_nothing(tmp_path):
    pages = {"/": html(), "/robots.txt": robots(), "/members/a": html(), "*": lambda _: Reply(403)}
    assert check(pages, tmp_path, forbid="/members/*").verdict == "incomplete"


@pytest.mark.parametrize("flag", ["save_baseline", "json"])
def test_a_baseline_remembers_what_was_kept_out(tmp_path, flag):
    dist, file = folder(tmp_path / "dist", MEMBERS | CLOSED), tmp_path / "base.json"
    command = "check", dist, "--as", SITE, "--forbid", "/members/*"
    if flag == "json":
        file.write_text(ccbot(*command, "--json", cwd=tmp_path).stdout, encoding="utf-8")
    else:
        ccbot(*command, "--save-baseline", file, cwd=tmp_path)
    result = build(tmp_path, MEMBERS, baseline=file)
    assert (result.verdict, stated(result)) == (
        "fail",
        [("forbid", "broken"), ("baseline", "kept")],
    )


def test_a_baseline_keeps_the_urls_that_a_server_no_longer_names(tmp_path):
    pages = {"/": html("/members/a"), "/members/a": Reply(403)}
    check(pages, tmp_path, forbid="/members/*", save_baseline=(file := tmp_path / "base.json"))
    result = check({"/": html(), "/members/a": html()}, tmp_path, baseline=file)
    assert found(result) == {("forbidden-archived", "error", "/members/a")}


@pytest.mark.parametrize("promise", [{"forbid": "/members/*"}, {"forbid_text": "steeping7"}])
def test_a_baseline_never_excuses_a_leak(tmp_path, promise):
    build(tmp_path, MEMBERS, save_baseline=(file := tmp_path / "base.json"), **promise)
    known = json.loads(file.read_bytes())
    known["findings"].append({"code": "forbidden-archived", "url": f"{SITE}/members/"})
    file.write_text(json.dumps(known), encoding="utf-8")
    assert build(tmp_path, MEMBERS, baseline=file).verdict == "fail"


@pytest.mark.parametrize(
    ("limit", "named"),
    [({"sitemap_max_urls": 20}, "sitemap_max_urls"), ({"max_pages": 10}, "--max-pages")],
)
def test_a_sitemap_that_a_limit_left_unread_leaves_the_check_incomplete(tmp_path, limit, named):
    maps = {f"/{name}.xml": sitemap(*(f"/{name}{n}" for n in range(10))) for name in "abc"}
    pages = maps | {
        "/robots.txt": robots(*(f"Sitemap: {SITE}{path}" for path in maps)),
        "/": html(),
    }
    pages["*"] = lambda path: re.fullmatch(r"/[ab]\d", path) and html()
    result = check(pages, tmp_path, expect="/*", **limit)
    assert (result.verdict, stated(result)) == ("incomplete", [("expect", "unknown")])
    assert named in result.notes[0]


def test_the_urls_that_json_and_xml_name_are_searched(tmp_path):
    pages = {
        "/robots.txt": robots(CLOSED["robots.txt"], f"Sitemap: {SITE}/news.xml"),
        "/": html("/api/"),
        "/api/": data({"lessons": f"{SITE}/api/lessons", "leave": "/api/logout"}),
        "/api/lessons": data([{"self": "/api/lessons/7"}]),
        "/api/lessons/7": data({"link": "/members/7", "content": LESSON}),
        "/news.xml": Reply(
            200, f"<rss><item><link>{SITE}/</link><title>a hidden word</title></item></rss>"
        ),
    }
    phrases = ["steeping7 is worth a cup", "a hidden word"]
    result = check(web := site(pages), tmp_path, forbid_text=phrases)
    assert found(result) == {
        ("forbidden-archived", "error", path) for path in ("/api/lessons/7", "/news.xml")
    }
    assert not web.urls("logout")
    assert check(pages, tmp_path, forbid="/members/*").verdict == "incomplete"
    result = check(pages, tmp_path, forbid_text=phrases[0], extra_requests=5)
    assert result.verdict == "incomplete" and "extra_requests" in result.promises[0].because


def test_a_variant_behind_nofollow_is_searched(tmp_path):
    pages = {
        "/": html('<a rel="nofollow" href="/a?print=1">x</a>'),
        "/a?print=1": html(body=LESSON),
    }
    assert check(pages, tmp_path, forbid_text="steeping7").verdict == "fail"


def test_a_forbidden_file_is_found_under_another_name_and_spelling(tmp_path):
    files = {"index.html": document("/plan"), "plan.html": document(body="Soon.")}
    files["robots.txt"] = "User-agent: *\nDisallow: /plan.html\nDisallow: /members/"
    assert found(build(tmp_path, files, forbid="/plan.html")) == {
        ("forbidden-archived", "error", "/plan")
    }
    files |= dict.fromkeys(["members/list.csv", "export.csv"], "name,tea\n" * 40)
    result = build(tmp_path, files, forbid="/members/*")
    assert found(result) == {("forbidden-archived", "error", "/export.csv")}


@pytest.mark.parametrize(
    "rules",
    [
        "",
        "User-agent: *\nDisallow: /cart\nCrawl-delay: 2",
        "User-agent: CCBot\nDisallow: /cart\n\nUser-agent: *\nDisallow: /",
    ],
)
@pytest.mark.parametrize("pattern", ["/members/*", "/members/", "*s/"])
def test_the_lines_to_paste_keep_the_promise_and_open_nothing(tmp_path, rules, pattern):
    files = MEMBERS | {"robots.txt": rules, "cart.html": document()}
    _, *lines = only(build(tmp_path, files, forbid=pattern), "forbidden-archived").fix.split("\n")
    assert lines[0] == "User-agent: CCBot"
    files["robots.txt"] += "\n\n" + "\n".join(lines)
    result = build(tmp_path, files, forbid=[pattern, *(["/cart*"] if rules else [])])
    assert result.passed, result.summary()


def test_variants_with_their_own_text_and_canonical_url_are_not_sampled(tmp_path):
    def article(path):
        return html(body=essay(path, 3), head=f'<link rel="canonical" href="{SITE}{path}">')

    paths = [f"/wiki.php?id=tea{n}" for n in range(40)]
    pages = {"/": html(*paths)} | {path: article(path) for path in paths}
    result = check(web := site(pages), tmp_path, save_baseline=(file := tmp_path / "base.json"))
    assert result.fates["archived"] == 41 and len(web.urls("id=")) == 40 and not found(result)
    assert len(list((tmp_path / "checks").iterdir())) == 1
    result = check(dict(list(pages.items())[:31]), tmp_path, baseline=file, fail_on="warning")
    assert (result.verdict, len(result.lost)) == ("fail", 10)
    assert check(pages, tmp_path, max_pages=30).funnel.fetch_total == 30


@pytest.mark.parametrize("instead", [redirect("/en/tea", 302), None, "unlabelled"])
def test_a_page_must_stay_in_its_language(tmp_path, instead):
    def page(language, text):
        body = document(body=f"<p>{text}</p>").replace("<html>", f'<html lang="{language}">')
        return Reply(200, body, {"Content-Type": "text/html; charset=utf-8"})

    japanese = page("ja", "お茶は静かに淹れるのがいちばんおいしいと言われています。" * 5)
    pages = {"/": html("/en/tea", "/ja/tea"), "/en/tea": page("en", essay("tea", 6))}
    check(pages | {"/ja/tea": japanese}, tmp_path, save_baseline=(file := tmp_path / "base.json"))
    if not isinstance(instead, Reply):
        instead = page("ja" if instead else "en", essay("tea", 6))
    result = check(pages | {"/ja/tea": instead}, tmp_path, baseline=file, expect="/ja/*")
    assert result.verdict == "fail" and "language" in only(result, "page-lost").message


def test_a_chapter_is_a_page_whatever_its_name(tmp_path):
    chapters = [f"/docs/{name}/" for name in ("search", "auth", "offline")]
    pages = {"/": html("/docs/a", *chapters), "/docs/a": html()}
    result = check(pages | dict.fromkeys(chapters, html(body=SHELL)), tmp_path, expect="/docs/*")
    assert {path for code, _, path in found(result) if code == "expected-missing"} == set(chapters)


def test_an_expected_page_is_not_the_home_page_or_the_other_pdf(tmp_path):
    pages = {"/": html("/pricing"), "/pricing": redirect("/")}
    assert check(pages, tmp_path, expect="/pricing").verdict == "fail"
    files = {"index.html": document("/a.pdf"), "a.pdf": pdf(essay(1)), "b.pdf": pdf(essay(2))}
    assert found(build(tmp_path, files, expect="*.pdf")) == {
        ("expected-missing", "error", "/b.pdf")
    }


def test_an_expected_page_that_is_misspelled_is_named_in_spite_of_a_sample(tmp_path):
    variants = [f"/p?id={n}" for n in range(30)]
    pages = {
        "/": html("/wiki/Tides_&amp;_Winds", *variants),
        "*": lambda path: "/no-" not in path and html(),
    }
    pages["/robots.txt"] = robots()
    result = check(pages, tmp_path, expect="/wiki/Tides & Winds")
    assert result.verdict == "fail"
    assert only(result, "expected-missing").evidence == "did you mean /wiki/Tides_&_Winds?"


def test_against_a_baseline_the_cause_leads_and_the_total_stands(tmp_path):
    pages = {"/": html("/a", "/b"), "/a": html(), "/b": html()}
    check(pages, tmp_path, save_baseline=(file := tmp_path / "base.json"))
    closed = pages | {"/robots.txt": robots("User-agent: *", "Disallow: /")}
    result = check(closed, tmp_path, baseline=file)
    assert {each.code for each in result.findings if not each.cause} <= {
        "robots-disallow",
        "other-crawlers",
    }
    assert result.summary().startswith("Lost since the baseline: 3 pages.")
    assert check(pages, tmp_path, baseline=file, max_pages=1).uncompared == 2
    assert (
        len(check(pages | {"/a": Reply(404)}, tmp_path, baseline=file, ignore="page-lost").lost)
        == 1
    )


@pytest.mark.parametrize("mistake", [{"forbid": " "}, {"baseline": "no-such.json"}, {"delay": "x"}])
def test_a_check_that_ends_in_an_error_leaves_no_report_as_if_it_were_its_own(tmp_path, mistake):
    files = {kind: tmp_path / f"out.{kind}" for kind in ("junit", "csv", "markdown")}
    build(tmp_path, MEMBERS, **files)
    with pytest.raises(UsageError):
        build(tmp_path, MEMBERS, **files, **mistake)
    assert not any(path.exists() for path in files.values())
    assert [path.name for path in tmp_path.glob("data/*.html")] == [
        "report-of-an-earlier-check.html"
    ]
    build(tmp_path, MEMBERS)
    assert [path.name for path in tmp_path.glob("data/*.html")] == ["report.html"]


def test_an_ignore_that_matches_nothing_is_named(tmp_path):
    assert "--ignore trap matches no finding." in build(tmp_path, MEMBERS, ignore="trap").notes


def text(body, media_type="text/plain", **headers):
    return Reply(200, body, {"Content-Type": media_type, **headers})


SIGN_IN = {"/login": html(body='<form><input type="password"></form>')}
BARRED = {"/robots.txt": robots(CLOSED["robots.txt"])}


@pytest.mark.parametrize(
    "pages",
    [
        {"/": html("/members/"), "/members/": Reply(403)},
        BARRED | {"/": html("/members/a", "/Members/a"), "/Members/a": html()},
        BARRED | {"/": html("/members/", "/members"), "/members": html()},
        SIGN_IN
        | {"/": html("/members/a")}
        | {"/members/a": html(status=302, headers={"Location": "/login"}, body=essay("a", 4))},
        SIGN_IN
        | {"/": html("/members/a")}
        | {"/members/a": Reply(302, json.dumps([essay("a")]), {"Location": "/login"})},
    ],
    ids=["unlistable folder", "case", "slash", "page after a redirect", "data after a redirect"],
)
def test_a_server_that_only_seems_closed(tmp_path, pages):
    assert stated(check(pages, tmp_path, forbid="/members/*")) == [("forbid", "unknown")]


def test_excusing_a_public_page_that_resembles_a_pattern_excuses_nothing_else(tmp_path):
    pages = {"/": html("/members"), "/members": html()}
    options = {"forbid": "/members/*", "ignore": "unproven:/members"}
    assert check(pages | BARRED, tmp_path, **options).passed
    assert check(pages, tmp_path, **options).verdict == "incomplete"


def test_a_privacy_policy_is_not_what_private_was_meant_for(tmp_path):
    pages = {"/": html("/privacy/"), "/privacy/": html()}
    pages["/robots.txt"] = robots("User-agent: *", "Disallow: /private/")
    assert check(pages, tmp_path, forbid="/private/*").passed


def test_a_copy_of_a_table_is_a_copy(tmp_path):
    rows = "".join(f"<tr><td>Clerk {n}</td><td>{731 * n} euros</td></tr>" for n in range(40))
    files = {"members/pay.html": document(body=f"<table>{rows}</table>"), "index.html": document()}
    files["print.html"] = document(title="To print", body=f"<table>{rows}</table>")
    result = build(tmp_path, files | CLOSED, forbid="/members/*")
    assert ("forbidden-archived", "error", "/print.html") in found(result)


@pytest.mark.parametrize(
    "pages",
    [
        {"/": html("/llms.txt"), "/llms.txt": text(f"- [Lesson]({SITE}/lesson)")},
        {"/": html('<div hx-get="lesson"></div>')},
        {"/": html("<script>fetch(`/lesson`)</script>")},
        {"/": html('<object data="lesson"></object>')},
        {"/": html(headers={"Link": '</lesson>; rel="alternate"'})},
        {"/": html('<div data-index="./lesson"></div>')},
    ],
    ids=["Markdown", "htmx", "script", "object", "header", "relative"],
)
def test_a_phrase_is_sought_at_every_url_that_a_server_names(tmp_path, pages):
    result = check(
        pages | {"/lesson": text("Add smoked paprika.")}, tmp_path, forbid_text="paprika"
    )
    assert found(result, "error") == {("forbidden-archived", "error", "/lesson")}


def test_a_teaser_in_a_feed_is_settled_by_a_phrase(tmp_path):
    item = f"<link>{SITE}/members/a</link><content:encoded>For members only.</content:encoded>"
    pages = BARRED | {"/": html("/feed"), "/feed": text(f"<rss><item>{item}</item>", "text/xml")}
    assert check(pages, tmp_path, forbid="/members/*").verdict == "incomplete"
    assert check(pages, tmp_path, forbid="/members/*", forbid_text="smoked paprika").passed


def test_a_recheck_recalls_nothing_that_a_promise_rests_on(tmp_path):
    pages = {f"/p{n}": html() for n in range(120)}
    pages["/"] = html(*pages)
    check(pages, tmp_path, forbid_text="smoked paprika")
    leaks = {f"/p{n}": html(body="Add smoked paprika.") for n in range(120)}
    assert len(found(check(pages | leaks, tmp_path, recheck=True), "error")) == 120


@pytest.mark.parametrize(
    "path", ["docs/api/v1/users/v1/roles/v1/list.html", "docs/fault.html"], ids=["trap", "fragment"]
)
def test_a_file_that_is_no_archived_page_does_not_meet_expect(tmp_path, path):
    files = {"index.html": document("/docs/a.html", "/" + path), "docs/a.html": document()}
    files[path] = "<b>Fatal error</b>: no connection to the database"
    assert not build(tmp_path, files, expect="/docs/*").passed


def test_a_promise_that_is_all_excused_is_not_called_kept(tmp_path):
    files = {"index.html": document("/a.html"), "a.html": document(body=SHELL)}
    result = build(tmp_path, files, expect="/a.html", ignore="/a.html")
    assert (result.verdict, stated(result)) == ("pass", [("expect", "broken")])


def test_a_baseline_holds_plain_texts_too(tmp_path):
    files, file = {"index.html": document("/1.txt"), "1.txt": essay("tea")}, tmp_path / "base.json"
    build(tmp_path, files, save_baseline=file)
    assert build(tmp_path, files, baseline=file).passed
    files["robots.txt"] = "User-agent: *\nDisallow: /1"
    assert build(tmp_path, files, baseline=file).verdict == "fail"


def guarded(target):
    return lambda path: redirect(target(path), 307) if path.startswith("/members/") else None


@pytest.mark.parametrize(
    "pages",
    [
        {
            "*": guarded(lambda path: "/view?page=" + path[1:]),
            "/view?page=members/a": html(body=LESSON),
        },
        {
            "/members/a": Reply(
                307, f"<script>push('{essay('a', 40)}')</script>", {"Location": "/login"}
            )
        },
        {"/": html('<object data="/members/b"></object>'), "/members/b": html()},
    ],
    ids=["front controller", "data in a script", "embedded"],
)
def test_a_server_that_sends_visitors_on_and_still_gives_the_text(tmp_path, pages):
    closed = SIGN_IN | {"/": html("/members/a"), "*": guarded(lambda path: "/login")}
    assert check(closed, tmp_path, forbid="/members/*").passed
    assert not check(closed | pages, tmp_path, forbid="/members/*").passed


def test_text_that_a_forbidden_page_keeps_in_data_is_sought_too(tmp_path):
    data = json.dumps({"html": LESSON})
    files = {
        "members/a.html": document(body=f"{SHELL}<script type=application/json>{data}</script>")
    }
    files |= {"index.html": document(), "data/a.json": data}
    result = build(tmp_path, files | CLOSED, forbid="/members/*")
    assert ("forbidden-archived", "error", "/data/a.json") in found(result)


def test_a_flag_adds_its_promise_to_those_of_a_settings_file(tmp_path):
    (file := tmp_path / "site.toml").write_text('forbid = ["/members/*"]', encoding="utf-8")
    result = build(tmp_path, MEMBERS, settings=file, forbid="/drafts/*")
    assert stated(result) == [("forbid", "broken"), ("forbid", "kept")]


def test_a_sitemap_that_fails_may_list_expected_pages(tmp_path):
    pages = {"/": html(), "/robots.txt": robots(f"Sitemap: {SITE}/map"), "/map": Reply(500)}
    assert stated(check(pages, tmp_path, expect="/*")) == [("expect", "unknown")]


def test_source_code_is_not_the_page_that_was_expected(tmp_path):
    pages = {"/": html("/a/"), "/a/": text("<?php echo 1;", "application/x-httpd-php")}
    assert stated(check(pages, tmp_path, expect="/a/")) == [("expect", "unknown")]


def test_an_article_about_404_is_a_page(tmp_path):
    article = html(title="404 Not Found", body=f"<h1>404 Not Found</h1>{LESSON}")
    assert check({"/": html("/a"), "/a": article}, tmp_path, expect="/a").passed


def test_two_stars_in_a_pattern_do_not_hide_a_file_at_the_top(tmp_path):
    files = {"index.html": document(), "a.txt": "Pay", "old/b.txt": "Old pay"}
    files["robots.txt"] = "User-agent: *\nDisallow: /old/"
    assert not build(tmp_path, files, forbid="/**/*.txt").passed


def test_an_address_that_cloudflare_hides_is_found(tmp_path):
    hidden = bytes([7, *(letter ^ 7 for letter in b"pay@tea.example")]).hex()
    files = {"index.html": document(f'<span data-cfemail="{hidden}"></span>')}
    assert build(tmp_path, files, forbid_text="pay@tea.example").verdict == "fail"


def test_saving_a_baseline_again_keeps_its_promises(tmp_path):
    file = tmp_path / "base.json"
    build(tmp_path, MEMBERS | CLOSED, forbid="/members/*", save_baseline=file)
    build(tmp_path, MEMBERS | CLOSED, save_baseline=file)
    assert ("forbid", "broken") in stated(build(tmp_path, MEMBERS, baseline=file))


def test_a_promise_that_a_shell_has_spoilt_is_refused(tmp_path):
    assert "--baseline is empty" in ccbot("check", "--baseline", "", status=2, cwd=tmp_path).stderr
    with pytest.raises(UsageError, match="several lines"):
        build(tmp_path, MEMBERS, forbid_text="one phrase\nanother phrase")


def test_the_home_page_under_an_expected_url_is_in_doubt(tmp_path):
    home = html("/a/tea", body=LESSON)
    result = check({"/": home, "/a/tea": home}, tmp_path, expect="/a/*")
    assert stated(result) == [("expect", "unknown")]


def test_a_sitemap_that_is_cut_off_may_list_expected_pages(tmp_path):
    cut = text(sitemap("/", "/a").body.partition("/a<")[0], "application/xml")
    pages = {"/": html(), "/robots.txt": robots(f"Sitemap: {SITE}/map"), "/map": cut}
    assert stated(check(pages, tmp_path, expect="/*")) == [("expect", "unknown")]


def test_more_patience_than_ccbots_proves_nothing(tmp_path):
    pages = {"/": html(), "/robots.txt": robots("User-agent: *", "Crawl-delay: 300")}
    result = check(pages, tmp_path, expect="/", max_crawl_delay=600)
    assert stated(result) == [("expect", "unknown")]
