import json
import os
import subprocess
import sys

import pytest

from ccbot_py import open_release
from ccbot_py.archive.segment import SegmentWriter
from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.errors import UsageError
from ccbot_py.release.build import build_release
from ccbot_py.release.optout import LEDGER, OptOuts, add_entries, parse_entry
from ccbot_py.release.serve.show import newest_capture
from tests.support.captures import CRAWL, START, capture, files, process, records, write_segment
from tests.support.cli import CCBOT, ccbot, ccbot_json
from tests.support.releases import index_rows, table_rows

LATER = "CC-MAIN-2026-41"
PAGE = "https://example.org/tea"
NASTY = "<pre>Tea\x1b]0;x\x07\x9b2J</pre><a href=/pots>Pots</a> <a rel=nofollow href=/ad>Ad</a>"
URLS = [
    *("https://example.org/", "http://www.example.org/", "https://example.org:8443/x"),
    *("https://example.org/docs/", "https://example.org/docs/a", "https://example.org/docs-old"),
    *("https://sub.example.org/", "https://example.org.uk/", "https://notexample.org/"),
]


def make_release(root):
    Directory(root).create()
    headers = [("Content-Type", "text/html; charset=utf-8"), ("X-Note", "\x1b[2J")]
    write_segment(root, [capture(NASTY, PAGE, headers=headers), *(capture("x", u) for u in URLS)])
    then = START + 28 * 86400
    write_segment(root, [capture("", PAGE, 304, ended=then)], crawl_id=LATER, start=then)
    build_release(root)
    return root


def lookup(root, pattern, match=None, crawl=None):
    return [page.row for page in open_release(root).lookup(pattern, match=match, crawl=crawl)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("release"))


def test_lookup_spans_crawls_newest_first(root):
    lines = ccbot("lookup", "example.org/tea", "-d", root, "--json").stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [(row["crawl"], row["status"]) for row in rows] == [(LATER, "304"), (CRAWL, "200")]
    plain = ccbot("lookup", PAGE, "-d", root, "--crawl", CRAWL).stdout
    assert plain.split() == [CRAWL, "2026-09-08", "09:00:01", "200", "text/html", PAGE]
    nothing = ccbot("lookup", "example.org/no", "-d", root)
    assert (nothing.stdout, "no captures" in nothing.stderr) == ("", True)


def test_lookup_of_a_bare_host_says_that_it_lists_only_the_home_page(root):
    assert "example.org/* lists" in ccbot("lookup", "example.org", "-d", root).stderr
    assert ccbot("lookup", "example.org/", "-d", root).stderr == ""


@pytest.mark.parametrize(
    ("pattern", "match", "numbers"),
    [
        ("example.org", None, {0, 1}),
        ("example.org/docs/*", None, {3, 4}),
        ("example.org/docs", "prefix", {3, 4, 5}),
        ("example.org", "host", {0, 1, 2, 3, 4, 5}),
        ("example.org/*", None, {0, 1, 2, 3, 4, 5}),
        ("*.example.org", None, {0, 1, 2, 3, 4, 5, 6}),
    ],
)
def test_lookup_patterns(root, pattern, match, numbers):
    found = [row["url"] for row in lookup(root, pattern, match) if row["url"] != PAGE]
    assert sorted(found) == sorted(URLS[number] for number in numbers)


def test_lookup_says_what_is_wrong(root, tmp_path):
    write_segment(tmp_path, [capture("x")], full=False)
    assert "run ccbot release" in ccbot("serve", "-d", tmp_path, status=2).stderr
    for arguments, words in (
        ((tmp_path / "none", PAGE), "holds no release"),
        ((root, "a b"), "not a URL or a pattern"),
        ((root, PAGE, "fuzzy"), "use one of exact"),
        ((root, PAGE, None, "CC-MAIN-1999-01"), f"its newest is {LATER}"),
    ):
        with pytest.raises(UsageError, match=words):
            list(lookup(*arguments))


def test_show_passes_over_a_revisit_and_escapes_control_codes(root):
    response = ccbot("show", PAGE, "-d", root).stdout
    assert response.startswith("HTTP/1.1 200 ")
    assert "X-Note: \\x1b[2J\n" in response
    assert "<pre>Tea\\x1b]0;x\\x07\\x9b2J</pre>" in response
    text = ccbot("show", PAGE, "-d", root, "--text").stdout
    assert text == "Tea\\x1b]0;x\\x07\\x9b2J\nPots Ad\n"
    links = ccbot("show", PAGE, "-d", root, "--links").stdout
    assert links == "https://example.org/pots\nhttps://example.org/ad\tnofollow\n"
    assert ccbot_json("show", PAGE, "-d", root)["body"] == NASTY
    assert "in no index" in ccbot("show", "example.org/no", "-d", root, status=3).stderr


def test_show_prefers_the_very_url_among_those_with_its_key(root):
    for url in URLS[:2]:
        assert newest_capture(open_release(root), url).url == url


