"""Generate: choose the best of the URLs that are due, within the budgets.

Only numbers leave DuckDB. A partition's due URLs are scored and cut to the per-host limits;
then domains share what is left of the page budget.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ccbot_py.crawldb.ranking import Ranks
from ccbot_py.crawldb.store import schema
from ccbot_py.crawldb.store.manifest import Part, Run
from ccbot_py.crawldb.store.sql import Store
from ccbot_py.policies.budget import apportion, domain_is_full, site_is_full, weighted
from ccbot_py.policies.columns import Column, Pages
from ccbot_py.policies.scoring import Scoring, goes_last, sort_values
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts

SLICE_ROWS = 500_000

# Why a due URL is not on the fetch list. Each but the first is the name of a setting.
CHOSEN, CUTS = 0, ("", "hosts_per_domain", "max_depth", "max_pages_per_host", "max_pages")
_HOSTS, _DEPTH, _PER_HOST, _PAGES = range(1, 5)


@dataclass
class Candidates:
    """A partition's due URLs, best first."""

    part: Part
    row: Column  # in the Parquet file
    value: Column  # the sort value, weighted by the domain
    domain: Column  # an index into the columns below
    cut: Column  # an index into CUTS
    turn: Column  # 0 for a host's best URL, 1 for the next, ...
    # For each domain:
    names: list[str]
    weight: Column
    taken: Column


@dataclass
class Selection:
    """Every due URL in scope, each either chosen or cut by one limit."""

    candidates: list[Candidates] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(int((each.cut == CHOSEN).sum()) for each in self.candidates)

    @property
    def domains(self) -> int:
        """How many have URLs on the list."""
        return sum(len(np.unique(each.domain[each.cut == CHOSEN])) for each in self.candidates)

    @property
    def cuts(self) -> dict[str, int]:
        counts = sum(np.bincount(each.cut, minlength=len(CUTS)) for each in self.candidates)
        return {CUTS[cut]: int(n) for cut, n in enumerate(np.atleast_1d(counts)) if cut and n}


@dataclass
class Generator:
    """Selects from the CrawlDb as it is stored, and changes nothing in it."""

    store: Store
    settings: Settings
    scope: Scope
    scoring: Scoring
    ranks: Ranks

    def select(self, run: Run, limit: int | None = None) -> Selection:
        partitions = sorted(self.store.manifest.crawldb.items())
        files = [part for _, part in partitions if self._has_work(run, part)]
        if files:
            self.ranks.bring_up_to_date()
        selection = Selection(self.store.map(partial(self._candidates, run), files))
        if limit is not None and selection.size > limit:
            share_out(selection, limit, open_ended=False)
        return selection

    def _has_work(self, run: Run, part: Part) -> bool:
        due = f"SELECT DISTINCT origin FROM {self.store.crawldb(part)} WHERE {is_due(run)}"
        return any(self.scope.includes(origin) for (origin,) in self.store.rows(due))

    def _candidates(self, run: Run, part: Part) -> Candidates:
        origins = self.store.rows(f"""
            SELECT origin, any_value(domain), count(*) FILTER ({is_due(run)}),
                   count(*) FILTER (last_run = {run.id})
            FROM {self.store.crawldb(part)} GROUP BY origin ORDER BY origin""")
        wanted = [row[0] for row in origins if row[2] and self.scope.includes(row[0])]
        sites = _Sites(origins)
        weight, max_hosts = self.ranks.weigh(list(sites.domains))
        per_host = self.settings.max_pages_per_host
        is_full = site_is_full(sites.taken, per_host)
        numbers = {origin: sites.of(origin) for origin in wanted}
        row, site, value, too_deep = self._scored(part, run, numbers, is_full)

        domain = sites.domain[site]
        cut = np.where(too_deep, _DEPTH, CHOSEN).astype(np.int8)
        turn = _places(site, cut == CHOSEN)
        is_beyond_cap = site_is_full(sites.taken[site] + turn, per_host)
        cut[(cut == CHOSEN) & is_beyond_cap] = _PER_HOST
        # A domain's hosts are admitted in the order of their best URLs.
        opens = (cut == CHOSEN) & (turn == 0) & (sites.taken[site] == 0)
        before = np.bincount(sites.domain, sites.taken > 0)[domain[opens]]
        before += _places(domain, opens)[opens]
        barred = site[opens][domain_is_full(before, np.array(max_hosts)[domain[opens]])]
        cut[(cut == CHOSEN) & np.isin(site, barred)] = _HOSTS

        taken = np.bincount(sites.domain, sites.taken)
        value = weighted(value, weight[domain]).astype(np.float32)
        return Candidates(part, row, value, domain, cut, turn, list(sites.domains), weight, taken)

    def _scored(
        self, part: Part, run: Run, sites: dict[str, int], is_full: Column
    ) -> tuple[Column, ...]:
        """Row, site, sort value and whether it is too deep, for each due URL; best first."""
        store = self.store
        numbered = "(SELECT unnest(?::VARCHAR[]) AS origin, unnest(?::INTEGER[]) AS site)"
        slices = []
        most = store.rows_at_once(store.crawldb(part), part.rows, SLICE_ROWS)
        for start in range(0, part.rows, most):
            select = f"""
                SELECT file_row_number::INTEGER AS row, site, found,
                       {schema.features(run.started)}
                FROM {store.crawldb(part)} JOIN {numbered} USING (origin)
                WHERE {is_due(run)}
                  AND file_row_number >= {start} AND file_row_number < {start + most}"""
            columns = store.columns(select, list(sites), list(sites.values()))
            # Scope, mapping, filters and opt-outs may all have changed since a URL was added.
            # That is slow to ask, and the URLs of a full site are only counted.
            allowed = is_full[columns["site"]]
            allowed[~allowed] = [not self.scope.refusal(url) for url in columns["url"][~allowed]]
            columns = {name: column[allowed] for name, column in columns.items()}
            pages = Pages.among(columns)
            value = sort_values(self.scoring, pages)
            too_deep = pages.depth > self.settings.max_depth
            failed = goes_last(pages)
            slices.append(
                (columns["row"], columns["site"], value, too_deep, failed, columns["found"])
            )
        row, site, value, too_deep, failed, found = map(np.concatenate, zip(*slices, strict=True))
        del slices
        order = np.lexsort((found, -value, failed))
        return row[order], site[order], value[order], too_deep[order]


