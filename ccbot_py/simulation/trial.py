"""A trial: one policy on one web, for all of a scenario's months."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from ccbot_py.funnel.counts import Funnel
from ccbot_py.simulation.folder import NextMonth, save_next_month
from ccbot_py.simulation.guests.policy import handed_in
from ccbot_py.simulation.months import crawl_months, crawlers_delay, months_after
from ccbot_py.simulation.policies import Choice, choose
from ccbot_py.simulation.ranking import Ranking, rank_domains
from ccbot_py.simulation.replay.page import Scene, scene_of
from ccbot_py.simulation.results import Simulation
from ccbot_py.simulation.scenario import Scenario
from ccbot_py.simulation.sites import Sites

if TYPE_CHECKING:
    from ccbot_py.funnel.plots import Picture

OnMonth = Callable[[str, Funnel], None]


class Trial(Struct):
    scenario_name: str
    scenario: Scenario
    seed: int
    name: str
    policies: list[object]  # as `choose` takes them
    asked: list[str] = []  # the keys of `--set`
    directory: str | None = None  # unset, the crawl is not kept
    replayed_months: int = 0  # counted from the last
    wants_timeline: bool = False
    handed_in: str | None = None  # a file in place of `policies`, whose code is kept at a distance
    timeout: float = math.inf  # seconds


class Played(NamedTuple):
    run: Simulation
    scenes: list[Scene]
    pictures: list["Picture"]


def play(trial: Trial, root: Path, on_month: OnMonth | None = None) -> Played:
    if trial.handed_in is None:
        return _play(trial, choose(*trial.policies), root, on_month)
    with handed_in(Path(trial.handed_in), trial.timeout) as choice:
        return _play(trial, choice, root, on_month)


def overruled(trial: Trial, choice: Choice) -> list[str]:
    """A sentence for each setting of the user's that gives way to the policy's."""
    return [
        f"{trial.name} sets {name} itself, so --set {name} does not apply to it."
        for name in (key.removeprefix("crawl.") for key in trial.asked)
        if name in choice.settings and choice.settings[name] != trial.scenario.crawl[name]
    ]


def _play(trial: Trial, choice: Choice, root: Path, on_month: OnMonth | None) -> Played:
    scenario = trial.scenario
    settings = scenario.crawl | choice.settings
    delay, sites = crawlers_delay(settings), Sites(scenario, trial.seed)
    played = Played(Simulation(trial.scenario_name, trial.seed, trial.name, [], []), [], [])
    played.run.notes = overruled(trial, choice)
    ranking = Ranking([], [])
    for number, month in enumerate(crawl_months(root, scenario, trial.seed, settings), start=1):
        played.run.crawls.append(month.funnel)
        played.run.truth.append(month.truth)
        months_left = scenario.months - number
        if months_left < trial.replayed_months:
            title = f"{trial.name} policy, month {number} ({month.funnel.crawl})"
            played.scenes.append(scene_of(root, title, month, ranking, sites, delay))
        if months_left <= trial.replayed_months:
            ranking = rank_domains(root, sites)  # as the next month's generator will see them
        if on_month:
            on_month(trial.name, month.funnel)
    played.run.ranks = ranking.top()
    next_month = months_after(scenario.start, scenario.months)
    save_next_month(root, NextMonth(next_month, settings | choice.sources, month.reading))
    if trial.wants_timeline:
        from ccbot_py.simulation.timeline import timeline  # matplotlib is slow to import

        played.pictures.append(timeline(month.log, delay))
    return played
