"""`ccbot changes`, on webs whose every edit is known."""

import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccbot_py import UsageError, open_release
from ccbot_py.archive import stored
from ccbot_py.cli.summary import summary_lines
from ccbot_py.crawldb.store.manifest import Manifest, Run
from ccbot_py.release.changes import difference
from ccbot_py.release.changes.compare import find_changes
from ccbot_py.release.changes.difference import as_line, passages
from ccbot_py.release.changes.report import change_lines
from ccbot_py.release.changes.runs import choose_runs
from ccbot_py.release.optout import add_entries, parse_entry
from tests.support.cli import ccbot, ccbot_json
from tests.support.webs import Reply, Web, plain, redirect

SITE = "http://tea.test"


def html(text, title="Tea", footer="© 2026 Tea Ltd", main="main"):
    body = f"<title>{title}</title><{main}><p>{text}</p></{main}><div>{footer}</div>"
    return Reply(200, body, {"Content-Type": "text/html; charset=utf-8"})


def pdf(text):
    return Reply(200, f"%PDF-1.4 {text}", {"Content-Type": "application/pdf"})


def crawl_versions(root, *versions, **options):
    """One run for each mapping of paths to replies, in one week. Returns the last result."""
    for hour, pages in enumerate(versions):
        web = Web({SITE + path: reply for path, reply in pages.items()})
        seeds = [SITE + path for path in pages if path != "/robots.txt"]
        result = web.crawl(root, *seeds, now=f"2026-09-08T{hour:02}:00", revisit=True, **options)
    return result


def listed(found):
    return {each.url.removeprefix(SITE): each.change for each in found.changes}


# Each path with its reply in the first run and in the second.
CASES = {
    "/edited": (html("Steep it for three minutes."), html("Steep it for four minutes.")),
    "/retitled": (html("Oolong"), html("Oolong", title="Oolong tea")),
    "/notes.txt": (plain("One\nTwo\n"), plain("One\nThree\n")),
    "/menu.pdf": (pdf("old"), pdf("new")),
    "/same": (html("Sencha"), html("Sencha")),
    "/confirmed": (html("Assam"), Reply(304)),
    "/year": (html("Matcha"), html("Matcha", footer="© 2027 Tea Ltd")),
    "/year-without-main": (html("Mate", main="div"), html("Mate", "Tea", "© 2027 Tea Ltd", "div")),
    "/comment": (html("Pu-erh"), html("Pu-erh<!-- built at noon -->")),
    "/markup": (html("White  tea"), html("White\n<span class=new>tea</span><script>a()</script>")),
    "/relinked": (html("<a href=/v1.zip>Get it</a>"), html("<a href=/v2.zip>Get it</a>")),
    "/deleted": (html("Rooibos"), Reply(404)),
    "/locked": (html("Chai"), Reply(403)),
    "/moved": (html("Darjeeling"), redirect("/same")),
    "/restored": (Reply(404), html("Ceylon")),
    "/never": (Reply(404), Reply(404)),
    "/failing": (html("Keemun"), Reply(500)),
    "/disallowed": (html("Lapsang"), html("Smoked lapsang")),
    "/robots.txt": (plain(""), plain("User-agent: *\nDisallow: /disallowed")),
}
EXPECTED = {
    "/restored": "added",
    **dict.fromkeys(["/edited", "/menu.pdf", "/notes.txt", "/retitled"], "changed"),
    **dict.fromkeys(["/deleted", "/locked", "/moved"], "removed"),
}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    root = tmp_path_factory.mktemp("changes")
    versions = ({path: replies[run] for path, replies in CASES.items()} for run in (0, 1))
    return root, crawl_versions(root, *versions)


def test_every_page_is_listed_or_counted_once(crawled):
    found = open_release(crawled[0]).changes()
    assert listed(found) == EXPECTED
    assert (found.unchanged, found.same_text) == (2, 5)
    assert found.not_compared == {"server-error": 1, "robots-disallow": 1}