def is_due(run: Run) -> str:
    """SQL for whether the run has yet to deal with a URL."""
    timely = "true" if run.all_due else f"{schema.due_from()} <= {run.started!r}"
    return f"({timely} AND last_run IS DISTINCT FROM {run.id})"


class _Sites:
    """Numbers for a partition's hosts (each with its `www.` twin) and domains."""

    def __init__(self, origins: list[tuple[str, str, int, int]]) -> None:
        self._numbers: dict[str, int] = {}
        self.domains: dict[str, int] = {}
        domain_of: dict[int, int] = {}
        taken: Counter[int] = Counter()
        for origin, domain, _, outcomes in origins:
            site = self.of(origin)
            domain_of.setdefault(site, self.domains.setdefault(domain, len(self.domains)))
            taken[site] += outcomes
        self.domain = np.array(list(domain_of.values()), dtype=np.int32)
        self.taken = np.array(list(taken.values()), dtype=np.int32)

    def of(self, origin: str) -> int:
        return self._numbers.setdefault(parts.site(parts.host(origin + "/")), len(self._numbers))


def _places(group: Column, counted: Column) -> Column:
    """For each counted element, how many counted ones of its group come before it."""
    members = group[counted]
    sizes = np.bincount(members)
    within = np.empty(len(members), dtype=np.int32)
    starts = np.repeat((np.cumsum(sizes) - sizes).astype(np.int32), sizes)
    within[np.argsort(members, kind="stable")] = np.arange(len(members), dtype=np.int32) - starts
    places = np.zeros(len(group), dtype=np.int32)
    places[counted] = within
    return places


def share_out(selection: Selection, limit: int, open_ended: bool) -> dict[str, int]:
    """Cut each domain to its share of `limit`. Returns the shares.

    With `open_ended`, a domain's share may exceed its due URLs, for the links that they hold.
    """
    partitions = selection.candidates
    demands, bests = [], []
    for each in partitions:
        chosen = each.cut == CHOSEN
        demand = np.bincount(each.domain[chosen], minlength=len(each.weight))
        demands.append(np.where(demand > 0, limit, 0) if open_ended else demand)
        bests.append(best := np.full(len(each.weight), -np.inf))
        np.maximum.at(best, each.domain[chosen], each.value[chosen].astype(float))
    shares = apportion(
        limit,
        np.concatenate([each.weight for each in partitions]),
        np.concatenate([each.taken for each in partitions]),
        np.concatenate(demands),
        np.concatenate(bests),
    )
    ends = np.cumsum([len(each.weight) for each in partitions])
    for each, share in zip(partitions, np.split(shares, ends[:-1]), strict=True):
        chosen = each.cut == CHOSEN
        each.cut[chosen & (_places(each.domain, chosen) >= share[each.domain])] = _PAGES
    names = [name for each in partitions for name in each.names]
    return {name: share for name, share in zip(names, shares.tolist(), strict=True) if share}
