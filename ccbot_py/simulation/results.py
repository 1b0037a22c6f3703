"""What a simulation returns."""

from msgspec import Struct

from ccbot_py.funnel.counts import Funnel
from ccbot_py.simulation.truth import Truth


class Simulation(Struct):
    scenario: str
    seed: int
    policy: str  # "default", or those that were chosen, joined by "+"
    crawls: list[Funnel]  # one a month
    truth: list[Truth]  # likewise
    page: str | None = None  # the HTML report, if one was written


class Comparison(Struct):
    runs: list[Simulation]  # one a policy, all on the same web
    page: str | None = None
