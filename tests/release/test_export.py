"""`ccbot export`, as the programs that people load it with see it."""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest

from ccbot_py import RunError, UsageError, open_release
from ccbot_py.archive import workers
from ccbot_py.release import export as exporting
from ccbot_py.release.build import build_release
from ccbot_py.release.export import export
from ccbot_py.release.index import sort
from tests.support import needs
from tests.support.captures import START, capture, files, records, write_segment
from tests.support.cli import ccbot, ccbot_json

MANUAL = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
SITE = "https://example.org"
NAMES = ["pages.jsonl", "pages.jsonl.gz", "pages.parquet"]
COLUMNS = ["url", "title", "text", "languages", "fetched", "digest", "truncated"]
ODD = "<title>=1+1 'x'</title><pre>a\u2028b\x85c\t\"d\" \\ \x1b[2J 茶 🍵</pre>"
COPIES = ["http://example.org/a", f"{SITE}/a/index.html", f"{SITE}/z", f"{SITE}/y"]
CAPTURES = [
    capture(ODD, f"{SITE}/odd", headers=[("Content-Type", "text/html; charset=utf-8")]),
    *(capture("<p>A copy", url) for url in COPIES),
    capture("<p>", f"{SITE}/empty"),
    capture("%PDF-", f"{SITE}/a.pdf", headers=[]),
    capture("<p>Not found", f"{SITE}/lost", 404),
    *(capture(f"<p>Page {n}", f"{SITE}/docs/{n:03}") for n in range(300)),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    write_segment(root, CAPTURES)
    build_release(root)
    return root


def wet_texts(root):
    found = records(root, "wet")
    return {
        head["WARC-Target-URI"]: text.decode() for head, text in found if head["WARC-Refers-To"]
    }


def load(path):
    with duckdb.connect() as database:
        table = database.sql(f"FROM '{path}'")
        assert table.columns == COLUMNS
        return [dict(zip(COLUMNS, row, strict=True)) for row in table.fetchall()]


@pytest.mark.parametrize("name", NAMES)
def test_duckdb_reads_the_text_of_the_wet(root, tmp_path, monkeypatch, name):
    monkeypatch.setattr(workers, "SMALL_CRAWL_BYTES", 0)
    export(open_release(root), tmp_path / name, keep_duplicates=True)
    rows = load(tmp_path / name)
    assert {row["url"]: row["text"] for row in rows} == wet_texts(root)
    page = open_release(root).page(f"{SITE}/odd")
    (odd,) = [row for row in rows if row["url"] == page.url]
    assert (odd["title"], odd["digest"]) == ("=1+1 'x'", page.digest)
    assert odd["fetched"] == datetime(2026, 9, 8, 9, 0, 1, tzinfo=UTC)
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("name", NAMES)
def test_pandas_reads_the_text_of_the_wet(root, tmp_path, name):
    pandas = pytest.importorskip("pandas")
    export(open_release(root), path := tmp_path / name, keep_duplicates=True)
    if name.endswith(".parquet"):
        pytest.importorskip("pyarrow")
        frame = pandas.read_parquet(path)
    else:
        frame = pandas.read_json(path, lines=True)
    assert dict(zip(frame.url, frame.text, strict=True)) == wet_texts(root)


def test_of_duplicates_the_shortest_https_url_stays(root, tmp_path, monkeypatch):
    monkeypatch.setattr(sort, "SMALL_RUN_BYTES", 5000)
    counts = export(open_release(root), path := tmp_path / "pages.jsonl")
    assert (counts.pages, counts.duplicates, counts.without_text) == (302, 3, 2)
    urls = [json.loads(line)["url"] for line in path.read_text("utf-8").splitlines()]
    assert urls == [*(f"{SITE}/docs/{n:03}" for n in range(300)), f"{SITE}/odd", f"{SITE}/y"]


@pytest.mark.parametrize("name", NAMES)
def test_a_page_that_was_cut_off_says_so(tmp_path, name):
    cut = capture("<p>The first ha", f"{SITE}/cut", truncated="length")
    write_segment(tmp_path, [cut, capture("<p>All of it", f"{SITE}/whole")])
    export(open_release(tmp_path), tmp_path / name)
    assert [row["truncated"] for row in load(tmp_path / name)] == [True, False]


def test_the_command(root, tmp_path):
    path = tmp_path / "Pages.JSONL"
    counts = ccbot_json("export", path, "-d", root, "--url", "example.org/docs/*")
    assert counts == {"file": str(path), "pages": 300, "duplicates": 0, "without_text": 0}
    first = json.loads(path.read_bytes().splitlines()[0])
    assert (first["title"], first["fetched"]) == ("", "2026-09-08T09:00:01Z")
    assert "duplicates: 3 (--duplicates keeps them)" in ccbot("export", path, "-d", root).stdout


@pytest.mark.parametrize("name", NAMES)
def test_only_an_export_is_replaced(root, tmp_path, name):
    folder = tmp_path / "it's [k=v]"
    folder.mkdir()
    release, path = open_release(root), folder / name
    path.touch(0o600)
    mode = path.stat().st_mode
    export(release, path, f"{SITE}/odd")
    small = path.stat().st_size
    export(release, path)
    assert path.stat().st_size > small
    assert path.stat().st_mode == mode

    (tmp_path / name).write_bytes(path.read_bytes())
    labelled = tmp_path / f"labelled-{name}"
    with duckdb.connect() as database:
        form = "parquet" if name.endswith(".parquet") else "json"
        database.sql(
            f"COPY (SELECT *, 1 AS label FROM '{tmp_path / name}') TO '{labelled}' (FORMAT {form})"
        )
    for theirs in (labelled.read_bytes(), b"\xffnotes", gzip.compress(b"notes")[:-9], b"\n"):
        path.write_bytes(theirs)
        with pytest.raises(UsageError, match="exists and is not an export"):
            export(release, path)
        assert path.read_bytes() == theirs


def test_names_that_cannot_be_written(root, tmp_path):
    (tmp_path / "folder.parquet").mkdir()
    for name, words in (
        ("pages.csv", "end its name in .jsonl"),
        ("none/pages.jsonl", "there is no folder"),
        ("folder.parquet", "is not an export"),
    ):
        with pytest.raises(UsageError, match=words):
            export(open_release(root), tmp_path / name)
    assert os.listdir(tmp_path) == ["folder.parquet"]


@pytest.mark.parametrize("name", NAMES)
def test_an_export_that_fails_leaves_the_last_one(tmp_path, monkeypatch, name):
    root, out = tmp_path / "data", tmp_path / "out"
    out.mkdir()
    write_segment(root, CAPTURES)
    release, path = open_release(root), out / name
    export(release, path)
    before = path.read_bytes()

    with pytest.raises(RunError, match=r"no page with text that matches example.org/typo/"):
        export(release, path, "example.org/typo/*")
    with pytest.raises(UsageError, match=r"no host; write it like example.org/docs/\*"):
        export(release, path, "/docs/*")

    make_row = exporting.ExportRow

    def interrupt(url, *fields):
        if url.endswith("250"):
            raise KeyboardInterrupt
        return make_row(url, *fields)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(exporting, "ExportRow", interrupt)
        export(release, path)

    (warc,) = files(root, "warc")
    warc.write_bytes(warc.read_bytes()[:-5000])
    with pytest.raises(RunError, match=re.escape(warc.name)):
        export(release, path)
    assert (os.listdir(out), path.read_bytes()) == ([name], before)


def test_the_examples_in_the_manual(tmp_path):
    pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    site = needs.folder(needs.APACHE_DOC) / "en"
    ccbot("crawl", site, "--as", SITE, cwd=tmp_path)
    commands = re.findall(r"^ccbot (export .*)", MANUAL, re.M)
    for command in commands:
        ccbot(*shlex.split(command), cwd=tmp_path)
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
    assert len(commands) >= 2 and len(examples) >= 2
    for code in examples:
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
        assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    wet = wet_texts(tmp_path / "ccbot-data")
    rows = load(tmp_path / "pages.parquet")
    assert len(rows) > 200
    assert all(row["text"] == wet[row["url"]] for row in rows)
    assert {row["text"] for row in rows} == set(wet.values())


def test_own_text_has_text_files_and_of_copies_the_canonical_page(tmp_path):
    def article(url, canonical, menu):
        head = f'<title>Tea</title><link rel="canonical" href="{canonical}"><nav>{menu}</nav>'
        return capture(f'{head}<main><p>Read <a href="/more">more</a>.</main>', SITE + url)

    def file(url, text, media_type):
        return capture(text, SITE + url, headers=[("Content-Type", media_type)])

    captures = [
        article("/a", "/the-article", "One menu"),
        article("/the-article", "/the-article", "Another"),
        capture("<title>App</title><nav>Menu</nav><div id=root></div>", f"{SITE}/shell"),
        file("/notes.txt", "Warm <b>the</b> pot.\r\n", "text/plain"),
        file("/readme.md", "# Kettles\n\nThey *boil*.\n", "text/markdown"),
        file("/served-badly.md", "# Cups\n\nThey hold.\n", "application/octet-stream"),
        file("/data.json", '{"a": 1}', "application/json"),
    ]
    write_segment(tmp_path, captures)
    release, path = open_release(tmp_path), tmp_path / "pages.jsonl"
    files = [
        (f"{SITE}/notes.txt", "", "Warm <b>the</b> pot.\n"),
        (f"{SITE}/readme.md", "Kettles", "# Kettles\n\nThey *boil*.\n"),
        (f"{SITE}/served-badly.md", "Cups", "# Cups\n\nThey hold.\n"),
    ]
    page = release.page(f"{SITE}/the-article")
    assert page.main_text == "Tea\nRead more.\n"
    assert page.markdown == f"# Tea\n\nRead [more]({SITE}/more).\n"
    assert release.page(f"{SITE}/data.json").markdown == ""

    counts = export(release, path, text="main")
    assert (counts.pages, counts.duplicates, counts.without_text) == (4, 1, 2)
    rows = [(row["url"], row["title"], row["text"]) for row in load(path)]
    assert rows == [*files, (page.url, "Tea", page.main_text)]
    ccbot("export", path, "-d", tmp_path, "--text", "markdown", "--duplicates")
    texts = [page.markdown, *(text for _, _, text in files), page.markdown]
    assert [row["text"] for row in load(path)] == texts


def test_pages_that_are_past_a_limit_are_counted(tmp_path):
    long_links = f'<base href="https://a.example/{"a" * 3000}/">' + "<a href=b>Tea</a> " * 4000
    pages = {"links": long_links, "tags": "Pots" + "<br>" * 300_001, "plain": "<p>Cups"}
    write_segment(tmp_path, [capture(body, f"{SITE}/{name}") for name, body in pages.items()])
    counts = export(open_release(tmp_path), tmp_path / "pages.jsonl", text="markdown")
    assert (counts.pages, counts.simplified) == (3, 2)


def test_pages_that_have_lost_their_content_and_text_files_are_counted(tmp_path):
    notes = capture("Warm the pot.", f"{SITE}/a.txt", headers=[("Content-Type", "text/plain")])
    write_segment(tmp_path, [notes, *(capture(f"<p>{n}", f"{SITE}/{n}") for n in "abcd")])
    statuses, then = {"a": 403, "b": 403, "c": 404, "never": 404}, START + 3600
    answers = [capture("", f"{SITE}/{n}", status, ended=then) for n, status in statuses.items()]
    write_segment(tmp_path, answers, start=then)
    assert ccbot("export", "a.jsonl", "-d", tmp_path, cwd=tmp_path).stdout.splitlines() == [
        "Pages written to a.jsonl: 1",
        "Left out for their status at the latest visit: 2 with 403, 1 with 404",
        "Left out as text files: 1 (--text main keeps them)",
    ]
    for path, why in ("a", "answered 403 at the latest visit"), ("a.txt", "--text main"):
        with pytest.raises(RunError, match=why):
            export(open_release(tmp_path), tmp_path / "a.jsonl", f"{SITE}/{path}")


def test_in_markdown_a_copy_has_the_same_links_and_pictures_too(tmp_path):
    pages = {
        "a": ("a.zip", "a.png"),
        "copy/a": ("a.zip", "a.png"),
        "copy/of/a": ("../../a.zip", f"{SITE}/a.png"),
        "file": ("b.zip", "a.png"),
        "picture": ("a.zip", "b.png"),
    }
    form = "<main>Get <a href={}>the file</a>.<img src={}></main>"
    write_segment(tmp_path, [capture(form.format(*pages[n]), f"{SITE}/{n}") for n in pages])
    export(open_release(tmp_path), path := tmp_path / "pages.jsonl", text="markdown")
    assert [row["url"] for row in load(path)] == [f"{SITE}/{n}" for n in ("a", "file", "picture")]
    assert export(open_release(tmp_path), path, text="main").pages == 1


def test_a_long_title_is_cut_only_in_wat(tmp_path):
    title = "Long title " * 20 + "END"
    write_segment(tmp_path, [capture(f"<title>{title}</title><p>Tea")])
    for text in "wet", "main":
        export(open_release(tmp_path), path := tmp_path / "pages.jsonl", text=text)
        assert json.loads(path.read_bytes())["title"] == title
    wat = b"".join(block for _, block in records(tmp_path, "wat"))
    assert f'"Title":"{title[:128]}"'.encode() in wat
