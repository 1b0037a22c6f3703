"""The pages of the generated web: when they are born, change and die, and where they link.

A site is a row of places, the home page first and the least linked-to last. Each place holds one
page after another, each with a URL of its own. A page links to the web as it was when the page
last changed, so links rot without anybody planning it.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from ccbot_py.policies.columns import DAY
from ccbot_py.simulation.dice import between, roll
from ccbot_py.simulation.scenario import Scenario
from ccbot_py.simulation.sites import Site, Sites, zipf

_MENU_LINKS = 3
_SITEMAP_URLS = 60
_DICE_PER_LINK = 4


class Place(Struct, frozen=True, gc=False):
    site: Site
    number: int
    life: float  # seconds for which a page stays here
    period: float  # seconds between its changes
    phase: float
    fate: float  # a die for what its old URLs answer

    def generation(self, time: float) -> int:
        """Which of the successive pages is here."""
        return int((time + self.phase) // self.life) if self.number else 0

    def changed(self, time: float) -> int:
        """When the content last changed."""
        edited = time - (time + self.phase) % self.period
        born = time - (time + self.phase) % self.life if self.number else edited
        return round(max(edited, born))

    @property
    def is_private(self) -> bool:
        return self.site.kind == "private" and self.number % 3 == 2

    def path(self, time: float) -> str:
        if not self.number:
            return "/"
        return f"/{'private' if self.is_private else 'page'}/{self.number}-{self.generation(time)}"

    def url(self, time: float) -> str:
        return self.site.origin + self.path(time)


class Web:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.plan = scenario.web
        self.seed = seed
        self.sites = Sites(scenario, seed)
        self.place = lru_cache(1 << 17)(self._place)

    def seed_list(self, count: int, time: float) -> Iterator[str]:
        """Pages that existed at that time, more of them from popular sites."""
        for turn in range(count):
            host, place = roll(2, self.seed, "seed", turn)
            site = self.sites.popular((turn + 0.5) / count, host)
            yield self.place(site, int(site.pages * place)).url(time)

    def html(self, place: Place, changed: int) -> str:
        title = f"Page {place.number} of {place.site.host}"
        return page(title, f"Last changed at {changed}.", self._links(place, changed))

    def sitemap(self, site: Site, time: float) -> str:
        places = (self.place(site, number) for number in range(min(site.pages, _SITEMAP_URLS)))
        urls = "".join(f"<url><loc>{p.url(time)}</loc></url>" for p in places if not p.is_private)
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'

    def _place(self, site: Site, number: int) -> Place:
        plan = self.plan
        life, period, phase, fate = roll(4, self.seed, site.host, number)
        life_days = plan.page_life_days * between(0.25, 2.6, life)  # averages 1
        slowness = period if number else 0  # home pages change fastest
        period_days = between(plan.fastest_change_days, plan.slowest_change_days, slowness)
        seconds = round(life_days * DAY), round(period_days * DAY), round(phase * 1e10)
        return Place(site, number, *seconds, fate)

    def _links(self, place: Place, time: int) -> Iterator[str]:
        site = place.site
        # The menu is a tree over the whole site, so that every page can be found.
        first = _MENU_LINKS * place.number + 1
        for number in range(first, min(first + _MENU_LINKS, site.pages)):
            yield self.place(site, number).path(time)
        dice = roll(_DICE_PER_LINK * self.plan.links, self.seed, site.host, place.number, time)
        link = self._farm_link if site.kind == "farm" else self._link
        for first in range(0, len(dice), _DICE_PER_LINK):
            yield link(site, time, *dice[first : first + _DICE_PER_LINK])
        if site.kind == "calendar":
            yield f"/calendar/{math.floor(time / (30 * DAY))}"
        if site.kind == "farm":
            yield self.sites.in_farm(0, 0).origin + "/"

    def _link(
        self, site: Site, time: int, reach: float, domain: float, depth: float, style: float
    ) -> str:
        plan = self.plan
        if reach < plan.spam_links and plan.farm_domains:
            return self.sites.in_farm(0, 0).origin + "/"
        if reach < plan.external_links:
            site = self.sites.popular(domain, depth * 1000 % 1)
        place = self.place(site, zipf(site.pages, depth))
        if style < plan.alias_links:
            return f"http://{site.host.removeprefix('www.')}{place.path(time)}"
        if style < plan.alias_links + plan.chain_links:
            return f"{site.origin}/go/{place.number}-{1 + zipf(6, domain * 1000 % 1)}"
        if 1 - style < plan.duplicate_links:
            return f"{place.url(time)}?ref={int(domain * 1000)}"
        return place.url(time)

    def _farm_link(
        self, site: Site, time: int, host: float, domain: float, depth: float, style: float
    ) -> str:
        site = self.sites.in_farm(domain, host)
        return self.place(site, zipf(site.pages, depth)).url(time)


def page(title: str, text: str, links: Iterable[str]) -> str:
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return f"<!doctype html><title>{title}</title><p>{text}</p>{anchors}"


def robots_txt(site: Site) -> str:
    lines = ["User-agent: *", f"Disallow: {'/private/' if site.kind == 'private' else ''}"]
    if site.crawl_delay:
        lines.append(f"Crawl-delay: {site.crawl_delay}")
    if site.kind == "closed":
        lines += ["", "User-agent: CCBot", "Disallow: /"]
    if site.has_sitemap:
        lines += ["", f"Sitemap: {site.origin}/sitemap.xml"]
    return "\n".join(lines) + "\n"
