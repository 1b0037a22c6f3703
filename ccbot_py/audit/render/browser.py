"""A browser that has no network of its own."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Playwright, async_playwright

from ccbot_py.audit.render.gateway import Gateway
from ccbot_py.audit.render.tab import Tab
from ccbot_py.audit.render.view import View
from ccbot_py.children import is_root
from ccbot_py.errors import RunError, UsageError
from ccbot_py.exchange import Exchange
from ccbot_py.wording import shorten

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
START_SECONDS = 60  # for Playwright, the browser or a tab; and as long to end
_SANDBOX_FAILURE = re.compile("sandboxing failed|usable sandbox|SUID sandbox|to new namespace")
_THRIFT = ["--disable-gpu", "--renderer-process-limit=1"]  # or it starts spare processes
# Each window would load its address bar's menus, which takes five times as long as a tab.
_UNUSED_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]


class Chromium:
    def __init__(self, playwright: Playwright, program: str, flags: Sequence[str]) -> None:
        self._playwright, self._program, self._flags = playwright, program, flags
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._idle: list[Tab] = []

    async def view(self, page: Exchange, gateway: Gateway) -> View:
        tab = None
        try:
            browser = await self.running()
            tab = self._idle.pop() if self._idle else await _open_tab(browser)
            view = await tab.view(page, gateway)
        except TimeoutError:
            view = View(failure="it hangs")
        except Error as error:
            view = View(failure=f"it crashed the browser ({_first_line(error)})", crashed=True)
        if tab and not view.failure and await tab.wipe():
            self._idle.append(tab)
        elif tab:
            await tab.close()
        return view

    async def running(self) -> Browser:
        """The browser, started anew if a page has brought it down."""
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                self._idle.clear()
                async with asyncio.timeout(START_SECONDS):
                    self._browser = await self._playwright.chromium.launch(
                        executable_path=self._program,
                        args=[*_NO_NETWORK, *_THRIFT, *self._flags],
                        chromium_sandbox=not is_root(),  # it refuses to start so as root
                        handle_sigint=False,
                    )
            return self._browser


async def _open_tab(browser: Browser) -> Tab:
    return await asyncio.wait_for(Tab.open(browser), START_SECONDS)


@asynccontextmanager
async def open_chromium(program: str, flags: Sequence[str] = ()) -> AsyncIterator[Chromium]:
    try:
        playwright = await asyncio.wait_for(async_playwright().start(), START_SECONDS)
    except TimeoutError:
        raise RunError(f"--render: Playwright did not start in {START_SECONDS} s") from None
    try:
        yield Chromium(playwright, program, flags)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(playwright.stop(), START_SECONDS)  # which ends its browsers


async def try_browser(program: str) -> list[str]:
    """Returns the flags with which to start it from now on."""
    async with open_chromium(program) as chromium:
        try:
            return await asyncio.wait_for(_flags_for(await chromium.running()), START_SECONDS)
        except TimeoutError:
            raise UsageError(f"--render: {program} did not start in {START_SECONDS} s") from None
        except Error as error:
            raise UsageError(f"--render cannot start {program}{_why_not_started(error)}") from None


async def _flags_for(browser: Browser) -> list[str]:
    """Only the last --disable-features counts, so ours must repeat what Playwright's says."""
    devtools = await browser.new_browser_cdp_session()
    command = (await devtools.send("SystemInfo.getInfo"))["commandLine"]
    theirs = re.findall(r'--disable-features=([^\s"]+)', command)[-1:]
    return ["--disable-features=" + ",".join([*theirs, *_UNUSED_FEATURES])] if theirs else []


def _why_not_started(error: Error) -> str:
    if _SANDBOX_FAILURE.search(error.message):
        return (
            ": it has no sandbox here, and a site's scripts are not run without one; install your "
            "system's package for it (chromium-sandbox on Debian), or allow user namespaces"
        )
    complaints = re.findall(r"\[err\] (\S.*)", error.message)
    cause = shorten(complaints[-1], 200) if complaints else _first_line(error)
    return f" ({cause}); install Chrome, Chromium or Edge, or add --set browser=PATH"


def _first_line(error: Error) -> str:
    return error.message.partition("\n")[0].partition(": ")[2] or "no reason given"
