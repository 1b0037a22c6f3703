"""A browser that has no network of its own. Playwright is imported only here and in `tab`."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Playwright, async_playwright

from ccbot_py.audit.render.gateway import Gateway
from ccbot_py.audit.render.tab import Tab
from ccbot_py.audit.render.view import View
from ccbot_py.errors import UsageError
from ccbot_py.exchange import Exchange

CLOSE_SECONDS = 5

# A tab intercepts requests, but not sockets, WebRTC, or what the browser loads for itself. These
# flags send all of that to a proxy, and let no name or address resolve, not even the proxy's.
_NO_NETWORK = [
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Chromium:
    def __init__(self, playwright: Playwright, program: str) -> None:
        self._playwright, self._program = playwright, program
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()

    async def view(self, page: Exchange, gateway: Gateway) -> View:
        """Each page has a profile of its own, so that one cannot change another."""
        tab = Tab(page, gateway)
        try:
            browser = await self.running()
            context = await browser.new_context(
                service_workers="block",
                accept_downloads=False,
                viewport={"width": 1280, "height": 1024},
            )
            try:
                return await tab.view(context)
            finally:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), CLOSE_SECONDS)
        except TimeoutError:
            return View(failure="it hangs")
        except Error as error:
            return View(failure=f"it crashed the browser ({_first_line(error)})", crashed=True)

    async def running(self) -> Browser:
        """The browser, started anew if a page has brought it down."""
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                is_root = hasattr(os, "geteuid") and os.geteuid() == 0
                self._browser = await self._playwright.chromium.launch(
                    executable_path=self._program,
                    args=[*_NO_NETWORK, "--disable-gpu"],
                    chromium_sandbox=not is_root,  # it refuses to start so as root
                    handle_sigint=False,
                )
            return self._browser


@asynccontextmanager
async def open_chromium(program: str) -> AsyncIterator[Chromium]:
    async with async_playwright() as playwright:  # which ends its browsers when it stops
        yield Chromium(playwright, program)


async def try_browser(program: str) -> None:
    async with open_chromium(program) as chromium:
        try:
            await chromium.running()
        except Error as error:
            raise UsageError(
                f"--render cannot start {program} ({_first_line(error)}); "
                "install Chrome, Chromium or Edge, or add --set browser=PATH"
            ) from None


def _first_line(error: Error) -> str:
    return error.message.partition("\n")[0].partition(": ")[2] or "no reason given"
