"""The hosts of the generated web: how large and popular each is, and how its server behaves."""

import math
from functools import lru_cache

from msgspec import Struct, structs

from ccbot_py.simulation.dice import GOLDEN_STRIDE, SILVER_STRIDE, between, deal, roll
from ccbot_py.simulation.names import Cipher
from ccbot_py.simulation.scenario import Scenario

# The domain of rank r draws links in proportion to 1 / r ** POPULARITY_EXPONENT.
POPULARITY_EXPONENT = 0.6
MAX_PAGES = 1 << 20  # of a site; a path has room for no more


class Site(Struct, frozen=True, eq=False):
    host: str
    origin: str
    twin: str  # the origin with `www.` added or taken away, which redirects here
    folders: tuple[str, ...]  # three, among which its pages are dealt
    paths: Cipher
    rank: int  # of its domain, by true popularity, from 1; the farm comes last
    number: int  # among its domain's hosts, from 0
    kind: str  # "ordinary", "farm" or a field of Kinds
    pages: int
    latency: float
    crawl_delay: int
    has_sitemap: bool
    conditional_requests: bool
    burst: int  # pages a minute that a rate limiter allows
    cool_off: int  # seconds for which it then refuses
    retry_after: bool
    http_version: str
    tls_version: str | None
    ip: str

    @property
    def private_folder(self) -> str | None:
        return f"/{self.folders[2]}/" if self.kind == "private" else None


class Sites:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.plan = scenario.web
        self.seed = seed
        self._kinds = structs.asdict(scenario.kinds)
        self._domains = Cipher(3, seed, "domains")
        self._made: dict[tuple[int, int], Site] = {}
        self.named = lru_cache(1 << 16)(self._named)
        self.is_down = lru_cache(1 << 16)(self._is_down)

    def site(self, rank: int, number: int = 0) -> Site:
        if (rank, number) not in self._made:
            self._made[rank, number] = self._make(rank, number)
        return self._made[rank, number]

    def _named(self, host: str) -> Site | None:
        """The site with this name, with or without its `www.`."""
        *subdomains, domain = host.removeprefix("www.").removesuffix(".test").split(".")
        rank = self._domains.number(domain)
        if not rank or rank > self.plan.domains + self.plan.farm_domains:
            return None
        number = self._subdomains(rank).number(subdomains[0]) if subdomains else 0
        if number is None or number >= self.hosts(rank):
            return None
        site = self.site(rank, number)
        return site if site.host.removeprefix("www.") == host.removeprefix("www.") else None

    def is_farm(self, domain: str) -> bool:
        site = self.named(domain)
        return site is not None and site.kind == "farm"

    def hosts(self, rank: int) -> int:
        if rank > self.plan.domains:
            return 1 + self.plan.farm_subdomains * (rank == self.plan.domains + 1)
        return int(math.pow(self.plan.domains / rank, 0.35))

    def popular(self, rank_die: float, host_die: float) -> Site:
        """Where a link to another domain leads."""
        rank = 1 + int(self.plan.domains * math.pow(rank_die, 1 / (1 - POPULARITY_EXPONENT)))
        return self.site(rank, zipf(self.hosts(rank), host_die))

    def in_farm(self, rank_die: float, host_die: float) -> Site:
        rank = self.plan.domains + 1 + int(self.plan.farm_domains * rank_die)
        return self.site(rank, int(self.hosts(rank) * host_die))

    def _is_down(self, site: Site, day: int) -> bool:
        unlucky = deal(site.rank, SILVER_STRIDE, self.seed, "outage", day) < self.plan.outages
        return unlucky and site.rank > self.plan.giants

    def _subdomains(self, rank: int) -> Cipher:
        return Cipher(3, self.seed, "hosts", rank)

    def _kind(self, rank: int) -> tuple[str, float]:
        """The domain's kind, and a die that spreads evenly over the domains of that kind."""
        if rank > self.plan.domains:
            return "farm", 0.0
        die = deal(rank, GOLDEN_STRIDE, self.seed, "kind")
        for kind, share in self._kinds.items():
            if die < share and rank > self.plan.giants:
                return kind, die / share
            die -= share
        return "ordinary", 0.0

    def _make(self, rank: int, number: int) -> Site:
        plan = self.plan
        kind, degree = self._kind(rank)
        www, size, latency, sitemap, conditional, burst, https, h2, tls, ipv6 = roll(
            10, self.seed, "domain", rank
        )
        bare = f"{self._domains.name(rank)}.test"
        if number:
            bare = f"{self._subdomains(rank).name(number)}.{bare}"
        host, twin = (f"www.{bare}", bare) if www < 0.5 else (bare, f"www.{bare}")
        secure = https < plan.https
        scheme = "https" if secure else "http"
        scale = math.pow(max(plan.domains / rank, 1), 0.7) / (1 + number)
        crawl_delay = plan.crawl_delays[int(degree * len(plan.crawl_delays))]
        relents_soon = degree < plan.brief_refusals
        return Site(
            host=host,
            origin=f"{scheme}://{host}",
            twin=f"{scheme}://{twin}",
            folders=tuple(map(Cipher(2, self.seed, "folders", host).name, range(3))),
            paths=Cipher(6, self.seed, "paths", host),
            rank=rank,
            number=number,
            kind=kind,
            pages=min(math.ceil(plan.smallest_site * scale * between(1, 2, size)), MAX_PAGES),
            latency=round(between(plan.fastest_answer, plan.slowest_answer, latency), 3),
            crawl_delay=crawl_delay if kind == "slow" else 0,
            has_sitemap=sitemap < plan.sitemaps and kind != "closed",
            conditional_requests=conditional < plan.conditional_requests,
            burst=plan.fewest_burst + int((plan.most_burst - plan.fewest_burst + 1) * burst),
            cool_off=plan.brief_refusal_seconds if relents_soon else plan.long_refusal_seconds,
            retry_after=degree * 7 % 1 < plan.retry_after,
            http_version="h2" if secure and h2 < plan.h2 else _plain_http(h2),
            tls_version=("tls/1.3" if tls < plan.tls13 else "tls/1.2") if secure else None,
            # Ranges that are set aside for documentation and for benchmarks.
            ip=f"2001:db8::{rank >> 16:x}:{rank & 0xFFFF:x}"
            if ipv6 < plan.ipv6
            else f"198.{18 + (rank >> 16 & 1)}.{rank >> 8 & 255}.{rank & 255}",
        )


def zipf(count: int, die: float) -> int:
    """A number below `count`; n comes up about as often as 1 / (n + 1)."""
    return int(between(1, count + 1, die)) - 1


def _plain_http(die: float) -> str:
    return "http/1.0" if die > 0.995 else "http/1.1"
