"""Which sitemaps are requested, and where their reading ends."""

from tests.rules.webs import A, B, open_web
from tests.support.webs import Reply, page, plain, redirect

ROBOTS = f"{A}/robots.txt"


def announcing(*paths):
    return plain("".join(f"Sitemap: {path}\n" for path in paths))


def index_of(url):
    return plain(f"<sitemapindex><sitemap><loc>{url}</loc></sitemap></sitemapindex>")


def three_sitemaps():
    """Each lists ten pages."""
    web = open_web({ROBOTS: announcing("/map0", "/map1", "/map2")})
    for n in range(3):
        web.pages[f"{A}/map{n}"] = plain("\n".join(f"{A}/page{n}{m}" for m in range(10)))
    return web


def test_robots_txt_binds_sitemaps_too(tmp_path):
    web = open_web({ROBOTS: plain("User-agent: *\nDisallow: /map\nSitemap: /map")})
    web.crawl(tmp_path, A)
    assert web.page_urls() == [f"{A}/"]


def test_sitemaps_can_be_turned_off(tmp_path):
    web = three_sitemaps()
    web.crawl(tmp_path, A, sitemaps=False)
    assert web.page_urls() == [f"{A}/"]


def test_a_host_that_only_stores_our_sitemap_keeps_its_own_unread(tmp_path):
    web = open_web({ROBOTS: announcing(f"{B}/ours"), f"{B}/robots.txt": announcing("/theirs")})
    web.crawl(tmp_path, A)
    assert web.urls(B) == [f"{B}/robots.txt", f"{B}/ours"]


def test_indexes_within_indexes_end_three_levels_down(tmp_path):
    web = open_web({f"{A}/map{n}": index_of(f"{A}/map{n + 1}") for n in range(9)})
    web.pages[ROBOTS] = announcing("/map0")
    web.crawl(tmp_path, A)
    assert web.urls("map") == [f"{A}/map{n}" for n in range(4)]


def test_a_sitemaps_redirects_end_like_a_pages(tmp_path):
    web = open_web({f"{A}/map{n}": redirect(f"/map{n + 1}") for n in range(9)})
    web.pages[ROBOTS] = announcing("/map0")
    web.crawl(tmp_path, A)
    assert web.urls("map") == [f"{A}/map{n}" for n in range(5)]


def test_reading_ends_at_the_limit_on_urls(tmp_path):
    web = three_sitemaps()
    web.crawl(tmp_path, A, sitemap_max_urls=20)
    assert web.urls("map") == [f"{A}/map0", f"{A}/map1"]


def test_reading_ends_at_the_limit_on_files(tmp_path):
    web = three_sitemaps()
    web.crawl(tmp_path, A, sitemap_max_files=2)
    assert web.urls("map") == [f"{A}/map0", f"{A}/map1"]


def test_reading_ends_once_the_budget_is_covered(tmp_path):
    web = three_sitemaps()
    web.crawl(tmp_path, A, max_pages=5)
    assert web.urls("map") == [f"{A}/map0"]


def test_an_error_page_is_no_sitemap(tmp_path):
    web = open_web({ROBOTS: announcing("/map"), f"{A}/map": Reply(404, f"{A}/named")})
    web.crawl(tmp_path, A)
    assert web.page_urls() == [f"{A}/", f"{A}/map"]


def test_the_limit_for_pages_does_not_cut_a_sitemap(tmp_path):
    long_map = plain(f"{A}/again\n" * 200 + f"{A}/last")
    web = open_web({ROBOTS: announcing("/map"), f"{A}/map": long_map, f"{A}/": page()})
    web.crawl(tmp_path, A, content_limit=2000)
    assert f"{A}/last" in web.urls()
