"""Opt-outs and filters bind URLs that were accepted before them."""

import time

from tests.rules.webs import A, B, open_web
from tests.support.cli import ccbot
from tests.support.webs import page, redirect


def test_an_opt_out_added_in_mid_run_holds_for_urls_that_already_wait(tmp_path):
    def opt_out(_):
        ccbot("optout", "add", f"{A}/private/*", "-d", tmp_path)
        time.sleep(1.1)  # a crawl looks for new opt-outs once a second
        return page()

    web = open_web({f"{A}/": page("/first", "/private/1", "/last"), f"{A}/first": opt_out})
    web.crawl(tmp_path, A)
    assert web.page_urls() == [f"{A}/", f"{A}/first", f"{A}/last"]


def test_no_redirect_leads_to_a_host_that_has_opted_out(tmp_path):
    web = open_web({f"{A}/": page()})
    web.crawl(tmp_path, A)
    ccbot("optout", "add", "b.test", "-d", tmp_path)
    web.pages[f"{A}/"] = redirect(f"{B}/page")
    web.pages["https://c.test/robots.txt"] = redirect(f"{B}/robots.txt")
    web.crawl(tmp_path, "https://c.test", "https://d.test", scope="web", refetch=True)
    assert web.urls("c.test") == ["https://c.test/robots.txt"]
    assert web.urls(B) == []


def test_a_new_filter_holds_for_urls_that_the_crawldb_knows(tmp_path):
    web = open_web({f"{A}/": page("/tag/1", "/post")})
    web.crawl(tmp_path, A, rounds=1)
    web.crawl(tmp_path, exclude=["/tag/"])
    assert web.page_urls() == [f"{A}/", f"{A}/post"]
