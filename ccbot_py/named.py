"""The hosts that the user named as seeds. They set the scope, and are trusted further."""

from collections.abc import Iterable

from ccbot_py.urls import parts


class NamedHosts:
    """Holds a host if it, or its `www.` twin, is a seed's."""

    def __init__(self, seed_origins: Iterable[str]) -> None:
        self.sites: set[str] = set()
        self._ports: set[str] = set()  # "site:port", for seeds on an unusual port
        for origin in seed_origins:
            self.sites.add(site := parts.site(parts.host(origin + "/")))
            if (authority := _authority(origin)) != site:
                self._ports.add(authority)

    def __contains__(self, host: object) -> bool:
        return parts.site(str(host)) in self.sites

    def has_origin(self, origin: str) -> bool:
        """Over http or https, on the default port or a seed's own."""
        authority = _authority(origin)
        return authority in self.sites or authority in self._ports


def _authority(origin: str) -> str:
    return parts.site(origin.partition("://")[2])
