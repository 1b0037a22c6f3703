"""We use no proxy, and someone who has set one must be told."""

from collections.abc import Iterable
from urllib import request
from urllib.parse import urlsplit

from ccbot_py.urls import parts


def ignored_proxy(urls: Iterable[str]) -> str | None:
    """A warning, if the environment asks for a proxy for any of these URLs."""
    proxies = request.getproxies_environment()
    bypasses = request.proxy_bypass_environment  # type: ignore[attr-defined]
    for url in urls if proxies else ():
        scheme, server = urlsplit(url)[:2]
        kind = scheme if scheme in proxies else "all"
        is_exempt = parts.is_loopback(parts.host(url)) or bypasses(server, proxies)
        if kind in proxies and not is_exempt:
            # Its value may hold a password.
            return f"{kind}_proxy is set, but no proxy is used: {server} is requested directly"
    return None
