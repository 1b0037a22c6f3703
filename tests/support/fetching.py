"""Fetch through a Router without a crawl around it."""

import asyncio
import socket

from ccbot_py.exchange import FetchError, Request
from ccbot_py.transport.router import Mount, Router, TransportOptions

SITE = "https://example.org/"


def local_router(mounts=(), **options):
    return Router(mounts, TransportOptions(**{"allow_loopback": True, **options}))


async def attempt(router, url, **request):
    try:
        return await router.fetch(Request(url, "CCBot/2.0", **request))
    except FetchError as error:
        return error


def fetch_all(router, *urls, run=asyncio.run, together=False, **request):
    """The Exchange or the FetchError for each URL."""

    async def main():
        try:
            if together:
                return await asyncio.gather(*(attempt(router, url, **request) for url in urls))
            return [await attempt(router, url, **request) for url in urls]
        finally:
            await router.close()

    return run(main())


def fetch_from(source, path="", prefix=SITE, limit=5 << 20, **options):
    router = local_router([Mount(prefix, source)], **options)
    return fetch_all(router, prefix + path, content_limit=limit)[0]


def outcome(result):
    if isinstance(result, FetchError):
        return result.reason
    return f"cut:{result.truncated}" if result.truncated else "whole"


class StubNetwork:
    """Names come from a table, and whatever address is dialled, a local server answers."""

    def __init__(self, names, port):
        self.names, self.port, self.dialled = names, port, []
        self.options = {"resolver": self.resolve, "connector": self.connect}

    async def resolve(self, host):
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        answer = self.names[host]
        return answer() if callable(answer) else answer

    async def connect(self, protocol_factory, address, port):
        self.dialled.append(address)
        await asyncio.get_running_loop().create_connection(protocol_factory, "127.0.0.1", self.port)