def test_raw_bytes_go_to_a_pipe_but_not_to_a_terminal(root):
    command = [*CCBOT, "show", PAGE, "--raw", "-d", root]
    assert subprocess.check_output(command) == NASTY.encode()
    ends = pytest.importorskip("pty").openpty()
    assert subprocess.run(command, stdout=ends[1], stderr=subprocess.DEVNULL).returncode == 2
    for end in ends:
        os.close(end)


def test_reading_a_release_imports_nothing_heavy():
    code = "import sys, ccbot_py.release.serve.show; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"numpy", "duckdb", "twisted", "tldextract", "warcio", "turbohtml"} & set(modules)


@pytest.mark.parametrize(
    ("pattern", "kind", "numbers"),
    [
        ("https://example.org/", "url", {0, 1}),
        ("example.org/docs/a#top", "url", {4}),
        ("example.org/docs/*", "prefix", {3, 4}),
        ("Example.org", "host", {0, 1, 2, 3, 4, 5}),
        ("https://www.example.org", "host", {0, 1, 2, 3, 4, 5}),
        ("example.org:8443", "host", {2}),
        ("*.example.org", "domain", {0, 1, 2, 3, 4, 5, 6}),
    ],
)
def test_what_an_entry_covers(tmp_path, pattern, kind, numbers):
    empty = OptOuts.load(tmp_path)
    assert not empty
    add_entries(tmp_path, [parse_entry(pattern), parse_entry("other.test/a")])
    ledger = empty.refreshed()
    assert ledger.refreshed() is ledger
    assert ledger.entries[0].kind == kind
    assert {number for number, url in enumerate(URLS) if ledger.covers(url)} == numbers


@pytest.mark.parametrize("pattern", ["", "*", "word", "*.example.org/a", "*.www.a.org", "a*.org"])
def test_unclear_entries_are_refused(pattern):
    with pytest.raises(UsageError):
        parse_entry(pattern)


def test_a_ledger_edited_by_hand(tmp_path):
    path = tmp_path / LEDGER
    path.parent.mkdir()
    path.write_bytes(b"\xef\xbb\xbf# requests\r\n\r\n a.test  # by letter\r\nb.test")
    add_entries(tmp_path, [parse_entry("c.test"), parse_entry("A.test")])
    entries = OptOuts.load(tmp_path).entries
    assert [entry.pattern for entry in entries] == [f"https://{name}.test" for name in "abc"]
    path.write_bytes(b'a.test/x,2026-01-31\n"b.test/*";"2026-01-31"\n')
    assert all(map(OptOuts.load(tmp_path).covers, ["https://a.test/x", "https://b.test/y"]))
    for line in ("nonsense", "b.test c.test"):
        path.write_bytes(f"a.test\n{line}\n".encode())
        with pytest.raises(UsageError, match=f"line 2: '{line}'"):
            OptOuts.load(tmp_path)


def test_optout_reaches_every_index_while_a_crawl_holds_the_directory(tmp_path):
    root = make_release(tmp_path)
    with Directory(root).writing():
        writer = SegmentWriter(root, CRAWL, START, True, 10, lambda paths: None)
        job = writer.spec()
        for url in (PAGE, "https://new.test/"):
            writer.write(job, process(capture("x", url), job))
        writer.flush()
        warcs = [path.read_bytes() for path in files(root, "warc")]
        assert "WET files still hold" in ccbot("optout", "add", PAGE, "-d", root).stdout
        for rows in (index_rows(root), table_rows(root)):
            assert sorted(row["url"] for row in rows) == sorted(URLS)
        assert [path.read_bytes() for path in files(root, "warc")] == warcs
        writer.close()
        build_release(root, [CRAWL])
    assert sorted(row["url"] for row in index_rows(root)) == sorted([*URLS, "https://new.test/"])
    assert "opt-out ledger" in ccbot("show", PAGE, "-d", root, status=3).stderr
    (entry,) = ccbot_json("optout", "list", "-d", root)["entries"]
    assert (entry["pattern"], entry["kind"]) == (PAGE, "url")


def test_optout_names_what_left_and_first_what_differs_in_letter_case(tmp_path):
    urls = [f"https://a.test/{path}" for path in ("s/aB3", "s/Ab3", "stays", *"123456")]
    Directory(tmp_path).create()
    write_segment(tmp_path, [capture("x", url) for url in (*urls, urls[0])])
    lines = ccbot("optout", "add", urls[0], *urls[3:], "-d", tmp_path).stdout.splitlines()
    assert lines[7:10] == [
        "8 URLs left the index, such as:",
        f"  {urls[1]}  (patterns ignore letter case)",
        f"  {urls[3]}",
    ]


def test_a_crawl_does_not_fetch_what_is_opted_out(tmp_path):
    site, root = tmp_path / "site", tmp_path / "data"
    (site / "private").mkdir(parents=True)
    for name in ("index.html", "open.html", "private/a.html"):
        (site / name).write_bytes(b"<a href=/open.html>1</a><a href=/private/a.html>2</a>")
    ccbot("optout", "add", "example.org/private/*", "-d", root)
    ccbot("crawl", site, "--as", "https://example.org", "-d", root)
    requested = {headers["WARC-Target-URI"] for headers, _ in records(root, "*")}
    assert "https://example.org/open.html" in requested
    assert "https://example.org/private/a.html" not in requested
