"""The monthly crawls. Each is an ordinary run of the engine, with the generated web to fetch."""

import calendar
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec

from ccbot_py.funnel.counts import Funnel
from ccbot_py.pipeline.plan import Plan
from ccbot_py.pipeline.result import NothingCrawled
from ccbot_py.pipeline.stages import open_stages
from ccbot_py.policies.columns import DAY
from ccbot_py.policies.load import Guarded, load_policy
from ccbot_py.settings.model import Settings
from ccbot_py.simulation.pages import Web
from ccbot_py.simulation.reading import Reader, Reading
from ccbot_py.simulation.replay.scores import Scorebook
from ccbot_py.simulation.scenario import Scenario
from ccbot_py.simulation.servers import Hit, Servers
from ccbot_py.simulation.truth import Observer, Truth, score
from ccbot_py.transport.router import Mount


class Month(NamedTuple):
    funnel: Funnel
    truth: Truth
    log: list[Hit]
    scores: Scorebook
    reading: Reading | None  # so far; it is kept only for a policy of the user's


def crawl_months(
    root: Path, scenario: Scenario, seed: int, settings: Mapping[str, Any]
) -> Iterator[Month]:
    web = Web(scenario, seed)
    observer = Observer(web, scenario.important_pages, scenario.polite_delay)
    scoring, reading = load_policy("scoring", Settings(**settings).scoring), None
    if isinstance(scoring, Guarded):
        reading = Reading()
        scoring = Reader(scoring, reading)
    for number in range(1, scenario.months + 1):
        servers, now = Servers(web, reading), months_after(scenario.start, number - 1)
        scores = Scorebook(scoring, servers.log)
        # The pages are so small that workers would save less time than they take to start.
        chosen = {"workers": 0, **settings, "scoring": scores}
        plan = Plan(root.absolute(), mounts=[Mount("", servers)], settings=chosen, now=now)
        with TemporaryDirectory(prefix="ccbot-") as scratch:
            if number == 1:
                plan.seeds_file = Path(scratch, "seeds.txt")
                plan.seeds_file.write_text("".join(_seeds(web, scenario, now)), encoding="utf-8")
            funnel = _crawl(plan, cleanup=number in scenario.cleanup_months)
        truth = observer.month(funnel.crawl, servers.log, now)
        truth.score = score(truth, scenario.score)
        yield Month(funnel, truth, servers.log, scores, reading)


def crawlers_delay(settings: Mapping[str, Any]) -> float:
    chosen = Settings(**settings)
    delay = min(chosen.named_delay, chosen.other_delay) if chosen.delay is None else chosen.delay
    return max(delay, chosen.min_delay)


def _crawl(plan: Plan, cleanup: bool) -> Funnel:
    with open_stages(plan) as stages:
        if cleanup:
            stages.cleanup()
        try:
            result = stages.crawl()
        except NothingCrawled as nothing:  # a bad month is a result too
            result = nothing.result
    return msgspec.convert(msgspec.structs.asdict(result), Funnel)


def _seeds(web: Web, scenario: Scenario, now: float) -> Iterator[str]:
    # Sorted by name, since ties go to the URL that was found first, and that must tell no rank.
    homes = (web.sites.site(rank).origin for rank in range(1, scenario.web.domains + 1))
    yield from sorted(f"{origin}/\n" for origin in homes)
    # A seed's score lasts, so a high one would have these pages crowd out all others for ever.
    for url in web.seed_list(scenario.seed_urls, now - scenario.seed_age_days * DAY):
        yield f"{url}\tnutch.score=0\n"


def months_after(start: date, months: int) -> float:
    years, month = divmod(start.month - 1 + months, 12)
    return float(calendar.timegm((start.year + years, month + 1, min(start.day, 28), 9, 0, 0)))
