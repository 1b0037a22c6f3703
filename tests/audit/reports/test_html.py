"""The HTML report in a real browser, used as an owner would use it."""

import csv
import io
import re

import pypdf
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from ccbot_py.audit.findings.codes import CODES, finding
from ccbot_py.audit.promises.model import Kind, Promise, Result
from ccbot_py.audit.reports import links, model
from ccbot_py.audit.reports.files import write_report
from ccbot_py.release.build import build_release
from tests.support.browser import (
    PHONE,
    chromium_only,
    fits,
    open_tab,
    serious_violations,
)
from tests.support.captures import capture, write_segment
from tests.support.cli import ccbot
from tests.support.record import ranges_file
from tests.support.releases import serving
from tests.support.sites import SHELL, SITE, build, check, document, essay, html, pdf, robots
from tests.support.webs import Reply, redirect

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"
ESCAPED = MARKUP.replace("<", "&lt;")
ARABIC = "الشاي الأخضر يزرع في هذه التلال منذ مئات السنين."


def article(name, *links):
    return document(*links, title=f"On {name}", body=f"<p>{essay(name)}</p>")


def files_of_the_site():
    posts = {f"post{n}.html": article(f"post{n}", *["/gone"] * (n < 13)) for n in range(20)}
    shells = {f"app{n}.html": document(body=SHELL) for n in range(60)}
    others = {
        "café.html": article("coffee"),
        "чай.html": article("samovars"),
        "arabic.html": document(title="الشاي", body=f"<p>{ARABIC}</p>"),
        "markup.html": document(title=ESCAPED, body=f"<p>Text {ESCAPED} &lt;!-- {{{{ 7*7 }}}}</p>"),
        "links.html": article("links", *(f"/dead{n}" for n in range(40))),
        "wall.html": '<script id="anubis_challenge"></script>',
        "menu.pdf": pdf("Green tea"),
    }
    private = [f"/private{n}/" for n in range(210)]
    rules = ["User-agent: *", "Disallow: /shop/", *(f"Disallow: {path}" for path in private)]
    linked = posts | shells | others
    return {
        **linked,
        **{f"shop/{n}.html": article(f"shop{n}") for n in range(21)},
        "index.html": article("home", *linked, *private, "/shop/0.html", "/old", "/logo.png"),
        "404.html": document(title="Not found"),
        "orphan.html": article("orphans"),
        "robots.txt": "\n".join(rules),
        "_redirects": "/old /post1.html 301\n",
    }


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """A site with every kind of trouble, against a baseline of a smaller and better one."""
    home = tmp_path_factory.mktemp("report")
    before = {f"{name}.html": article(name) for name in ("app0", "post0")}
    before["old.html"] = article("post1")
    before["index.html"] = article("home", "app0.html", "post0.html", "/old", "/gone")
    build(home, before, static_host="netlify", save_baseline=home / "baseline.json")
    options = {
        "static_host": "netlify",
        "baseline": home / "baseline.json",
        "csv": home / "found.csv",
    }
    return home, build(home, files_of_the_site(), **options)


@pytest.fixture
def tab(browser):
    with open_tab(browser) as tab:
        yield tab
        assert tab.errors == []


@pytest.fixture
def visit(tab, checked):
    def visit(fragment=""):
        # With Firefox, Playwright would wait for a load even if only the fragment changes.
        if tab.url.startswith("file:"):
            tab.evaluate("(fragment) => { location.hash = fragment }", fragment)
        else:
            tab.goto((checked[0] / "data/report.html").as_uri() + fragment)

    return visit


def rows(tab):
    return tab.locator("#results tbody tr")


def card(tab, code):
    return tab.locator("#problems details", has=tab.locator(f"summary code:text-is('{code}')"))


def part(tab, title):
    return tab.locator("#detail section", has=tab.locator("h2", has_text=title))


