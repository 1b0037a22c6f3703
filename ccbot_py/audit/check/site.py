"""What a check may ask of the site after the crawl, without the rest of the pipeline."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.scope import Scope
from ccbot_py.transport.router import Router


@dataclass
class Site:
    scope: Scope
    router: Router
    # One request, under our name or another, that waits its turn. Raises FetchError.
    probe: Callable[[str, str | None], Exchange]
    content_limit: int
    # The caller may be inside an event loop, as in a notebook, so ours has a thread of its own.
    _loop: asyncio.Runner = field(default_factory=asyncio.Runner)
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    def read(self, url: str) -> Exchange | None:
        """From a folder or a WARC. This is no request, so robots.txt has no say in it."""
        request = Request(url, "", content_limit=self.content_limit)
        try:
            return self._thread.submit(self._loop.run, self.router.fetch(request)).result()
        except FetchError:  # the WARC lacks it, or the host would pass it to another server
            return None

    def close(self) -> None:
        self._thread.submit(self._loop.close)
        self._thread.shutdown()
