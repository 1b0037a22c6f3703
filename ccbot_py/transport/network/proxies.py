"""We use no proxy, and someone who has set one must be told."""

from collections.abc import Iterable
from urllib import request
from urllib.parse import urlsplit

from ccbot_py.urls import parts

_ANY_HOST = "any-other-host"


def ignored_proxy(urls: Iterable[str], may_roam: bool = False) -> str | None:
    """A warning, if the environment asks for a proxy for these URLs, or for where links lead."""
    proxies = request.getproxies_environment()
    bypasses = request.proxy_bypass_environment  # type: ignore[attr-defined]
    elsewhere = [f"https://{_ANY_HOST}", f"http://{_ANY_HOST}"] if may_roam else []
    for url in (*urls, *elsewhere) if proxies else ():
        scheme, server = urlsplit(url)[:2]
        kind = scheme if scheme in proxies else "all"
        is_exempt = parts.is_loopback(parts.host(url)) or bypasses(server, proxies)
        if kind in proxies and not is_exempt:
            named = "any other host" if server == _ANY_HOST else server
            # Its value may hold a password.
            return f"{kind}_proxy is set, but no proxy is used: {named} is requested directly"
    return None