def test_the_picture_has_the_headlines_numbers_and_each_bar_is_a_filter(tab, visit, checked):
    visit()
    expect(tab.locator("h1:visible")).to_contain_text(
        "26 pages can be archived with content, and 1 other file"
    )
    bars = {
        bar.locator(".label").inner_text(): int(bar.locator("b").inner_text())
        for bar in tab.locator("#fates li").all()
    }
    expected = {"Archived page": 26, "Archived file": 1, "Archived empty": 60, "Blocked": 1}
    assert expected.items() <= bars.items()
    expect(tab.locator("#fates li", has_text="Unreached")).to_contain_text("are 1 of these")
    assert sum(bars.values()) == len(checked[1].pages)
    for label, urls in bars.items():
        tab.click(f"#fates a:has-text('{label}')")
        expect(tab.locator("#matches")).to_have_text(f"{label}: {urls}")
        assert set(tab.locator("#results .fate").all_inner_texts()) == {label}
        tab.evaluate("history.back()")
    tab.click("text=List what is not archived")
    expect(tab.locator("#matches")).to_have_text(f"Not archived: {sum(bars.values()) - 87}")
    tab.select_option("#show", "attention")
    failing = re.search(r"(\d+) URLs need attention", checked[1].headline)[1]
    expect(tab.locator("#matches")).to_have_text(f"Needs attention: {failing}")


def test_lists_are_whole_and_a_cut_one_says_so(tab, visit, checked):
    visit(f"#page={SITE}/gone")
    expect(part(tab, "Pages that link here").locator("li")).to_have_count(13)
    with open(checked[0] / "found.csv", encoding="utf-8-sig", newline="") as file:
        [row] = [row for row in csv.DictReader(file) if row["url"] == f"{SITE}/gone"]
    assert len(row["linked_from"].split()) == 13
    explained = ccbot("explain", "/gone", "-d", checked[0] / "data").stdout
    assert len(set(re.findall(r"/post\d+\.html", explained))) == 13

    tab.click("nav >> text=Summary")
    expect(tab.locator("#holders tbody tr").first).to_have_text("/links.html40")
    broken = card(tab, "broken-link").first
    expect(broken).to_contain_text("These are 5 of 40.")
    broken.get_by_text("List all 40").click()
    expect(tab.locator("#detail .sources li")).to_have_text(["/links.html"] * 40)
    tab.locator("#detail .sources a").first.click()
    expect(part(tab, "Broken links on this page").locator("tbody tr")).to_have_count(40)
    expect(part(tab, "Pages that link here").locator("li")).to_have_text([f"{SITE}/"])


def test_problems_come_largest_first_with_one_card_a_cause(tab, visit):
    visit()
    expect(tab.locator("#problems summary").first).to_contain_text("60 URLs")
    expect(card(tab, "robots-disallow").locator(".size")).to_have_text(["231 URLs"])
    visit("#problem=" + card(tab, "robots-disallow").get_attribute("id"))
    expect(tab.locator("#detail li", has_text="line 2: Disallow: /shop/")).to_have_count(21)
    expect(tab.locator("#detail .more")).to_contain_text("the first 100 of 231")
    visit(f"#page={SITE}/gone")
    expect(tab.locator("#detail .badge")).to_have_text(["known warning"])


@pytest.mark.parametrize(
    ("path", "fate", "text"),
    [
        ("/old", "Redirected · It leads to /post1.html", "not archived"),
        ("/orphan.html", "Unreached · No link or announced sitemap leads to it.", "not archived"),
        ("/wall.html", "Blocked · A firewall's challenge", ""),
        ("/app1.html", "Archived empty · It is empty without JavaScript", ""),
        ("/menu.pdf", "Archived file", "saved whole, as application/pdf"),
        ("/post1.html", "Archived page", "Note 11 on post1"),
    ],
)
def test_a_page_has_its_fate_reason_and_text(tab, visit, path, fate, text):
    visit(f"#page={SITE}{path}")
    expect(tab.locator("#page-fate")).to_contain_text(fate)
    expect(tab.locator("#page-text")).to_contain_text(text)


def test_what_was_lost_and_gained_since_the_baseline(tab, visit):
    visit()
    expect(tab.locator("#changes b")).to_have_text(["1", "1", "24"])
    tab.click("#changes a:has-text('Lost')")
    expect(rows(tab)).to_have_text([re.compile("/app0.html.*Archived empty")])
    tab.select_option("#show", "moved")
    expect(rows(tab)).to_have_text([re.compile("/old.*/post1.html")])


