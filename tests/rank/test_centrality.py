import networkx as nx
import numpy as np
import pytest

from ccbot_py.rank.graph import Graph, HostGraph, simple_edges
from ccbot_py.rank.harmonic import MAX_EXACT_VERTICES, BitSets, grow_balls, harmonic_centrality
from ccbot_py.rank.pagerank import pagerank
from ccbot_py.rank.ranks import domain_positions


def hosts(*links, extra=()):
    pairs = [link.split(">") for link in links]
    return HostGraph.from_edges([a for a, _ in pairs], [b for _, b in pairs], extra)


def random_graph(vertices, edges, seed, skew=3):
    random = np.random.default_rng(seed)
    sources = random.integers(vertices, size=edges, dtype=np.int32)
    targets = (vertices * random.random(edges) ** skew).astype(np.int32)
    return Graph([str(n) for n in range(vertices)], *simple_edges(sources, targets))


def test_inlinks_count():
    assert harmonic_centrality(hosts("a>b", "b>c")).tolist() == [0, 1, 1.5]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [(1, 0), (5, 0), (2, 4), (64, 70), (65, 900), (200, 400)])
def test_small_graphs_equal_networkx(size, seed):
    graph = random_graph(*size, seed, skew=seed + 1)
    peer = nx.empty_graph(len(graph), nx.DiGraph)
    peer.add_edges_from(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    harmonic, rank = nx.harmonic_centrality(peer), nx.pagerank(peer, tol=1e-12, max_iter=500)
    assert harmonic_centrality(graph) == pytest.approx([harmonic[n] for n in peer], abs=1e-9)
    assert pagerank(graph) == pytest.approx([rank[n] for n in peer], abs=1e-7)


def test_a_long_chain_is_exact_to_its_end():
    chain = hosts(*(f"h{n:03}>h{n + 1:03}" for n in range(300)))
    assert harmonic_centrality(chain)[-1] == pytest.approx(sum(1 / n for n in range(1, 301)))


def test_hyperball_orders_twenty_thousand_vertices_as_the_exact_method_does():
    graph = random_graph(20_000, 200_000, seed=1)
    exact, estimate = grow_balls(graph, BitSets(len(graph))), harmonic_centrality(graph)
    ranks = [np.argsort(np.argsort(values, kind="stable")) for values in (exact, estimate)]
    assert not np.array_equal(exact, estimate)
    assert np.corrcoef(ranks)[0, 1] >= 0.99
    assert estimate.sum() == pytest.approx(exact.sum(), rel=0.15)
    assert np.array_equal(exact == 0, estimate == 0)


def test_the_seed_fixes_the_estimate():
    graph = random_graph(MAX_EXACT_VERTICES + 1, 6000, seed=1)
    assert np.array_equal(harmonic_centrality(graph), harmonic_centrality(graph))
    assert not np.array_equal(harmonic_centrality(graph), harmonic_centrality(graph, seed=1))


def test_equal_domains_share_a_position_and_unknown_ones_tie_with_the_unlinked():
    graph = hosts("a.org>b.org", "a.org>c.org", "b.org>www.d.org", "c.org>d.org").domains()
    positions = domain_positions(graph)
    names = ["d.org", "b.org", "c.org", "a.org", "new.org"]
    assert [positions.of(name) for name in names] == [1, 2, 2, 4, 4]
    assert [positions.pagerank_of(name) for name in names] == [1, 2, 2, 4, 4]


def test_an_empty_graph_ranks_everything_first():
    assert domain_positions(hosts()).of("a.org") == 1


def test_a_farm_of_subdomains_gains_its_domain_nothing():
    web = ["a.org>b.org", "b.org>farm.com", "c.org>b.org"]
    farm = [f"s{n}.farm.com>{to}" for n in range(200) for to in ("farm.com", f"s{n // 2}.farm.com")]
    assert domain_positions(hosts(*web, *farm)) == domain_positions(hosts(*web))


def test_addresses_and_local_names_are_domains_of_their_own():
    graph = hosts("127.0.0.1>127.0.0.2", "localhost>a.test", extra=["[::1]", "www.a.test"])
    assert set(graph.domains().names) == {"127.0.0.1", "127.0.0.2", "localhost", "a.test", "[::1]"}