def test_a_page_whose_link_leads_elsewhere_is_named(crawled):
    lines = list(change_lines(find_changes(crawled[0], differences=True)))
    assert "Of the unchanged, 4 differ only outside their own text." in lines
    assert any(", 1 have the same words" in line and f"{SITE}/relinked" in line for line in lines)


def test_the_summary_of_the_revisit_has_the_same_counts(crawled):
    assert crawled[1].changes == {"added": 1, "changed": 4, "removed": 3, "not_compared": 2}
    assert any("1 added, 4 changed, 3 removed" in line for line in summary_lines(crawled[1]))


def test_the_command_gives_reasons_and_for_one_url_its_difference(crawled):
    printed = ccbot_json("changes", "-d", crawled[0])
    assert printed["from"] == printed["to"] == "CC-MAIN-2026-37"
    assert {each["url"]: each.get("reason") for each in printed["changes"][-3:]} == {
        f"{SITE}/deleted": "not-found",
        f"{SITE}/locked": "forbidden",
        f"{SITE}/moved": "moved-permanently",
    }
    lines = ccbot("changes", "-d", crawled[0], "--url", "tea.test/edited").stdout
    assert "Steep it for [-three-]{+four+} minutes." in lines and "/deleted" not in lines


def test_a_word_that_moves_to_another_cell_is_a_change(tmp_path):
    rows = ("<td>yes<td>", "<td><td>yes")
    crawl_versions(tmp_path, *({"/": html(f"<table><tr><td>Tea{row}</table>")} for row in rows))
    printed = ccbot("changes", "-d", tmp_path, "--diff").stdout
    assert "1 changed" in printed and "\\t" not in printed


def test_a_pattern_that_matches_no_page_says_so(crawled):
    assert "No such URL" in "".join(change_lines(find_changes(crawled[0], "tea.test/typo/*")))


def test_only_pages_whose_bytes_differ_are_parsed(crawled, monkeypatch):
    parsed, read = [], stored.read_own_text

    def noting(exchange, **options):
        parsed.append(exchange.url.removeprefix(SITE))
        return read(exchange, **options)

    monkeypatch.setattr(stored, "read_own_text", noting)
    find_changes(crawled[0])
    texts = ["/edited", "/retitled", "/notes.txt", "/year", "/year-without-main"]
    assert sorted(parsed) == sorted(2 * [*texts, "/comment", "/markup", "/relinked"])


def test_an_opt_out_is_not_named_and_a_missing_capture_is_no_change(crawled, tmp_path):
    root = shutil.copytree(crawled[0], tmp_path / "copy")
    add_entries(root, [parse_entry("tea.test/deleted")])
    min(root.glob("crawl-data/*/segments/*/warc/*")).unlink()
    found = find_changes(root)
    assert (found.not_compared["opted-out"], found.not_compared["capture-missing"]) == (1, 8)
    assert "/deleted" not in "".join(change_lines(found)) and "/edited" not in listed(found)


def test_a_damaged_old_capture_does_not_fail_the_revisit(tmp_path):
    crawl_versions(tmp_path, {"/": html("Old")})
    [warc] = tmp_path.glob("crawl-data/*/segments/*/warc/*")
    warc.write_bytes(bytes(warc.stat().st_size))
    result = Web({f"{SITE}/": html("New")}).crawl(tmp_path, revisit=True)
    assert result.changes is None and "the changes were not counted" in result.warnings[0]


def test_a_page_that_was_not_asked_for_is_not_removed(tmp_path):
    crawl_versions(tmp_path, {f"/{n}": html(n) for n in range(5)})
    Web({f"{SITE}/{n}": Reply(410) for n in range(5)}, lambda url: plain("")).crawl(
        tmp_path, revisit=True, max_pages=2
    )
    found = find_changes(tmp_path)
    assert list(listed(found).values()) == ["removed"] * 2
    assert found.not_compared == {"not-asked": 3}