def test_back_forward_and_reload_keep_the_controls_and_the_table_together(tab, visit):
    def shows(show, search, count):
        expect(rows(tab)).to_have_count(count)
        assert (tab.input_value("#show"), tab.input_value("#search")) == (show, search)

    visit("#show=all")
    tab.select_option("#show", "empty")
    tab.locator("#search").press_sequentially("app1")
    assert tab.evaluate("location.hash") == "#show=empty&q=app1"
    tab.reload()
    shows("empty", "app1", 11)
    tab.click("#results a:text-is('/app12.html')")
    expect(tab.locator("h1:visible")).to_have_text(f"{SITE}/app12.html")
    for state in ("empty", "app1", 11), ("empty", "", 60), ("all", "", 100):
        tab.evaluate("history.back()")
        shows(*state)
    tab.evaluate("history.forward()")
    shows("empty", "", 60)


@pytest.mark.parametrize(
    ("fragment", "said"),
    [
        ("#page=https://other.example/", "no such URL"),
        ("#problem=__proto__", "no such problem"),
        ("#show=constructor&sort=constructor&rows=-1", "No URL matches"),
        ("#section=%E0%A4", "can be archived"),
    ],
)
def test_an_address_from_another_report_says_what_is_missing(tab, visit, fragment, said):
    visit(fragment)
    expect(tab.locator(".view:visible")).to_contain_text(said)


def test_other_scripts_are_shown_and_found_decoded(tab, visit):
    visit("#show=all")
    searches = {"CAFÉ": "/café.html", "cafe\u0301": "/café.html", "чай": "/чай.html"}
    searches |= {"cafe": "/café.html", f"{SITE}/caf%C3%A9.html#team": "/café.html"}
    for typed, path in (searches | {"%D1%87": "/чай.html", "الشاي": "/arabic.html"}).items():
        tab.fill("#search", typed)
        expect(rows(tab).locator("a.url")).to_have_text([path])
    rows(tab).locator("a.url").click()
    expect(tab.locator("#page-text")).to_have_css("direction", "rtl")


def test_a_list_can_be_narrowed_to_html_pages(tab, visit):
    visit()
    tab.click("text=List HTML pages that are not archived")
    tab.fill("#search", "or")
    expect(rows(tab).locator("td:first-child > a")).to_contain_text(["/orphan.html"])
    tab.fill("#search", "logo")
    expect(tab.locator("#matches")).to_have_text("Not archived (HTML pages only) with “logo”: 0")
    visit("#show=all&type=other&sort=url")
    expect(rows(tab).locator("a.url")).to_have_text(["/app.js", "/logo.png", "/menu.pdf"])


def test_words_tell_new_from_known_and_give_the_severity(tab, visit):
    visit()
    expect(card(tab, "broken-link").locator(".badge")).to_have_text(
        ["new warning", "known warning"]
    )
    visit("#show=failed&q=/gone")
    expect(rows(tab).locator(".codes a")).to_have_text(["known warning: broken-link"])


def test_the_keyboard_follows_what_is_shown(tab, visit):
    focused = tab.locator(":focus")
    visit()
    tab.get_by_text("List all 60").press("Enter")
    expect(focused).to_contain_text("The page is empty without JavaScript")
    visit("#show=all")
    tab.locator("#results button").press("Enter")
    name = rows(tab).nth(100).locator("a").first.inner_text()
    expect(focused).to_have_text(name)
    scrolled = tab.evaluate("scrollY")
    tab.keyboard.press("Enter")
    tab.keyboard.press("Space")
    expect(focused).to_have_text(SITE + name)
    expect(tab.locator("#list")).to_be_hidden()
    tab.click("#back")
    expect(focused).to_have_text(name)
    expect(rows(tab)).to_have_count(200)
    tab.wait_for_function("(y) => Math.abs(scrollY - y) < 2", arg=scrolled)


def test_a_phone_shows_the_fate_and_the_way_back(tab, visit):
    tab.set_viewport_size(PHONE)
    visit()
    assert fits(tab)
    visit("#show=failed")
    for cell in ".fate", "[data-label=HTTP]":
        expect(rows(tab).first.locator(cell)).to_be_in_viewport(ratio=1)
    visit(f"#page={SITE}/links.html")
    tab.locator("footer").scroll_into_view_if_needed()
    expect(tab.locator("#back")).to_be_in_viewport(ratio=1)
    assert fits(tab)


