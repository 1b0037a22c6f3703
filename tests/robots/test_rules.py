import base64
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccbot_py.robots.judge import judge
from ccbot_py.robots.paths import MAX_RULES
from ccbot_py.robots.rules import ALLOW_ALL, MAX_WARNINGS, Line, parse_robots
from tests.support import needs
from tests.support.cli import ccbot, ccbot_json

SITE = "https://www.example.com"


def parse(text, **options):
    body = text if isinstance(text, bytes) else text.encode()
    return parse_robots(body, f"{SITE}/robots.txt", **options)


def allowed(rules, path):
    return parse(f"User-agent: *\n{rules}").allows(SITE + path)


def test_the_cases_of_crawler_commons_and_google():
    rows = needs.sample("robots/cases.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(rows) > 300
    for case in map(json.loads, rows):
        robots = parse(base64.b64decode(case["robots_b64"]), agent=case["agent"])
        for name in case.keys() & {"crawl_delay", "sitemaps"}:
            assert getattr(robots, name) == case[name], case
        if case["url"] is not None:
            url = SITE + re.sub(r"^(\w+://[^/?]+/?)?", "/", case["url"], count=1)
            assert robots.allows(url) == case["allowed"], case
            assert case["allowed"] or robots.deciding_line(url), case


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbfUser-agent: *\nDisallow: /a",
        b"# caf\xe9\nUser-agent: *\nDisallow: /a # \xe9",
        b"User-agent: *\rDisallow: /a\r",
        b"  USER-AGENT *\r\n\r\n\tdisallow\t/a  ",
        "User-agent: *\nDisallow: /a".encode("utf-16"),
        b"<html><body><pre>User-agent: *<br>\nDisallow: /a</pre></body>",
    ],
)
def test_ways_to_save_the_same_file(body):
    assert [parse(body).allows(SITE + path) for path in ("/a", "/b")] == [False, True]


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        *((name, True) for name in ["ccbot", "CCBot/2.0", "CCBot (x)", "CCBot, GPTBot"]),
        *((name, False) for name in ["bot", "CC", "CCBot-News", "GPTBot, CCBot", "*bot", ""]),
    ],
)
def test_whose_group(name, ours):
    assert parse(f"User-agent: {name}\nDisallow: /").allows(f"{SITE}/") != ours


@pytest.mark.parametrize(
    ("rules", "path", "verdict"),
    [
        ("Disallow: /*q=", "/?q=tea", False),
        ("Disallow: /\nAllow: /a%3Fb", "/a?b", False),
        ("Disallow: /\nAllow: /a?b=c", "/a?b%3Dc", False),
        ("Disallow: /\nAllow: /%E9", "/%E8", False),
        ("Disallow: /\nAllow: /a$", "/a$b", False),
        ("Disallow: /abc\nAllow: /*?", "/abc?x", False),
        ("Disallow: /*.php$", "/a.php/b.php", False),
        ("Disallow: /d/index.htm", "/d/", False),
        ("Disallow: /*?q='", "/?q=%27", False),
        ("Disallow: /a b", "/a%20b", False),
        ("Disallow: /a\nAllow: /a", "/a", True),
        ("Disallow: /", "/robots.txt", True),
    ],
)
def test_paths(rules, path, verdict):
    assert allowed(rules, path) == verdict


patterns = st.from_regex(r"[/*][ab/?*]{0,4}\$?", fullmatch=True)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), patterns), max_size=6), st.text("ab/?", max_size=5))
def test_verdict_and_line_follow_the_longest_match(rules, rest):
    lines = [f"{'Allow' if allow else 'Disallow'}: {pattern}" for allow, pattern in rules]
    matches = [
        (len(pattern), allow, -number)
        for number, (allow, pattern) in enumerate(rules, 2)
        if re.match(pattern.replace("?", "[?]").replace("*", ".*"), f"/{rest}")
    ]
    _, verdict, number = max(matches, default=(0, True, 0))
    robots = parse("\n".join(["User-agent: *", *lines]))
    assert robots.allows(f"{SITE}/{rest}") == verdict
    line = Line(-number, lines[-number - 2]) if matches else None
    assert robots.deciding_line(f"{SITE}/{rest}") == line


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("0.2", 0.2), ("7 # s", 7), *((bad, None) for bad in ["0", "-1", "10s", "1,5", "inf", "1e9"])],
)
def test_crawl_delay(value, seconds):
    assert parse(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == seconds


def test_sitemaps_are_absolute_and_listed_once():
    robots = parse("Sitemap: /s.xml\nsitemap: HTTPS://www.example.com:443/s.xml\nSitemap: //b.test")
    assert robots.sitemaps == [f"{SITE}/s.xml", "https://b.test/"]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("<!DOCTYPE html><html lang=en><div id=app></div>", "html", None),
        ("<html>\nUser-agent: *", "html_wrapped", None),
        ("User-agent: *\nDisalow: /a", "typo", 2),
        ("User-agent: *\nHost: a.test\nDisallowed: /a", "unknown_field", 3),
        ("Disallow: /a\nUser-agent: *", "rule_before_group", 1),
        ("User-agent: CCBot\nCrawl-delay: 2\n\nUser-agent: Bad\nDisallow: /", "merged_groups", 4),
        ("User-agent: *\nCrawl-delay: 10s", "bad_crawl_delay", 2),
        ("User-agent: *\nDisallow: admin/", "bad_path", 2),
        ("Sitemap: ftp://a.test/s.xml", "bad_sitemap", 1),
    ],
)
def test_warnings(text, code, line):
    assert [(each.code, each.line) for each in parse(text).warnings] == [(code, line)]