def test_a_line_that_changes_on_every_page_is_named_once(tmp_path):
    """No markup says that it is a footer."""
    before = {f"/{n}": html(f"Tea {n}", footer="Made in Kent", main="div") for n in range(10)}
    after = {f"/{n}": html(f"Tea {n}", footer="Made in Fife", main="div") for n in range(10)}
    after["/3"] = html("Coffee", footer="Made in Fife", main="div")
    crawl_versions(tmp_path, before, after)
    found = find_changes(tmp_path, differences=True)
    assert listed(found) == {"/3": "changed"}
    assert list(map(as_line, found.changes[0].difference)) == ["[-Tea 3-]{+Coffee+}"]
    assert "Nearly every page of tea.test gained: Made in Fife" in change_lines(found)
    assert listed(find_changes(tmp_path, "tea.test/4")) == {}


def test_a_page_past_the_size_limit_is_compared_as_far_as_it_goes(tmp_path):
    text = "<p>".join(f"Line {n}" for n in range(300))
    before = {"/shifted": html(text), "/edited": html(text)}
    after = {"/shifted": html(f"<!-- new -->{text}"), "/edited": html(f"First {text}")}
    crawl_versions(tmp_path, before, after, content_limit=1500)
    found = find_changes(tmp_path)
    assert (listed(found), found.not_compared) == ({"/edited": "changed"}, {"truncated": 1})


def test_any_two_runs_of_a_site_that_keeps_changing_agree_with_its_history(tmp_path):
    """The server answers 304 when it may, and pages come, go, fail and return to an old text."""
    chance = random.Random(1)
    paths = [f"/{n}" for n in range(60)]
    texts, since, failing = {}, {}, set()
    history = []  # after each run: what each path had last answered

    def reply(path):
        def answer(headers):
            if path in failing or not texts[path]:
                return Reply(500 if path in failing else 404)
            known = headers["If-Modified-Since"]
            return Reply(304) if known and known >= since[path] else html(f"{path} {texts[path]}")

        return answer

    web = Web({SITE + path: reply(path) for path in paths})
    for run in range(5):
        now = 1_790_000_000 + run * 4 * 86400
        for path in chance.sample(paths, 30 if run else 60):
            texts[path], since[path] = chance.choice([None, "green", "black"]), now - 60
        failing = set(chance.sample(paths, 3))
        web.crawl(tmp_path, *(SITE + path for path in paths), now=now, revisit=True)
        last = history[-1] if history else {}
        history.append({path: last.get(path) if path in failing else texts[path] for path in paths})
    for earlier, later in (1, 2), (1, 5), (2, 4), (3, 5), (4, 5):
        old, new = history[earlier - 1], history[later - 1]
        assert listed(find_changes(tmp_path, None, earlier, later)) == {
            path: "added" if not old[path] else "changed" if new[path] else "removed"
            for path in paths
            if old[path] != new[path]
        }


def runs_of(*weeks):
    times = {"started": 0, "clock": 0, "wall_started": 0}
    runs = [
        Run(id=number, crawl=f"CC-MAIN-2026-{week}", outcomes=1, **times)
        for number, week in enumerate(weeks, 1)
    ]
    return Manifest(runs=[*runs, Run(id=99, crawl="CC-MAIN-2026-52", **times)])  # nothing was due


@pytest.mark.parametrize(
    ("from_", "to", "chosen"),
    [
        (None, None, (4, 5)),
        (None, "CC-MAIN-2026-41", (2, 3)),
        (None, "cc-main-2026-45 ", (3, 5)),
        (None, "CC-MAIN-2026-37", (1, 2)),
        ("CC-MAIN-2026-37", None, (2, 5)),
        ("CC-MAIN-2026-45", "CC-MAIN-2026-45", (4, 5)),
        (1, "4", (1, 4)),
    ],
)
def test_which_runs_are_compared(from_, to, chosen):
    assert tuple(run.id for run in choose_runs(runs_of(37, 37, 41, 45, 45), from_, to)) == chosen


