"""A server that stands in for a site, such as `localhost:3000` for `example.org`."""

from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

from ccbot_py.exchange import Exchange, Request
from ccbot_py.transport.network.client import Network
from ccbot_py.transport.request import Headers
from ccbot_py.transport.sources import authority, rebased
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize, resolve_location


class DevServer:
    def __init__(self, prefix: str, base: str, network: Network, secrets: Headers) -> None:
        """URLs under `prefix` are fetched from under `base`. Both end in a slash."""
        self._prefix, self._base, self._network = prefix, base, network
        site, server = urlsplit(prefix), urlsplit(base)
        # As a reverse proxy would, so that an app does not keep redirecting to https.
        forwarded = [("X-Forwarded-Proto", site.scheme)] if site.scheme != server.scheme else []
        self._unrecorded = [*forwarded, *secrets]
        # A server builds its own URLs from its scheme, its port, and either name.
        hosts = [parts.host(base)]
        if parts.is_loopback(hosts[0]):
            hosts += ["localhost", "127.0.0.1", "[::1]"]
        port = f":{server.port}" if server.port else ""
        names = [host + port for host in (*hosts, parts.host(prefix))] + [site.netloc]
        self._aliases = {normalize(f"{server.scheme}://{name}/") for name in names}

    async def fetch(self, request: Request) -> Exchange:
        url = rebased(request.url, self._prefix, self._base)
        exchange = await self._network.fetch_from(url, request, self._unrecorded)
        for index, (name, value) in enumerate(exchange.headers):
            if name.lower() == "location":
                exchange.headers[index] = name, self._location(value, url, request.url)
        return exchange

    async def close(self) -> None:
        await self._network.close()

    def _location(self, value: str, asked: str, production_url: str) -> str:
        """Point a redirect within the server at the site instead."""
        target = resolve_location(asked, value)
        if not target or f"{parts.origin(target)}/" not in self._aliases:
            return value
        on_server = parts.origin(self._base) + parts.path_and_query(target)
        target = rebased(on_server, self._base, self._prefix)
        return value if target == resolve_location(production_url, value) else target


def basic_auth(url: str) -> Headers:
    """The Authorization header for the user and password in a URL, if it has them."""
    credentials, at, _ = authority(url).rpartition("@")
    if not at:
        return []
    user, _, password = credentials.partition(":")
    token = b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
    return [("Authorization", f"Basic {token}")]
