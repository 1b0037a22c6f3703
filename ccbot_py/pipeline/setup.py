"""From a plan and a directory to the parts that decide what may be requested, and from whom."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ccbot_py.crawldb.store.manifest import Manifest
from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.identity import Identity
from ccbot_py.pipeline.plan import Plan
from ccbot_py.release.optout import OptOuts
from ccbot_py.scope import NamedHosts, Scope, SeedFolders
from ccbot_py.settings.model import Settings
from ccbot_py.transport.router import Mount, Router, TransportOptions
from ccbot_py.transport.sources import is_archive, source_kind
from ccbot_py.urls import parts


class Setup:
    """Holds the router, the identity and the scope, which stay the same for a whole command."""

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        manifest: Manifest,
        seed_origins: list[str],
        seeds: Iterable[str],
    ) -> None:
        # The manifest has absolute paths, which a cluster needs. It has no objects or passwords.
        sources: dict[str, object] = dict(manifest.mounts)
        for prefix, source in plan.mounts:
            if (stored := manifest.mounts[prefix]) is None or source_kind(stored) == "url":
                sources[prefix] = source
        self._absent = [prefix for prefix, source in sources.items() if source is None]
        sources |= dict.fromkeys(self._absent, _Absent())
        mounts = [Mount(prefix, source) for prefix, source in sources.items()]
        robots_file = manifest.robots_file if manifest.robots_sites else None
        named = NamedHosts(seed_origins)
        self.options = TransportOptions(
            insecure=settings.insecure,
            read_timeout=settings.read_timeout,
            response_timeout=settings.response_timeout,
            max_per_address=settings.max_per_address,
            trusted_hosts=named,
            allow_loopback=all(map(parts.is_loopback, named.sites)),
            static_host=settings.static_host,
            robots_file=Path(robots_file) if robots_file else None,
            robots_sites=frozenset(manifest.robots_sites),
            **plan.transport,
        )
        self.router = Router(mounts, self.options)
        self.identity = Identity(settings, self.router, named)
        self._opt_outs = OptOuts.load(plan.home or plan.directory)
        self._opt_outs_of_archives = list(_ledgers_of(mounts))
        folders = SeedFolders(seeds) if settings.scope == "path" else None
        may_roam = self.identity.may_roam
        self.scope = Scope(
            settings, self.router, named, may_roam, self._opted_out, folders, plan.disallowed
        )
        self.settings = settings
        self._seed_origins = seed_origins

    def name_origin(self, origin: str) -> None:
        """From now on it counts as a seed's, as when a spider's `start()` comes to it late."""
        if self.scope.add_origin(origin):
            self.identity.check_own_sites()

    def allow_domains(self, hosts: list[str]) -> None:
        """A spider's `allowed_domains`, which may go beyond those of its start URLs."""
        self.scope.add_domains(hosts)
        if self.settings.scope == "domain" and not self.router.routes:
            self.identity.check_own_sites(hosts)

    def router_for_task(self, siblings: int) -> Router:
        """Sockets belong to one event loop, and tasks share the limit on one address."""
        if self.router.in_process:
            return self.router
        return self.router.with_options(
            max_per_address=max(self.options.max_per_address // siblings, 1),
            max_connections=self.connections_for_task(siblings),
        )

    def connections_for_task(self, siblings: int) -> int:
        return max(self.options.max_connections // siblings, 1)

    def must_have_sources(self) -> None:
        if self._absent:
            raise UsageError(
                f"{self._absent[0] or 'this crawl'} was served by an object in Python;"
                " give it again, or map it to something else"
            )

    def ignored_proxy(self) -> str | None:
        """A warning, if the environment asks for a proxy for a server that the crawl may reach."""
        if not self.identity.leaves_loopback:
            return None
        from ccbot_py.transport.network.proxies import ignored_proxy  # urllib is slow to import

        if routes := self.router.routes:
            mapped = (route.server or at for at, route in routes.items() if route.kind == "network")
            return ignored_proxy(mapped)
        return ignored_proxy(self._seed_origins, may_roam=self.settings.scope == "web")

    def reread_opt_outs(self) -> None:
        self._opt_outs = self._opt_outs.refreshed()

    def _opted_out(self, url: str) -> bool:
        if self._opt_outs_of_archives and self.router.covers(url):
            recorded = getattr(self.router.route(url).transport, "recorded", str)(url)
            if any(ledger.covers(recorded) for ledger in self._opt_outs_of_archives):
                return True
        return self._opt_outs.covers(url)


def _ledgers_of(mounts: list[Mount]) -> Iterator[OptOuts]:
    """A crawl directory's WARC files still hold the pages that have opted out since."""
    archives = {Path(str(source)) for _, source in mounts if is_archive(source)}
    for archive in archives:
        yield from filter(None, map(OptOuts.load, (archive, *archive.parents)))


class _Absent:
    """Stands in for an object that an earlier run was given, which we could not store."""

    async def fetch(self, request: Request) -> Exchange:
        raise FetchError("unmapped")

    async def close(self) -> None:
        pass
