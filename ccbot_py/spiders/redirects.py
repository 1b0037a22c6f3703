"""Redirects, as Scrapy's own middlewares would follow them. Each step waits its turn."""

import scrapy
from scrapy.http import HtmlResponse, Response
from scrapy.settings.default_settings import METAREFRESH_IGNORE_TAGS, METAREFRESH_MAXDELAY
from scrapy.utils.response import get_meta_refresh

from ccbot_py.urls.normalize import normalize

_HEAD_CHARACTERS = 4096  # Scrapy looks no further for a refresh


def handles_redirect(spider: scrapy.Spider, request: scrapy.Request, status: int | None) -> bool:
    """Whether the callback wants to see the redirect itself."""
    meta, handled = request.meta, getattr(spider, "handle_httpstatus_list", ())
    if meta.get("dont_redirect") or meta.get("handle_httpstatus_all"):
        return True
    return status in (*handled, *meta.get("handle_httpstatus_list", ()))


def refresh_target(response: Response) -> str | None:
    """Where a `<meta http-equiv="refresh">` soon leads, if to another page."""
    if response.meta.get("dont_redirect") or not isinstance(response, HtmlResponse):
        return None
    if "refresh" not in response.text[:_HEAD_CHARACTERS].lower():
        return None  # as for nearly every page, and quicker than parsing
    seconds, url = get_meta_refresh(response, METAREFRESH_IGNORE_TAGS)
    if not url or (seconds or 0) >= METAREFRESH_MAXDELAY:
        return None
    target = normalize(url)
    return None if target == response.url else target


def redirected(request: scrapy.Request, url: str, reason: int | str | None) -> scrapy.Request:
    meta = request.meta
    trail = {
        "redirect_times": meta.get("redirect_times", 0) + 1,
        "redirect_urls": [*meta.get("redirect_urls", ()), request.url],
        "redirect_reasons": [*meta.get("redirect_reasons", ()), reason],
    }
    return request.replace(url=url, meta=meta | trail)
