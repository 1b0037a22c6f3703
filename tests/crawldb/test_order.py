"""Ranks set budgets and order."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccbot_py.policies.budget import apportion
from ccbot_py.urls.domains import registered_domain
from ccbot_py.urls.parts import host
from tests.support.cli import ccbot_json
from tests.support.webs import Web, page

HEADER = "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\t#n_hosts\n"
FANS = [f"https://fan{n}.test/" for n in range(6)]
LOVED, LONELY, FARM = "https://loved.test/", "https://lonely.test/", "https://farm.test/"
FARM_HOSTS = [f"https://s{n}.farm.test/" for n in range(200)]


def neighbourhood():
    inside = [f"/{n}" for n in range(200)]
    pages = {fan: page(LOVED) for fan in FANS} | {LOVED: page(*inside), LONELY: page(*inside)}
    pages |= {url: page(FARM, *FARM_HOSTS) for url in (FARM, *FARM_HOSTS)}
    return Web(pages, lambda url: page())


def pages_by_domain(web):
    return Counter(registered_domain(host(url)) for url in web.page_urls())


@pytest.mark.parametrize("rounds", [None, 1])
def test_a_well_linked_domain_gets_more_and_goes_first_and_a_farm_gains_nothing(tmp_path, rounds):
    web = neighbourhood()
    web.crawl(tmp_path, LONELY, FARM, *FANS, LOVED, scope="web", rounds=1)
    web.log.clear()
    result = web.crawl(tmp_path, max_pages=90, rounds=rounds)
    pages = pages_by_domain(web)
    assert result.fetch_total == 90
    assert pages["loved.test"] > pages["lonely.test"]
    assert abs(pages["farm.test"] - pages["lonely.test"]) <= 1
    assert web.page_urls()[0].startswith(LOVED)


def test_a_first_run_is_ranked_as_it_goes(tmp_path):
    web = neighbourhood()
    web.crawl(tmp_path, LONELY, FARM, *FANS, LOVED, scope="web", max_pages=150)
    pages = pages_by_domain(web)
    assert pages["loved.test"] > pages["lonely.test"]
    assert pages["farm.test"] <= pages["lonely.test"] + 1


def test_a_ranks_file_replaces_our_graph(tmp_path):
    ranks = tmp_path / "ranks.txt"
    lines = "1\t3.1E7\t1\t0.01\ttest.lonely\t1\n100\t2.0E7\t90\t1E-5\ttest.loved\t1\n"
    ranks.write_text(HEADER + lines, encoding="utf-8")
    web = neighbourhood()
    web.crawl(tmp_path / "crawl", LONELY, *FANS, LOVED, max_pages=116, ranks=ranks)
    pages = pages_by_domain(web)
    assert (pages["lonely.test"], pages["loved.test"]) == (100, 10)


def test_ccbot_rank_adopts_a_ranks_file_until_it_is_run_without_one(tmp_path):
    ranks, crawl = tmp_path / "ranks.txt", tmp_path / "crawl"
    ranks.write_text(HEADER + "77\t2.0E7\t90\t1E-5\ttest.loved\t1\n", encoding="utf-8")
    neighbourhood().crawl(crawl, LOVED, rounds=1)
    for options, position in (["--ranks", ranks], 77), ([], 1):
        ccbot_json("rank", *options, "-d", crawl)
        assert ccbot_json("generate", "--explain", LOVED, "-d", crawl)["domain_rank"] == position


def test_seed_scores_choose_among_equal_domains(tmp_path):
    seeds = tmp_path / "seeds.txt"
    lines = [f"{fan}\tnutch.score={score}" for fan, score in zip(FANS, "152634", strict=True)]
    seeds.write_text("\n".join(lines), encoding="utf-8")
    web = Web(fallback=lambda url: page())
    web.crawl(tmp_path / "crawl", seeds_file=seeds, max_pages=3)
    assert web.page_urls() == [FANS[3], FANS[1], FANS[5]]


def test_explain_gives_the_terms_and_the_limit_that_cuts(tmp_path):
    web = neighbourhood()
    web.crawl(tmp_path, LOVED, rounds=1)
    with web.stages(tmp_path, max_pages=5) as stages:
        first, last, home = (stages.explain(LOVED + name) for name in ("0", "199", ""))
    assert (first.selected, last.cut_by, home.cut_by) == (True, "max_pages", "not-due")
    assert first.sort_value == pytest.approx(first.score_terms["inlinks"] + 0.2)


def test_a_policy_from_a_file_sets_the_order(tmp_path):
    policy = tmp_path / "deep.py"
    policy.write_text(
        "from ccbot_py.policies.scoring import Harmonic\n"
        "class Deep(Harmonic):\n    def score(self, pages): return {'depth': pages.depth}\n",
        encoding="utf-8",
    )
    web = Web({LOVED: page("/a", "/b"), LOVED + "a": page("/deep")})
    web.crawl(tmp_path / "crawl", LOVED, scoring=f"{policy}:Deep")
    assert web.page_urls() == [LOVED + name for name in ("", "a", "deep", "b")]


domains = st.tuples(st.floats(1e-4, 1), st.integers(0, 50), st.integers(0, 500))


@given(st.lists(domains, min_size=1, max_size=30), st.integers(0, 2000))
def test_a_budget_is_spent_exactly_and_more_weight_never_gets_less(rows, pages):
    weight, taken, demand = (np.array(column) for column in zip(*rows, strict=True))
    share = apportion(pages, weight, taken, demand, np.zeros(len(rows)))
    assert share.sum() == min(pages, demand.sum())
    assert ((share >= 0) & (share <= demand)).all()
    for heavy in np.flatnonzero(share < demand):
        lighter = (weight < weight[heavy] * 0.999) & (share > 0)
        assert ((taken + share)[lighter] <= taken[heavy] + share[heavy]).all()