def test_print_opens_the_cards_and_a_list_has_every_row(tab, visit, checked):
    visit()
    closed = tab.locator("details:not([open])").count()
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert closed and tab.locator("details:not([open])").count() == 0
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    assert tab.locator("details:not([open])").count() == closed
    tab.click("text=Search all")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(tab.locator("#results tbody tr:visible")).to_have_count(len(checked[1].pages))


@chromium_only
def test_the_printed_file(tab, visit):
    visit()
    sheets = pypdf.PdfReader(io.BytesIO(tab.pdf())).pages
    assert len(sheets) <= 5 and "Made by ccbot-py" in sheets[-1].extract_text()
    green = pytest.approx([0x2F / 255, 0x9E / 255, 0x6B / 255], abs=0.01)
    fills = [colour for colour, name in sheets[0].get_contents().operations if name == b"rg"]
    assert green in [list(map(float, colour)) for colour in fills]


def test_it_is_dated_and_explains_its_terms(tab, visit):
    visit()
    expect(tab.locator("time")).to_have_text(re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC"))
    expect(tab.get_by_text("Common Crawl is a free archive of the web")).to_be_in_viewport()
    tab.click("nav >> text=Terms")
    for term in "CCBot", "Fate", "HTTP", "Words", "Depth", "Links in":
        expect(tab.locator(f"#terms dt:text-is('{term}')")).to_be_in_viewport()


def test_it_loads_nothing_and_shows_crawled_markup_as_text(tmp_path, tab):
    pages = {
        "/robots.txt": robots("User-agent: *", f"Crawl-delay: {MARKUP}"),
        "/": html("/a", "/paid", "/%3Cscript%3E"),
        "/a": html(title=ESCAPED, body=f"<p>Text {ESCAPED} &lt;!-- {{{{ 7*7 }}}}</p>"),
        "/paid": Reply(402, "", {"crawler-price": MARKUP}),
    }
    check(pages, tmp_path, expect=f"/{MARKUP}")
    tab.goto(address := (tmp_path / "report.html").as_uri())
    for code in "blocked", "robots-warning", "expected-missing":
        expect(card(tab, code)).to_contain_text(MARKUP)
    tab.click("text=Search all")
    tab.fill("#search", "ONERROR archived")
    expect(rows(tab)).to_contain_text([MARKUP])
    rows(tab).locator("a").first.click()
    expect(tab.locator("#page-text")).to_contain_text(f"Text {MARKUP} <!-- {{{{ 7*7 }}}}")
    assert "ran" not in tab.title() and tab.locator("img").count() == 0
    assert set(tab.requests) <= {address}


def report_of(urls, findings=(), **fields):
    pages = [
        model.PageRow(url, "success", "ok", 200, "Tea", 2, 1, "archived", "text/html")
        for url in urls
    ]
    about = {"command": "check", "subject": SITE, "verdict": "pass", "headline": "Good."}
    return model.Report(findings=list(findings), table=CODES, pages=pages, **about, **fields)


def show(tab, report, path, fragment=""):
    write_report(report, "html", path)
    tab.goto(path.as_uri() + fragment)


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 720}])
def test_the_first_screen_has_the_losses_and_the_promises(tab, tmp_path, size):
    urls = [f"{SITE}/tea/{number}" for number in range(200)]
    promises = [
        Promise(Kind.FORBID, "/members/*", Result.KEPT, "robots.txt, line 2"),
        Promise(Kind.FORBID_TEXT, MARKUP, Result.UNKNOWN, MARKUP),
        Promise(Kind.BASELINE, "base.json", Result.BROKEN, "189 pages"),
    ]
    lost = dict.fromkeys(urls[:189], "It is deleted.") | {urls[0]: f"It shrank to {MARKUP}"}
    report = report_of(urls, promises=promises, lost=lost, uncompared=11)
    report.baseline = dict.fromkeys(urls, 300)
    tab.set_viewport_size(size)
    show(tab, report, tmp_path / "report.html")
    expect(tab.locator("#promises li")).to_contain_text([str(each) for each in promises])
    expect(tab.locator("#promises")).to_be_in_viewport(ratio=1)
    expect(tab.locator("#losses")).to_contain_text(re.compile("189 pages.*Not compared.*11 pages"))
    expect(tab.locator("#changes b")).to_have_text(["189", "0", "0", "11"])
    assert fits(tab) and tab.locator("img").count() == 0
    tab.click("#losses a")
    expect(tab.locator("#matches")).to_have_text("Lost: 189")
    expect(rows(tab).first).to_contain_text(f"Lost: It shrank to {MARKUP}")
    rows(tab).first.locator("a").click()
    expect(tab.locator("#page-loss")).to_contain_text("It shrank")


