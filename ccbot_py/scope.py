"""Which URLs belong to the crawl."""

import re
from collections.abc import Callable, Iterable

from ccbot_py.errors import UsageError
from ccbot_py.policies.load import load_policy
from ccbot_py.settings.model import Settings
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts
from ccbot_py.urls.domains import registered_domain
from ccbot_py.urls.filters import UrlFilter
from ccbot_py.urls.normalize import MAX_URL_LENGTH

_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")


class NamedHosts:
    """The hosts that the user named as seeds, with their `www.` twins. They set the scope, and
    are trusted further."""

    def __init__(self, seed_origins: Iterable[str]) -> None:
        self.sites: dict[str, list[str]] = {}  # each with its seeds' origins
        self._ports: set[str] = set()  # "site:port", for seeds on an unusual port
        for origin in seed_origins:
            self.add(origin)

    def add(self, origin: str) -> bool:
        """Returns whether it is new."""
        site = parts.site(parts.host(origin + "/"))
        if origin in self.sites.setdefault(site, []):
            return False
        self.sites[site].append(origin)
        if (authority := _authority(origin)) != site:
            self._ports.add(authority)
        return True

    def __contains__(self, host: object) -> bool:
        return parts.site(str(host)) in self.sites

    def has_origin(self, origin: str) -> bool:
        """Over http or https, on the default port or a seed's own."""
        authority = _authority(origin)
        return authority in self.sites or authority in self._ports


def _authority(origin: str) -> str:
    return parts.site(origin.partition("://")[2])


class SeedFolders:
    """The folders of the seeds, under either scheme and with or without `www.`."""

    def __init__(self, seeds: Iterable[str]) -> None:
        self._folders = set()
        for seed in seeds:
            address = _address(seed)
            parent, _, name = address.rpartition("/")
            # /docs/intro.html is a file. /docs and /docs/3.11 are folders without their slash.
            self._folders.add(parent if not name or _SUFFIX.search(name) else address)

    def hold(self, url: str) -> bool:
        address = _address(url)
        while address and address not in self._folders:
            address = address.rpartition("/")[0]
        return bool(address)


def _address(url: str) -> str:
    """The site and the path."""
    return _authority(parts.origin(url)) + parts.path_and_query(url).partition("?")[0]


class Scope:
    """Scope, mapping, opt-outs and filters, as one question: why not this URL?"""

    def __init__(
        self,
        settings: Settings,
        router: Router,
        named: NamedHosts,
        may_roam: bool,
        opted_out: Callable[[str], bool],
        folders: SeedFolders | None = None,  # for the scope "path"
        disallowed: frozenset[str] = frozenset(),  # by a robots.txt that an earlier crawl read
    ) -> None:
        self._disallowed = disallowed
        self._folders = folders
        self.opted_out = opted_out
        self._kind = settings.scope
        self._router = router
        self._may_roam = may_roam
        self._filter: UrlFilter = load_policy("url_filter", settings.url_filter)
        self._excluded = [_pattern(text) for text in settings.exclude]
        self._named = named
        self._domains = set(map(_domain, named.sites)) if self._kind == "domain" else set()
        self._included: dict[str, bool] = {}

    def refusal(self, url: str) -> str | None:
        if not self.includes(parts.origin(url)):
            return "out-of-scope"
        if self._folders and not self._folders.hold(url):
            return "out-of-scope"
        if not self._router.covers(url):
            return "unmapped"
        if self._kind == "web" and not self._may_roam and self._router.route(url).kind == "network":
            return "needs-agent"
        if self.opted_out(url):
            return "opted-out"
        if url in self._disallowed:
            return "robots-disallow"
        if len(url) > MAX_URL_LENGTH:
            return "too-long"
        return self.filtered(url)

    def filtered(self, url: str) -> str | None:
        for pattern in self._excluded:
            if pattern.search(url):
                return "excluded"
        return self._filter.refusal(url)

    def seed_origins(self, site: str) -> list[str]:
        """Those whose robots.txt may be asked for, shortest first."""
        origins = [
            origin
            for origin in self._named.sites.get(site, ())
            if self._router.covers(origin + "/robots.txt") and not self.opted_out(origin + "/")
        ]
        return sorted(origins, key=lambda origin: (len(origin), origin))

    def add_origin(self, origin: str) -> bool:
        """One more that the user has named. Returns whether it is new."""
        if not self._named.add(origin):
            return False
        self.add_domains([parts.host(origin + "/")])
        return True

    def add_domains(self, hosts: Iterable[str]) -> None:
        """They widen the scope "domain", and are not trusted as named hosts are."""
        self._included = {}
        self._domains.update(_domain(parts.site(host)) for host in hosts)

    def includes(self, origin: str) -> bool:
        if (included := self._included.get(origin)) is None:
            if len(self._included) > 100_000:
                self._included = {}
            included = self._included[origin] = self._includes(origin)
        return included

    def _includes(self, origin: str) -> bool:
        if self._kind == "domain":
            return _domain(parts.site(parts.host(origin + "/"))) in self._domains
        return self._kind == "web" or self._named.has_origin(origin)


def _domain(host: str) -> str:
    return registered_domain(host, private=True)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise UsageError(f"setting exclude: {text!r} is no regular expression: {error}") from None
