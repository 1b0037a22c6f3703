"""Nothing that a directory remembers may silently change what the user typed."""

import pytest

from ccbot_py import UsageError
from ccbot_py.pipeline.plan import make_plan
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.policies.scoring import Harmonic
from tests.support.cli import ccbot
from tests.support.sites import folder
from tests.support.webs import Web, crawl, page, plain, reasons

SITE = "https://tea.example"
CLOSED = plain("User-agent: *\nDisallow: /")


@pytest.fixture
def draft(tmp_path):
    (tmp_path / "draft.txt").write_text("User-agent: *\nDisallow: /no", encoding="utf-8")
    return tmp_path / "draft.txt"


@pytest.fixture
def public(tmp_path):
    return folder(tmp_path / "public", {"index.html": "<a href=/no>no</a>", "no.html": "No"})


def closed_web():
    robots = {f"http://{name}/robots.txt": CLOSED for name in "ab"}
    return Web(robots, lambda url: page("/1", "/2", "/3", "/no"))


def interrupted(*targets, values=None, **options):
    plan = make_plan(targets, values={"only_warc": True} | (values or {}), **options)
    plan.watcher = lambda row, _: row.url.endswith("/") and plan.stop.set()
    with open_stages(plan) as stages:
        assert stages.crawl().interrupted


def test_a_robots_file_never_speaks_for_another_site(tmp_path, draft):
    web = closed_web()
    with web.serve() as at:
        assert crawl(at("a"), dir=tmp_path / "d", robots=draft).status["success"] == 4
        crawl(at("b"), dir=tmp_path / "d")
    assert web.urls("//b") == ["http://b/robots.txt"]


def test_nor_for_a_site_that_an_earlier_command_named(tmp_path, draft):
    web = closed_web()
    with web.serve() as at:
        crawl(at("b"), dir=tmp_path / "d")
        crawl(at("a"), dir=tmp_path / "d", robots=draft, refetch=True)
    assert web.urls("//b") == ["http://b/robots.txt"] * 2


@pytest.mark.parametrize("first", [crawl, interrupted])
def test_nor_for_a_live_site_in_a_later_run(tmp_path, draft, first):
    web = closed_web()
    with web.serve() as at:
        first(at("a"), dir=tmp_path / "d", robots=draft)
        web.log.clear()
        crawl(dir=tmp_path / "d", refetch=True)
    assert web.urls() == ["http://a/robots.txt"]


def test_it_holds_for_the_rest_of_its_run_which_says_so(tmp_path, draft):
    web = closed_web()
    with web.serve() as at:
        interrupted(at("a"), dir=tmp_path / "d", robots=draft, values={"delay": 0.05})
        summary = ccbot("crawl", "-d", tmp_path / "d").stdout
    assert f"robots.txt of a.localhost was read from {draft}" in summary
    assert (web.urls("robots"), len(set(web.urls()))) == ([], 4)


def test_it_stays_with_a_folder_until_the_folder_is_named_without_it(tmp_path, draft, public):
    options = {"dir": tmp_path / "d", "refetch": True}
    crawl(public, as_=SITE, robots=draft, **options)
    crawl(**options)
    assert reasons(tmp_path / "d")[f"{SITE}/no"] == "robots-disallow"
    crawl(public, as_=SITE, **options)
    assert reasons(tmp_path / "d")[f"{SITE}/no"] == "ok"


@pytest.mark.parametrize("by_file", [False, True])
def test_a_live_name_never_means_a_remembered_folder(tmp_path, public, by_file):
    web = Web(fallback=lambda url: page())
    with web.serve() as at:
        (tmp_path / "seeds").write_text(at("a"), encoding="utf-8")
        named = {"seeds": tmp_path / "seeds"} if by_file else {}
        targets = [] if by_file else [at("a")]
        crawl(public, as_=at("a"), dir=tmp_path / "d")
        with pytest.raises(UsageError, match=f"public.*--map {at('a')}/={at('a')}/"):
            crawl(*targets, dir=tmp_path / "d", **named)
        crawl(*targets, dir=tmp_path / "d", map={at("a"): at("a")}, refetch=True, **named)
        crawl(*targets, dir=tmp_path / "d", refetch=True, **named)
    assert len(web.urls("robots.txt")) == 2


def test_an_interrupted_runs_pace_is_not_passed_on_to_another_site(tmp_path):
    web = Web(fallback=lambda url: page("/1", "/2", "/3"))
    with web.stages(tmp_path, "https://a.test", delay=0) as stages:
        stages.plan.watcher = lambda *_: stages.plan.stop.set()
        stages.crawl()
    result = web.crawl(tmp_path, "https://b.test")
    assert (result.resumed, round(min(web.gaps("b.test")))) == (False, 1)


def test_a_remembered_name_is_told(tmp_path, public):
    crawl(public, as_=SITE, dir=tmp_path / "d", agent="TeaBot")
    summary = ccbot("crawl", public, "--as", SITE, "-d", tmp_path / "d", "--refetch").stdout
    assert "From an earlier command in this directory: agent = 'TeaBot'" in summary


def test_one_folders_host_rules_are_not_passed_on_to_another(tmp_path, public):
    crawl(public, as_=SITE, dir=tmp_path / "d", static_host="netlify")
    other = folder(tmp_path / "other", {"index.html": "Other"})
    assert crawl(dir=tmp_path / "d").remembered == {"static_host": "netlify"}
    assert crawl(other, as_=SITE, dir=tmp_path / "d").remembered == {}


@pytest.mark.parametrize("again", [False, True])
def test_a_resumed_run_names_the_settings_that_it_could_not_keep(tmp_path, public, again):
    values = {"scoring": Harmonic(), "scrapy": {"DOWNLOADER_STATS": False}}
    interrupted(public, as_=SITE, dir=tmp_path / "d", values=values)
    result = crawl(dir=tmp_path / "d", **(values if again else {}))
    assert result.resumed
    assert ["scoring, scrapy" in warning for warning in result.warnings] == [True] * (not again)


def test_a_fetch_by_hand_names_them_too(tmp_path, public):
    (settings := tmp_path / "site.toml").write_text("[scrapy]\nDOWNLOADER_STATS = false")
    ccbot("inject", public, "--as", SITE, "-d", tmp_path / "d")
    ccbot("generate", "--settings", settings, "-d", tmp_path / "d")
    assert "never stored: scrapy" in ccbot("fetch", "-d", tmp_path / "d").stderr