def test_one_click_selects_the_lines_to_paste(tab, tmp_path):
    lines = f"User-agent: CCBot\nDisallow: /`a`{MARKUP}"
    found = finding("forbidden-archived", f"{SITE}/", "Archived.", fix=f"Add these:\n{lines}")
    show(tab, report_of([found.url], [found]), tmp_path / "report.html")
    tab.click(".fix pre")
    assert tab.evaluate("String(getSelection()).trim()") == lines


@pytest.mark.parametrize(("causes", "known"), [(1, 2), (1, 1), (5, 10), (5, 4), (5, 7)])
def test_a_problems_address_survives_the_baseline(tab, tmp_path, causes, known):
    """Some or all of the findings become known, and milder, which groups them in another way."""
    urls = [f"{SITE}/{number}" for number in range(2 * causes)]
    before = [finding("robots-disallow", url, f"Line {n // 2}.") for n, url in enumerate(urls)]
    after = [replace(each, known=True, severity="info") for each in before[:known]] + before[known:]
    write_report(report_of(urls, after), "html", path := tmp_path / "after.html")
    [problem] = report_of(urls, before).problems()
    tab.goto(f"{path.as_uri()}#problem={problem.name}")
    listed = tab.locator("#detail .rows a").all_inner_texts()
    for address in [each.get_attribute("href") for each in tab.locator("#detail p > a").all()]:
        tab.click(f"#detail p > a[href='{address}']")
        listed += tab.locator("#detail .rows a").all_inner_texts()
        tab.click("#back")
        expect(tab.locator(f"#detail p > a[href='{address}']")).to_be_visible()
    assert sorted(listed) == sorted(url.removeprefix(SITE) for url in urls)


def test_every_page_that_holds_a_broken_link_is_named_with_the_link_that_it_has(tab, tmp_path):
    links_of = {
        "/plain": "/gone",
        "/nofollow": '<a rel="nofollow" href="/gone">gone</a>',
        "/by-redirect": "/moved",
        "/to-500": "/crash",
        "/to-loop": "/ping",
        "/into-loop": "/pong",
        "/to-soft-404": "/soft",
    }
    pages = {path: html(link, body=f"<p>{essay(path)}") for path, link in links_of.items()}
    pages |= {
        "/": html(*links_of, "/renamed", "/members"),
        "/moved": redirect("/gone"),
        "/renamed": redirect("/plain"),
        "/members": Reply(403),
        "/crash": Reply(500),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
        "/soft": html(title="404 Not Found", body="<h1>Page not found</h1>"),
    }
    check(pages, tmp_path)
    tab.goto((tmp_path / "report.html").as_uri() + "#show=holders")
    holders = rows(tab).locator("td:first-child > a")
    assert sorted(holders.all_inner_texts()) == sorted(links_of)
    for path, link in (links_of | {"/nofollow": "/gone"}).items():
        holders.get_by_text(path, exact=True).click()
        named = part(tab, "Broken links on this page").locator("td:first-child > a")
        expect(named).to_have_text([link])
        tab.click("#back")
    tab.click("nav >> text=Summary")
    card(tab, "broken-link").get_by_text("Open this problem").click()
    expect(tab.locator("#detail")).to_contain_text("Linked from 1 page as /moved:/by-redirect")
    assert "/nofollow" in tab.locator("#detail .sources a").all_inner_texts()


@chromium_only
def test_the_summary_of_a_large_site_prints_on_few_sheets(tab, tmp_path):
    urls = [f"{SITE}/tea/{number}" for number in range(3000)]
    shells = [finding("js-shell", url, "Empty.") for url in urls]
    show(tab, report_of(urls, shells[:1000], fixed=shells[1000:]), tmp_path / "report.html")
    assert len(pypdf.PdfReader(io.BytesIO(tab.pdf())).pages) <= 2


