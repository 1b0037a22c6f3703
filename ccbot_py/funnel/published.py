"""Common Crawl's own funnel, from the counters that it publishes in cc-crawl-statistics."""

from ccbot_py.funnel.counts import Funnel

# The count of pages released was not published with these, and stays 0.
COMMON_CRAWL = Funnel(
    crawl="CC-MAIN-2026-47",
    fetch_list=3_249_229_031,
    fetch_total=3_474_646_120,
    status={
        "success": 2_221_861_231,
        "notmodified": 14_357_704,
        "redirect": 285_029_265,
        "denied": 197_938_303,
        "failed": 188_041_094,
        "skipped": 567_418_523,
    },
    schemes={"http": 135_958_440, "https": 2_059_599_939},
    http_versions={"h2": 2_104_654_943, "http/1.0": 1_223_186, "http/1.1": 527_624_149},
    tls_versions={"tls/1.2": 209_410_856, "tls/1.3": 2_229_148_680},
    ip_versions={"IPv4": 1_756_651_434, "IPv6": 876_850_844},
    crawldb={
        "db_unfetched": 4_131_172_635,
        "db_fetched": 13_010_901_346,
        "db_gone": 1_855_224_246,
        "db_redir_temp": 234_814_335,
        "db_redir_perm": 415_449_422,
        "db_notmodified": 824_070_312,
        "db_duplicate": 1_234_236_304,
        "db_orphan": 2_011_218_816,
    },
)
