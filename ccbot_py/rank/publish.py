"""The web graph's files, named and laid out as in Common Crawl's projects/hyperlinkgraph/."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import numpy as np
from numpy.typing import NDArray

from ccbot_py.files import atomic_write
from ccbot_py.rank.graph import Graph, HostGraph
from ccbot_py.rank.harmonic import harmonic_centrality
from ccbot_py.rank.pagerank import pagerank
from ccbot_py.urls.domains import reverse_host

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RANKS_HEADER = "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev"
_LINES_AT_ONCE = 1 << 16


def graph_name(crawl_ids: Iterable[str]) -> str:
    """`cc-main-2026-may-jun-jul`, or `cc-main-2025-26-nov-dec-jan` across a new year."""
    months = sorted({_month(crawl_id) for crawl_id in crawl_ids})
    first, last = months[0][0], months[-1][0]
    years = str(first) if first == last else f"{first}-{last % 100:02}"
    return "-".join(["cc-main", years, *(_MONTHS[month - 1] for _, month in months)])


def write_graph(root: Path, crawl_ids: list[str], graph: HostGraph) -> Path:
    """Write vertices, edges and ranks of hosts and of domains. Returns the domain ranks file."""
    name = graph_name(crawl_ids)
    folder = root / "projects" / "hyperlinkgraph" / name
    # The same name each time, so that ranking again replaces a part and leaves no stale one.
    part_name = f"part-00000-{uuid5(NAMESPACE_URL, name)}-c000.txt.gz"
    for kind, text in ("vertices", _vertices(graph)), ("edges", _edges(graph)):
        part = _write(folder / "host" / kind / part_name, text)
        listing = folder / "host" / f"{name}-host-{kind}.paths.gz"
        _write(listing, [part.relative_to(root).as_posix() + "\n"])
    _write(folder / "host" / f"{name}-host-ranks.txt.gz", _ranks(graph))

    domains = graph.domains()
    stem = folder / "domain" / f"{name}-domain"
    _write(Path(f"{stem}-vertices.txt.gz"), _vertices(domains, domains.host_counts))
    _write(Path(f"{stem}-edges.txt.gz"), _edges(domains))
    return _write(Path(f"{stem}-ranks.txt.gz"), _ranks(domains, domains.host_counts))


def crawl_monday(crawl_id: str) -> date:
    year, week = map(int, crawl_id.split("-")[-2:])
    return date.fromisocalendar(year, week, 1)


def _month(crawl_id: str) -> tuple[int, int]:
    thursday = crawl_monday(crawl_id) + timedelta(days=3)  # always in the ID's year
    return thursday.year, thursday.month


def _vertices(graph: Graph, *host_counts: NDArray[Any]) -> Iterator[str]:
    return _table([np.arange(len(graph)), _reversed_names(graph), *host_counts])


def _edges(graph: Graph) -> Iterator[str]:
    return _table([graph.sources, graph.targets])


def _ranks(graph: Graph, *host_counts: NDArray[Any]) -> Iterator[str]:
    yield _RANKS_HEADER + ("\t#n_hosts\n" if host_counts else "\n")
    harmonic, rank = harmonic_centrality(graph).astype(np.float32), pagerank(graph)
    positions = _distinct_positions(harmonic)
    columns = [positions, _java_style(harmonic), _distinct_positions(rank), _java_style(rank)]
    order = np.argsort(positions)
    yield from _table(
        [column[order] for column in (*columns, _reversed_names(graph), *host_counts)]
    )


def _distinct_positions(values: NDArray[Any]) -> NDArray[np.intp]:
    """From 1 for the highest value; a tie goes to the lower ID."""
    return np.argsort(np.argsort(-values, kind="stable")) + 1


def _java_style(values: NDArray[Any]) -> NDArray[np.object_]:
    """`0.0125`, `4.2E-9`, `3.1E7`: the fewest digits that give the value back."""

    def spell(value: np.floating[Any]) -> str:
        if value == 0 or 1e-3 <= value < 1e7:
            return np.format_float_positional(value, trim="0")
        return np.format_float_scientific(value, trim="0", exp_digits=1).upper().replace("+", "")

    distinct, which = np.unique(values, return_inverse=True)
    texts: NDArray[np.object_] = np.array([spell(value) for value in distinct], object)[which]
    return texts


def _reversed_names(graph: Graph) -> NDArray[np.object_]:
    return np.array([reverse_host(name) for name in graph.names], object)


def _table(columns: Sequence[NDArray[Any]]) -> Iterator[str]:
    line = "\t".join(["%s"] * len(columns)) + "\n"
    for first in range(0, len(columns[0]), _LINES_AT_ONCE):
        cells = [column[first : first + _LINES_AT_ONCE].tolist() for column in columns]
        yield "".join(map(line.__mod__, zip(*cells, strict=True)))


def _write(path: Path, text: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
        file.writelines(piece.encode() for piece in text)
    return path