def test_a_large_report_says_what_it_leaves_out(tmp_path, tab, monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 1000)
    urls = [f"{SITE}/tea/{number}" for number in range(6000)]
    shells = [finding("js-shell", url, "Empty.") for url in urls[:5000]]
    report = report_of(urls, shells, texts={url: f"About {url}" for url in urls})
    report.inlinks = links.Inlinks(report.pages)
    for url in urls:
        report.inlinks.add(url, urls[-1:])
    write_report(report, "html", tmp_path / "report.html")
    tab.goto((tmp_path / "report.html").as_uri() + "#show=all")
    expect(tab.locator("#results .more")).to_contain_text("These are the first 100 of 6,000.")
    tab.fill("#search", "tea/5999")
    rows(tab).locator("a").click()
    expect(tab.locator("#page-text")).to_have_text(f"About {SITE}/tea/5999")
    expect(part(tab, "Pages that link here")).to_contain_text(re.compile(r"5,999.*names only 750"))


@pytest.fixture(scope="module")
def with_extras(tmp_path_factory):
    """A report with what `--render` and `--training` add."""
    half, thin = urls = [f"{SITE}/half", f"{SITE}/thin"]
    passages = [model.Passage("Saved.", False), model.Passage(MARKUP, True)]
    rendered = [
        model.Rendering(url=half, why="suspect", words=40, lost_words=30, passages=passages),
        model.Rendering(url=thin, why="template", failure="it took too long"),
    ]
    breach = model.Breach("gopher_short_doc", "It has fewer than 50 words.", MARKUP, "2 words")
    later = model.Breach("curly_bracket", "A line holds a curly bracket.")
    rules = [model.RuleCount(breach.rule, breach.said, 1, 1)]
    about = {"name": "c4", "title": "C4", "pages": 2, "passed": 1, "text_share": 0.5}
    about["caveat"] = "The language step was skipped."
    training = model.Training(
        datatrove="0.6",
        pipelines=[model.PipelineSummary(**about, rules=rules, not_checked=["Deduplication"])],
        pages={
            half: {"c4": model.Sifting(breaches=[], kept="Saved.", lost_lines=[0])},
            thin: {"c4": model.Sifting(breaches=[breach, later])},
        },
    )
    texts = {half: "Menu\nSaved.", thin: "A line.\n" * 900}
    report = report_of(urls, texts=texts, rendered=rendered, training=training)
    report.promises = [Promise(Kind.EXPECT, "/*", result, "why") for result in Result]
    report.baseline, report.lost, report.uncompared = {thin: 300}, {thin: "It shrank."}, 1
    write_report(report, "html", path := tmp_path_factory.mktemp("extras") / "report.html")
    return path.as_uri()


def test_what_only_visitors_get_and_what_a_training_set_keeps(tab, with_extras):
    tab.goto(with_extras)
    expect(tab.locator("#rendered tbody tr")).to_contain_text(["75% of the text", "took too long"])
    expect(tab.locator("#training")).to_contain_text("1 of 2 pages pass the public rules")
    expect(tab.locator("#training")).to_contain_text("The language step was skipped.")
    tab.click("#rendered a:text-is('/half')")
    expect(tab.locator("#page-c4")).to_contain_text("rules. The language step was skipped.")
    expect(part(tab, "What only visitors get").locator("mark")).to_have_text([MARKUP])
    expect(part(tab, "passes the public rules").locator("mark")).to_have_text(["Menu"])
    tab.click("#back")
    tab.click("#training a:has-text('fewer than 50 words')")
    rows(tab).locator("a:text-is('/thin')").click()
    deciding = f"dropped. It has fewer than 50 words. Measured: 2 words. gopher_short_doc{MARKUP}"
    expect(tab.locator("#page-c4")).to_contain_text(f"{deciding}It would also fail 1 later rule")
    expect(tab.locator("#page-c4")).to_be_in_viewport(ratio=1)
    tab.click("nav >> text=Training")
    expect(tab.locator("#training h2")).to_be_in_viewport()


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """The reports of `history` and `logs`."""
    home = tmp_path_factory.mktemp("records")
    write_segment(home, [capture(document(body=f"<p>{ESCAPED} {essay('tea')}"), f"{SITE}/")])
    refusal = capture("", f"{SITE}/", 403, [("cf-mitigated", "challenge")], ended=1791500000)
    write_segment(home, [refusal], crawl_id="CC-MAIN-2026-41", start=1791499999)
    build_release(home)
    with serving(home) as server:
        options = ["--index", server.address, "-d", home, "--report", home / "history.html"]
        ccbot("history", f"{SITE}/", *options)
    line = '192.0.2.9 - - [08/Sep/2026:14:00:00 +0200] "GET {} HTTP/1.1" {} 5 "-" "CCBot/2.0"\n'
    log = line.format("/", 304) + "".join(line.format(f"/<b>{n}", 403) for n in range(7))
    options = ["--ranges", ranges_file(home), "--no-dns", "--report", home / "logs.html"]
    ccbot("logs", "-", *options, input=log)
    return {name: (home / f"{name}.html").as_uri() for name in ("history", "logs")}


