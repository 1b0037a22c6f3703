"""A tab with a profile of its own. It shows page after page, since opening one is slow."""

import asyncio
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import Browser, CDPSession, Error, Page, Request, Route, WebSocket

from ccbot_py.audit.render.gateway import Gateway
from ccbot_py.audit.render.view import Missing, View
from ccbot_py.audit.render.visit import Visit
from ccbot_py.exchange import Exchange
from ccbot_py.urls import parts

LEAVE_SECONDS = 5
_BLANK = "/ccbot-between-pages"  # answered here, never by the site
_BEFORE_THE_PAGE = "".join(
    (files(__package__) / name).read_text(encoding="utf-8")
    for name in ("beacons.js", "shadows.js", "timers.js")
)


class Tab:
    def __init__(self, page: Page, devtools: CDPSession) -> None:
        self._page, self._devtools = page, devtools
        self._visit: Visit | None = None
        self._origin = ""

    @classmethod
    async def open(cls, browser: Browser) -> "Tab":
        context = await browser.new_context(service_workers="block", accept_downloads=False)
        await context.clock.install()
        await context.add_init_script(_BEFORE_THE_PAGE)
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page))
        await context.route("**/*", tab._answer)
        tab._devtools.on("Fetch.requestPaused", tab._meet_script)
        await tab._devtools.send("Fetch.enable", {"patterns": [{"resourceType": "Script"}]})
        page.on("websocket", tab._note_socket)
        page.on("pageerror", tab._note_error)
        return tab

    async def view(self, saved: Exchange, gateway: Gateway) -> View:
        """Raises TimeoutError if the page hangs, and Playwright's Error if it crashes."""
        self._visit, self._origin = Visit(saved, gateway), parts.origin(saved.url)
        try:
            return await self._visit.view(self._page)
        finally:
            self._visit = None

    async def wipe(self) -> bool:
        """So that one page cannot change the next. Returns whether the tab is fit for another."""
        page, everything = self._page, {"origin": self._origin, "storageTypes": "all"}
        try:
            async with asyncio.timeout(LEAVE_SECONDS):
                # Not about:blank, for which the browser would start another process.
                await page.goto(self._origin + _BLANK, wait_until="commit")
                await page.evaluate("() => sessionStorage.clear()")
                await self._devtools.send("Storage.clearDataForOrigin", everything)
        except (Error, TimeoutError):
            return False
        return len(page.context.pages) == 1  # or it has opened a window

    async def close(self) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._page.context.close(), LEAVE_SECONDS)

    async def _answer(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the page has gone
            if self._visit:
                await self._visit.answer(route, request)
            elif request.url == self._origin + _BLANK:
                await route.fulfill(content_type="text/html", body="")
            else:
                await route.abort()

    async def _meet_script(self, paused: dict[str, Any]) -> None:
        """Sees it before Playwright, which would not ask us about one that follows a redirect."""
        request, url, answer = {"requestId": paused["requestId"]}, paused["request"]["url"], None
        if self._visit:
            self._visit.scripts.add(url)
            answer = self._visit.arrival(url)
        with suppress(Error):  # the page has gone
            if answer:
                await self._devtools.send("Fetch.fulfillRequest", request | answer)
            else:
                await self._devtools.send("Fetch.continueRequest", request)

    def _note_socket(self, socket: WebSocket) -> None:
        if self._visit:
            self._visit.withhold(socket.url, "a WebSocket", Missing.DATA)

    def _note_error(self, error: Error) -> None:
        if self._visit and error.name == "ReferenceError":
            self._visit.lacks_library = True
