"""What a crawl cuts, cannot read or ignores, it names."""

import gzip
import os

import pytest
from typer.testing import CliRunner

import ccbot_py
from ccbot_py.cli.main import app
from ccbot_py.cli.summary import limit_lines, summary_lines
from ccbot_py.errors import RunError
from ccbot_py.release.optout import add_entries, parse_entry
from ccbot_py.release.serve.show import describe
from ccbot_py.transport.local.replay import ArchivedPages
from ccbot_py.transport.network.proxies import ignored_proxy
from tests.support.bad_servers import CLOSE, reply, serve
from tests.support.sites import check, document, folder
from tests.support.webs import Reply, Web, crawl, page, plain, redirect

A = "https://a.test"


def test_each_limit_on_robots_txt_is_in_the_summary(tmp_path, monkeypatch):
    monkeypatch.setattr("ccbot_py.fetch.sender.ROBOTS_BYTES", 100)
    monkeypatch.setattr("ccbot_py.robots.rules.MAX_SITEMAPS", 0)
    monkeypatch.setattr("ccbot_py.robots.paths.MAX_WILDCARD_WORK", 60)
    text = "User-agent: *\nDisallow: /d*.pdf\nSitemap: /map\n" + "#" * 100
    pages = {f"{A}/robots.txt": plain(text), f"{A}/": page("/d.pdf", "/docs/long.html")}
    result = crawl(Web(pages), as_=A, dir=tmp_path)
    assert result.status["denied"] == 2
    assert result.limits == {"robots_rules": 1, "robots_size": 1, "sitemap_lines": 1}
    assert sum("robots.txt" in line for line in summary_lines(result)) == 3


def test_sitemaps_that_cannot_be_read_are_counted(tmp_path):
    packed = gzip.compress(f"{A}/a".encode())
    maps = {
        "thrice": Reply(200, gzip.compress(gzip.compress(packed))),
        "damaged": Reply(200, packed[:-12]),
        "missing": Reply(404),
        "closed": plain(f"{A}/a"),
        "moved": redirect("/sound"),
        "sound": Reply(200, packed),
    }
    text = "User-agent: *\nDisallow: /closed\n" + "".join(f"Sitemap: /{name}\n" for name in maps)
    pages = {f"{A}/{name}": reply for name, reply in maps.items()}
    web = Web(pages | {f"{A}/robots.txt": plain(text), f"{A}/": page(), f"{A}/a": page()})
    result = crawl(web, as_=A, dir=tmp_path)
    assert result.faulty_sitemaps == 4
    assert result.first_faulty_sitemap == f"{A}/thrice: the file has over 2 layers of gzip"
    assert any(result.first_faulty_sitemap in line for line in summary_lines(result))


def test_a_hosts_rule_that_is_not_applied_is_named(tmp_path):
    files = {"index.html": "Tea", "_headers": "/\n  Basic-Auth: me:sesame\n"}
    result = crawl(folder(tmp_path / "public", files), as_=A, dir=tmp_path / "d")
    (line,) = (line for line in summary_lines(result) if "Not applied" in line)
    assert "_headers" in line and "sesame" not in line


def test_a_limit_on_pages_that_are_not_due_again_needs_a_refetch():
    assert all("--refetch" in line for line in limit_lines({"max_links": 1, "content_limit": 1}))


def test_a_variable_that_is_no_setting_is_named(monkeypatch):
    for name in "CCBOT_DIR", "CCBOT_BASELINE", "CCBOT_DELAY":
        monkeypatch.setenv(name, "7")
    done = CliRunner().invoke(app, ["settings"])
    assert done.exit_code == 0 and "CCBOT_BASELINE, CCBOT_DIR" in done.stderr
    assert "CCBOT_DELAY" not in done.stderr and "7" not in done.stderr


