"""The domain graph that a simulated crawl has found, and its two rankings."""

from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ccbot_py.crawldb.ranking import link_graph
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.rank.ranks import domain_positions
from ccbot_py.simulation.results import Ranked
from ccbot_py.simulation.sites import Sites

TOP = 10


class Ranking(NamedTuple):
    domains: list[Ranked]
    links: list[tuple[str, str]]

    def top(self) -> list[Ranked]:
        """Those that lead either ranking."""
        by_harmonic = leaders(self.domains, "harmonic")
        by_pagerank = leaders(self.domains, "pagerank")
        return by_harmonic + [domain for domain in by_pagerank if domain not in by_harmonic]


def leaders(domains: list[Ranked], ranking: str) -> list[Ranked]:
    return sorted(domains, key=attrgetter(ranking))[:TOP]


def rank_domains(root: Path, sites: Sites) -> Ranking:
    with read_store(root) as store:
        graph = link_graph(store).domains()
    positions = domain_positions(graph).known if len(graph) else {}
    names = graph.names
    return Ranking(
        [Ranked(name, *positions[name], farm=sites.is_farm(name)) for name in names],
        [(names[a], names[b]) for a, b in zip(graph.sources, graph.targets, strict=True)],
    )