@pytest.mark.parametrize(
    ("weeks", "from_", "to", "said"),
    [
        ([37], None, None, "--revisit"),
        ([37, 41], 2, 1, "earlier run"),
        ([37, 41], None, 1, "no run before"),
        ([37, 41], "2026-1", None, r"1 \(CC-MAIN-2026-37\), 2"),
    ],
)
def test_a_choice_of_runs_that_cannot_be(weeks, from_, to, said):
    with pytest.raises(UsageError, match=said):
        choose_runs(runs_of(*weeks), from_, to)


LINES = st.lists(st.text("ab 茶.", min_size=1, max_size=8), max_size=6)


@given(LINES, LINES)
def test_a_difference_has_all_that_was_removed_and_added(before, after):
    found = passages(before, after)
    assert bool(found) == (before != after)
    pieces = [piece for passage in found for piece in passage]
    for letter in "ab茶.":
        added, removed = (
            sum(piece.text.count(letter) for piece in pieces if piece.kind == kind)
            for kind in ("added", "removed")
        )
        assert added - removed == "".join(after).count(letter) - "".join(before).count(letter)


def test_edits_in_a_long_text_are_found_in_small_steps(monkeypatch):
    sizes, matcher = [], difference.SequenceMatcher
    monkeypatch.setattr(
        difference,
        "SequenceMatcher",
        lambda junk, a, b, **options: (
            sizes.append(len(a) * len(b)) or matcher(junk, a, b, **options)
        ),
    )
    before = [f"Line {n} of the manual" for n in range(20_000)]
    after = [line.replace("7777 of", "7777 in") for line in before]
    assert list(map(as_line, passages(before, after))) == [
        "Line 7777 [-of-]{+in+} the manual",
        "Line 17777 [-of-]{+in+} the manual",
    ]
    assert sum(sizes) < 3 * difference.MAX_PAIRS


def test_chinese_is_compared_by_characters_and_long_context_is_cut():
    assert as_line(*passages(["我喜欢绿茶。"], ["我喜欢红茶。"])) == "我喜欢[-绿-]{+红+}茶。"
    line = as_line(*passages(["tea " * 100 + "hot"], ["tea " * 100 + "cold"]))
    assert line.startswith("… tea") and line.endswith("tea [-hot-]{+cold+}") and len(line) < 90


def test_an_edit_in_a_long_text_that_repeats_itself_is_still_small():
    rows = ["yes", "no"] * 2000
    assert list(map(as_line, passages(rows, [*rows[:1000], "maybe", *rows[1000:]]))) == [
        "{+maybe+}"
    ]


@pytest.mark.parametrize("main", ["<main>{}</main>", '<div id="content">{}</div>'])
@pytest.mark.parametrize("box", ["<section>{}</section>", "<header><h1>Shop</h1>{}</header>"])
def test_a_page_with_other_words_beside_its_own_text_is_named(tmp_path, main, box):
    def version(prices, year):
        pages = {}
        for n, price in enumerate(prices):
            body = box.format(f"<p>Only <a href=/buy>{price} euros</a></p>") + main.format(
                f"<h1>Tea {n}</h1>Warm it."
            )
            body += f"<div><a href=/>Tea of {year}</a></div><footer>Made in {year}</footer>"
            pages[f"/{n}"] = Reply(200, body, {"Content-Type": "text/html"})
        return pages

    result = crawl_versions(tmp_path, version([7, 8, 9], 2026), version([7, 8, 90], 2027))
    assert any("1 with other words beside" in line for line in summary_lines(result))
    found = find_changes(tmp_path)
    assert (listed(found), found.other_words, found.examples["other-words"]) == ({}, 1, f"{SITE}/2")
