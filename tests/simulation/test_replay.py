"""The replay in a real browser, against the funnel and the servers' own log."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from ccbot_py import simulate
from ccbot_py.simulation import months
from ccbot_py.simulation.servers import Servers
from tests.support.browser import PHONE, fits, open_tab, serious_violations

# Press Step to the end, noting what the page shows each time.
STEP_THROUGH = """() => {
    const text = (selector) => document.querySelector(selector).textContent;
    const seen = [];
    while (!/step (\\d+) of \\1$/.test(text("#clock"))) {
        document.querySelector("#step").click();
        seen.push([text("#speaker"), text("#words"), text("tr.current .queue"),
                   text("tr.current td:last-child")]);
    }
    return seen;
}"""


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    """The result, and each month's servers."""
    servers = []

    def keep(web):
        servers.append(Servers(web))
        return servers[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(months, "Servers", keep)
        changes = {"web.retry_after": 0.5, "kinds.rate_limited": 0.3, "web.brief_refusals": 0.5}
        run = simulate("classroom", months=2, changes=changes, dir=tmp_path_factory.mktemp("run"))
    return run, servers


@pytest.fixture
def page(browser, crawl):
    tab = browser.new_page(viewport={"width": 1280, "height": 720})
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(f"file://{crawl[0].page}")
    tab.click("text=Watch the crawler decide")
    tab.wait_for_selector("#hosts tr")
    yield tab
    assert [url.rpartition("/")[2] for url in requests if url.startswith(("file", "http"))] == [
        "index.html",
        "replay.html",
    ]
    assert not errors
    tab.close()


def counts(page, funnel):
    return {status: int(page.inner_text(f"#count-{status}")) for status in funnel.status}


def test_each_month_ends_with_the_funnels_counts_and_empty_queues(page, crawl):
    for number, funnel in enumerate(crawl[0].crawls):
        page.select_option("#scene", index=number)
        assert set(counts(page, funnel).values()) == {0}
        assert sum(map(int, page.locator(".queue").all_inner_texts())) == funnel.fetch_list
        page.press("#time", "End")
        assert counts(page, funnel) == funnel.status
        assert set(page.locator(".queue").all_inner_texts()) == {"0"}
    assert page.evaluate("document.documentElement.scrollHeight") == 720
    assert "link farm" not in page.inner_text("main")  # this web has none


def test_its_waits_are_the_gaps_in_the_servers_log(page, crawl):
    log, told = defaultdict(list), defaultdict(list)
    for hit in crawl[1][-1].log:
        log[hit.site.host.removeprefix("www.")].append(hit)
    for host, words, queue, state in page.evaluate(STEP_THROUGH):
        assert int(queue) >= 0
        if words.startswith("Asks"):
            told[host.rstrip(":")].append((words, int(queue), state))

    reasons = set()
    for host, hits in log.items():
        refusals = 0
        assert len(told[host]) == len(hits)
        for (hit, following), (words, queue, state) in zip(
            pairwise(hits), told[host], strict=False
        ):
            wait, why = re.search(r"Waits ([\d.]+) s: (.*)\.$", words).groups()
            gap = following.start - hit.end
            assert f" {hit.reply.status} " in words
            assert float(wait) < gap + 0.002
            if queue:  # with none, the host also waits for a redirect to bring it work
                assert float(wait) == pytest.approx(gap, abs=0.002)
                assert state == f"waits {wait} s: {why}"
            refusals = refusals + 1 if hit.reply.what == "overloaded" else 0
            assert why.startswith("fourth") <= (refusals == 4)
            assert ("Retry-After" in why) <= (float(wait) == hit.reply.retry_after)
            assert ("Crawl-delay" in why) == (float(wait) == hit.site.crawl_delay)
            reasons.add(why)
    assert reasons >= {"the usual delay", "its Crawl-delay", "its Retry-After"}
    assert reasons >= {"fourth 503 in a row", "slowed by earlier refusals"}


def test_play_step_back_and_following_one_host(page):
    page.click("#hosts >> text=acorn2.test >> nth=0")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#speaker") == "acorn2.test:"
    page.click("#back")
    page.click("#back")
    assert "robots.txt" in page.inner_text("#words")
    assert page.locator("#graph g.current").get_attribute("data-domain") == "acorn2.test"

    page.select_option("#speed", "30")
    page.click("#play")
    page.wait_for_function("() => document.querySelector('#time').value > 20")
    page.click("text=Pause")
    assert int(page.inner_text("#count-success")) > 0


def test_both_pages_fit_a_phone_and_axe_finds_nothing_serious(browser, crawl):
    with open_tab(browser, viewport=PHONE) as tab:
        for name in "index.html", "replay.html":
            tab.goto(Path(crawl[0].page).with_name(name).as_uri())
            assert fits(tab) and serious_violations(tab) == [], name


def test_a_least_delay_is_not_taken_for_back_off(tmp_path):
    changes = {"min_delay": 7, "web.domains": 2, "seed_urls": 5}
    simulate("classroom", months=1, changes=changes, dir=tmp_path)
    replay = (tmp_path / "stats/replay.html").read_text("utf-8")
    assert set(re.findall(r"Waits 7 s: (.*?)\.", replay)) == {"the usual delay"}


def test_a_start_page_that_is_asked_for_again_is_told_as_that(tmp_path):
    changes = {"web.domains": 2, "web.giants": 0, "web.outages": 1, "seed_urls": 0}
    simulate("revisits", months=1, changes=changes, dir=tmp_path)
    replay = (tmp_path / "stats/replay.html").read_text("utf-8")
    first, *_, last = re.findall(r"Asks for /, .*?ait", replay)
    assert first.startswith("Asks for /, the last URL in its queue. 503")
    assert "the URL stays in the queue" in first
    assert "kept for a later crawl" in last