def test_the_report_of_history(tab, records):
    tab.set_viewport_size(PHONE)
    tab.goto(records["history"])
    expect(tab.locator("h1:visible")).to_contain_text("was saved in 1 of 2 crawls")
    expect(tab.locator("#notes li")).to_contain_text(["2026-41 blocked", "2026-37 saved", MARKUP])
    expect(tab.locator("#terms")).to_contain_text("week 37")
    assert fits(tab) and tab.locator("nav >> text=Pages").count() == 0
    card(tab, "blocked").locator("li a").click()
    expect(part(tab, "Problems")).to_contain_text("Cloudflare")


def test_the_report_of_logs(tab, records):
    tab.goto(records["logs"])
    expect(tab.locator("h1:visible")).to_contain_text("8 genuine")
    expect(tab.locator("#terms")).to_contain_text("notmodified")
    tab.get_by_text("List all 7").click()
    expect(tab.locator("#detail li")).to_contain_text([f"/<b>{n}" for n in range(7)])


@chromium_only
def test_axe_finds_nothing_serious(tab, checked, with_extras, records):
    report = (checked[0] / "data/report.html").as_uri()
    tab.goto(report)
    problem = card(tab, "broken-link").last.get_attribute("id")
    views = ["", "#show=all&q=1.html", f"#page={SITE}/post1.html", f"#problem={problem}"]
    extras = [with_extras + view for view in ("", f"#page={SITE}/half", f"#page={SITE}/thin")]
    for address in [report + view for view in views] + extras + [*records.values()]:
        tab.goto(address)
        assert serious_violations(tab) == [], address


def test_a_check_under_another_name_says_so(tab, tmp_path):
    files = {"index.html": article("home", "/paid.html"), "paid.html": article("paid")}
    options = {"agent": "TeaBot", "contact": f"{SITE}/bot", "forbid": ["/paid.html"]}
    result = build(tmp_path, files, **options)
    assert "This check ran as TeaBot" in result.summary()
    tab.goto((tmp_path / "data/report.html").as_uri())
    expect(tab.locator("#summary")).not_to_contain_text("fetched the site as CCBot")
    expect(card(tab, "forbidden-archived")).to_contain_text("User-agent: TeaBot")
    card(tab, "forbidden-archived").locator("a.url").click()
    expect(tab.locator("#detail")).to_contain_text("The text that TeaBot keeps")


def test_a_rendered_page_claims_no_more_than_was_seen_and_links_to_hidden_pages(tab, tmp_path):
    home, hidden = f"{SITE}/", f"{SITE}/%D1%87%D0%B0%D0%B9.html"
    result = build(tmp_path, {"index.html": article("home"), "чай.html": article("samovars")})
    report = result.as_report()
    report.pages = [page.as_row() for page in result.pages]
    report.rendered = [model.Rendering(url=home, why="start page", links=[hidden], withheld=["x"])]
    write_report(report, "html", tmp_path / "rendered.html")
    tab.goto((tmp_path / "rendered.html").as_uri())
    expect(tab.locator("#rendered")).to_contain_text("1 link. 1 request withheld")
    tab.locator("#rendered a").click()
    expect(tab.locator("#detail")).to_contain_text("CCBot misses little or no text.")
    tab.locator("#detail").get_by_role("link", name="/чай.html").click()
    expect(tab.locator("#page-fate")).to_contain_text("Unreached")
