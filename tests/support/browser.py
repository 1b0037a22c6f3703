"""A real browser for the tests of pages, and axe-core to judge them.

It is Chromium, or with TEST_BROWSER=firefox an installed Firefox, driven through WebDriver BiDi.
Firefox 153 needs Playwright 1.58.
"""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support import needs

IS_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
chromium_only = pytest.mark.skipif(IS_FIREFOX, reason="Playwright can do this only in Chromium")
PHONE = {"width": 390, "height": 844}
_SERIOUS = """async () => (await axe.run(
    {iframes: false, resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => [each.id, each.nodes[0].html, each.nodes[0].failureSummary])"""


@contextmanager
def launched():
    """Chromium's headless shell, if it is installed: it draws pages alike, and no window."""
    with sync_playwright() as playwright:
        kind = playwright.firefox if IS_FIREFOX else playwright.chromium
        with _launched(kind, shutil.which("chromium-headless-shell")) as browser:
            yield browser


def whole_browser(browser):
    """Another, for a test of connections: only the whole Chromium makes them ahead of need."""
    return _launched(browser.browser_type)


@contextmanager
def _launched(kind, chromium=None):
    if IS_FIREFOX:
        browser = kind.launch(channel="moz-firefox", executable_path=needs.program("firefox"))
    else:
        # A key's animated scroll would still run when a test takes its next step.
        flags = ["--disable-background-networking", "--disable-smooth-scrolling"]
        flags += ["--disable-gpu", "--renderer-process-limit=1"]  # or it starts spare processes
        browser = kind.launch(executable_path=chromium or needs.program("chromium"), args=flags)
    browser.new_context().new_page()  # keeps a window open, in which a tab costs half as much
    yield browser
    browser.close()


@contextmanager
def open_tab(browser, viewport=None):
    """A tab that notes every request and error."""
    tab = browser.contexts[0].new_page()
    if viewport:
        tab.set_viewport_size(viewport)
    tab.requests, tab.errors = [], []
    tab.on("request", lambda request: tab.requests.append(request.url))
    tab.on("pageerror", lambda error: tab.errors.append(error))
    tab.on("console", lambda message: tab.errors.append(message.text))
    yield tab
    tab.close()


def fits(tab):
    """Whether the page needs no scrolling sideways."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def serious_violations(tab):
    """In light and in dark. AXE_CORE names axe.min.js, of the npm package axe-core."""
    script = os.environ.get("AXE_CORE") or pytest.skip("needs AXE_CORE")
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(Path(script).read_text(encoding="utf-8"))
    found = []
    for scheme in "light", "dark":
        tab.emulate_media(color_scheme=scheme)
        found += tab.evaluate(_SERIOUS)
    return found