@pytest.fixture
def environment(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


@pytest.mark.parametrize(
    ("variables", "url", "named"),
    [
        ({"https_proxy": "p"}, A, "https_proxy"),
        ({"HTTP_PROXY": "p"}, "http://a.test", "http_proxy"),
        ({"ALL_PROXY": "p", "no_proxy": "b.test"}, A, "all_proxy"),
        ({"http_proxy": "p"}, A, None),
        ({"https_proxy": ""}, A, None),
        ({"all_proxy": "p", "NO_PROXY": ".test"}, A, None),
        ({"all_proxy": "p", "no_proxy": "a.test:81"}, f"{A}:81", None),
        ({"all_proxy": "p"}, "http://localhost:8000", None),
    ],
)
def test_a_proxy_variable_is_named_if_it_would_apply(environment, variables, url, named):
    for name, value in variables.items():
        environment(name, value)
    warning = ignored_proxy([url])
    assert (warning and warning.split()[0]) == named


@pytest.mark.parametrize(
    ("arguments", "exempt", "times"),
    [
        (["crawl"], "", 1),
        (["check"], "", 1),
        (["crawl", "--map", f"{A}=http://localhost:1"], "", 0),
        (["crawl"], "a.test", 0),
        (["crawl", "--scope", "web", "--agent", "TeaBot", "--contact", A], "a.test", 1),
    ],
)
def test_that_is_said_before_any_request(
    tmp_path, environment, monkeypatch, arguments, exempt, times
):
    def stop(*_):
        raise RunError("this is where fetching would begin")

    monkeypatch.setattr("ccbot_py.pipeline.stages.crawl_loop", stop)
    environment("no_proxy", exempt)
    environment("https_proxy", "http://me:sesame@localhost:1")
    done = CliRunner().invoke(app, [*arguments, A, "-d", str(tmp_path)])
    assert "would begin" in str(done.exception)
    assert done.stderr.count("https_proxy") == times and "sesame" not in done.stderr


def test_a_body_that_breaks_off_is_counted_and_does_not_replace_a_whole_one(tmp_path):
    whole = reply(b"<p>Warm the pot.</p>" * 50 + b"<p>Pour.</p>")
    answers = {"/": whole}

    def script(asked):
        return answers.get(asked.head.split()[1].decode(), reply(b"", status="404 No")), CLOSE

    with serve(script) as server:
        ccbot_py.crawl(server.url, dir=tmp_path, delay=0)
        answers = {"/": whole[:-500], "/new": whole[:-700]}
        seeds = [server.url, server.url + "new"]
        result = ccbot_py.crawl(seeds, dir=tmp_path, delay=0, revisit=True)
    assert result.broken_off == 2
    assert any("2 pages broke off" in line for line in summary_lines(result))
    release = ccbot_py.open_release(tmp_path)
    assert [page.truncated for page in release.pages()] == [None, "disconnect"]
    said = CliRunner().invoke(app, ["export", str(tmp_path / "a.jsonl"), "-d", str(tmp_path)])
    assert "without their end: 1" in said.stdout
    assert "latest visit failed or broke off: 1" in said.stdout
    assert "(cut off: disconnect)" in describe(next(release.lookup(server.url + "new")))
    for_a_spider = ArchivedPages([(server.url, tmp_path)]).recall(server.url, 10**6)
    assert for_a_spider.body.endswith(b"Pour.</p>")


@pytest.mark.parametrize(("link", "is_said"), [("/about", True), ("/about.html", False)])
def test_a_guess_at_a_folders_host_is_named_where_it_decides(tmp_path, link, is_said):
    files = {"index.html": document(link), "about.html": document()}
    root = folder(tmp_path / "dist", files)
    crawled = crawl(root, as_=A, dir=tmp_path / "data")
    for notes in crawled.host_notes, check(root, tmp_path / "data").notes:
        assert any("/about was served from about.html" in note for note in notes) == is_said


def test_links_to_a_form_of_the_site_that_is_not_mapped_are_counted(tmp_path):
    pages = {f"{A}/": page("https://www.a.test/b", "https://other.test/", "/c"), f"{A}/c": page()}
    result = crawl(Web(pages), as_=A, dir=tmp_path)
    assert result.limits == {"map": 1} and any("--map" in line for line in summary_lines(result))


def test_a_check_of_an_archive_names_the_sites_that_it_leaves_out(tmp_path):
    web = Web({f"{A}/": page("/b"), f"{A}/b": page(), "https://z.test/": page()})
    web.crawl(tmp_path / "data", f"{A}/", "https://z.test/")
    notes = ccbot_py.check(tmp_path / "data", dir=tmp_path / "check").notes
    assert any("also holds pages of https://z.test" in note for note in notes)


@pytest.mark.parametrize(("source", "name"), [("data", "https://new.test"), ("data/crawl-data", A)])
def test_an_opt_out_holds_for_whatever_reads_the_directory(tmp_path, source, name):
    Web({f"{A}/": page("/b"), f"{A}/b": page()}).crawl(tmp_path / "data", f"{A}/")
    add_entries(tmp_path / "data", [parse_entry("a.test/b")])
    crawl(tmp_path / source, as_=name, dir=tmp_path / "copy", only_warc=False)
    assert [each.url for each in ccbot_py.open_release(tmp_path / "copy").pages()] == [f"{name}/"]