def test_an_html_shell_allows_everything():
    robots = parse("<div>\nDisallow: /\n</div>", content_type="text/html; charset=utf-8")
    assert robots.allows(f"{SITE}/") and robots.warnings[0].code == "html"
    assert ALLOW_ALL.allows(f"{SITE}/") and ALLOW_ALL.deciding_line(f"{SITE}/") is None


def test_a_tidy_file_has_no_warnings_and_a_bad_one_few():
    tidy = "User-agent: A\n\nUser-agent: CCBot\nContent-Signal: search=yes\nDisallow:\n"
    assert parse(tidy, content_type="text/html").warnings == []
    assert len(parse("Disallow: /\n" * 1000).warnings) == MAX_WARNINGS


def test_too_many_rules_forbid_more_and_never_less():
    numbers = range(3 * MAX_RULES)
    robots = parse("User-agent: *\n" + "".join(f"Disallow: /item/{n}$\n" for n in numbers))
    assert [warning.code for warning in robots.warnings] == ["too_many_rules"]
    assert not any(robots.allows(f"{SITE}/item/{n}") for n in numbers[::997])
    assert robots.deciding_line(f"{SITE}/item/29999").text.startswith("Disallow: /item/2999")
    assert robots.allows(f"{SITE}/about")


def test_patterns_built_to_be_slow():
    assert allowed(f"Disallow: /{'*a' * 500}*b", "/" + "a" * 4000)
    rules = "".join(f"Disallow: /x*{'a' * 30}{n}a\n" for n in range(2000))
    robots = parse(f"User-agent: *\n{rules}")
    assert robots.allows(f"{SITE}/x{'a' * 100}") and robots.allows(f"{SITE}/y{'a' * 4000}")
    too_costly = f"{SITE}/x{'a' * 4000}"
    assert not robots.allows(too_costly) and robots.deciding_line(too_costly)


@pytest.mark.parametrize("limit", ["MAX_RULE_CHARACTERS", "MAX_WILDCARD_WORK"])
def test_a_verdict_of_simplified_rules_says_so(tmp_path, monkeypatch, limit):
    (file := tmp_path / "robots.txt").write_text("User-agent: *\nDisallow: /docs/*.pdf")
    urls = ["/docs/a.pdf", "/about"]
    assert [each.simplified for each in judge(file, urls, "CCBot").urls] == [False, False]
    monkeypatch.setattr(f"ccbot_py.robots.paths.{limit}", 10)
    ruling = judge(file, urls, "CCBot")
    assert [each.simplified for each in ruling.urls] == [True, False]
    assert "simplified" in ruling.lines()[0]


@pytest.mark.parametrize(
    ("more", "codes"),
    [
        ("Sitemap: /a", []),
        ("Sitemap: /b", ["too_many_sitemaps"]),
        ("Sitemap: /a#", ["too_long"]),
    ],
)
def test_what_is_not_read_is_named(tmp_path, monkeypatch, more, codes):
    monkeypatch.setattr("ccbot_py.robots.rules.MAX_SITEMAPS", 1)
    monkeypatch.setattr("ccbot_py.robots.judge.MAX_BYTES", 23)
    (file := tmp_path / "robots.txt").write_bytes(f"Sitemap: /a\n{more}".encode())
    assert [warning.code for warning in judge(file, ["/"], "CCBot").warnings] == codes


def test_the_command(tmp_path):
    file = tmp_path / "robots.txt"
    rules = "User-agent: *\nDisallow: /*?sid= #\x1b[2J\nCrawl-delay: 500\nSitemap: /s.xml\n"
    file.write_text(f"{rules}User-agent: Other\nDisallow: /b\n", encoding="utf-8")
    result = ccbot_json("robots", file, "a.test/?sid=1", "/b")
    assert (result["crawl_delay"], result["sitemaps"]) == (500, ["https://a.test/s.xml"])
    verdicts = [(each["url"], each["allowed"], each["line"]) for each in result["urls"]]
    assert verdicts == [("a.test/?sid=1", False, 2), ("/b", True, None)]
    assert "\x1b" not in ccbot("robots", file, "/?sid=1").stdout
    assert "(line 6: Disallow: /b)" in ccbot("robots", file, "/b", "--agent", "other").stdout
    assert "ftp://a" in ccbot("robots", file, "ftp://a", status=2).stderr
    assert "cannot read" in ccbot("robots", tmp_path / "none", "/", status=2).stderr
