"""What of Scrapy works under CCBot's rules. All else is refused by name, never dropped silently."""

from collections.abc import Mapping
from typing import Any

import scrapy
from scrapy.pipelines.media import MediaPipeline
from scrapy.settings import default_settings
from scrapy.utils.misc import load_object

from ccbot_py.errors import UsageError

# Scrapy's settings that start like this do what they always do.
KEPT = (
    *("ITEM_", "FEED", "AWS_", "GCS_", "SPIDER_MIDDLEWARES", "EXTENSIONS", "CLOSESPIDER_"),
    *("HTTPERROR_", "DEPTH_LIMIT", "CRAWLSPIDER_", "CONCURRENT_ITEMS", "STATS_CLASS", "BOT_NAME"),
    *("LOG_LEVEL", "LOG_ENABLED", "DEFAULT_DROPITEM_", "DOWNLOADER_MIDDLEWARES", "WARN_ON_"),
)
# These become settings of ours. A delay can only lengthen the one that we would keep.
TRANSLATED = {
    "DOWNLOAD_DELAY": "min_delay",
    "DOWNLOAD_TIMEOUT": "response_timeout",
    "CONCURRENT_REQUESTS": "concurrency",
}
# These are accepted with the value that says what CCBot does anyway.
AS_CCBOT_DOES = {
    "ROBOTSTXT_OBEY": True,
    "REDIRECT_ENABLED": True,
    "COMPRESSION_ENABLED": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "RETRY_TIMES": 0,
    **{
        f"{feature}_ENABLED": False
        for feature in (
            "COOKIES",
            "RETRY",
            "REFERER",
            "HTTPPROXY",
            "HTTPCACHE",
            "AUTOTHROTTLE",
            "TELNETCONSOLE",
        )
    },
    "RANDOMIZE_DOWNLOAD_DELAY": False,
}
HINTS = {
    "USER_AGENT": "give --agent NAME and --contact URL",
    "ROBOTSTXT_": "robots.txt is always obeyed",
    "COOKIES_": "CCBot keeps no cookies",
    "RETRY_": "a URL that fails is tried again in a later run",
    "HTTPCACHE_": "to work without requests, give a crawl directory as the target",
    "AUTOTHROTTLE_": "the pace already adapts to refusals",
    "JOBDIR": "an interrupted run resumes by itself",
}
_REFUSED_MIDDLEWARES = ("retry", "cookies", "httpproxy", "redirect", "httpcache", "robotstxt")
_REFUSED_META = (
    "proxy",
    "cookiejar",
    "max_retry_times",
    "bindaddress",
    "download_slot",
    "playwright",
)


def crawl_settings(spider: scrapy.Spider, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Our settings for a spider's. Raises UsageError for those that we would have to ignore."""
    name = type(spider).__name__
    for key, value in settings.items():
        is_scrapys = hasattr(default_settings, key) and not key.startswith(KEPT)
        if is_scrapys and key not in TRANSLATED and AS_CCBOT_DOES.get(key, ...) != value:
            hints = [f" ({hint})" for start, hint in HINTS.items() if key.startswith(start)]
            raise UsageError(
                f"{name}: the setting {key} cannot hold under CCBot's rules{''.join(hints)}"
            )
    for attribute in "http_user", "user_agent":
        if getattr(spider, attribute, None):
            raise UsageError(f"{name}: the attribute {attribute} cannot hold under CCBot's rules")
    if hasattr(spider, "start_requests") and type(spider).start is scrapy.Spider.start:
        raise UsageError(
            f"{name}: Scrapy no longer calls start_requests(); write async def start()"
        )
    for component in _enabled(settings, "ITEM_PIPELINES"):
        if issubclass(component, MediaPipeline):
            raise UsageError(
                f"{name}: {component.__name__} makes requests that would not wait their turn"
            )
    for component in _enabled(settings, "DOWNLOADER_MIDDLEWARES"):
        modules = {base.__module__ for base in component.__mro__}
        if modules & {f"scrapy.downloadermiddlewares.{each}" for each in _REFUSED_MIDDLEWARES}:
            raise UsageError(f"{name}: {component.__name__} cannot work under CCBot's rules")

    ours = {TRANSLATED[key]: value for key, value in settings.items() if key in TRANSLATED}
    if delay := getattr(spider, "download_delay", None):
        ours["min_delay"] = delay
    if settings.get("DOWNLOADER_MIDDLEWARES"):
        own = {key: value for key, value in settings.items() if not hasattr(default_settings, key)}
        ours["scrapy"] = own | {"DOWNLOADER_MIDDLEWARES": settings["DOWNLOADER_MIDDLEWARES"]}
    return ours


def request_refusal(request: scrapy.Request) -> str | None:
    """What the request has that CCBot's plain GET has not."""
    if request.method != "GET":
        return str(request.method)
    if request.body:
        return "body"
    # The public attributes would make an empty object each, for every link of every page.
    if request._cookies:
        return "cookies"
    if request._headers:
        return "cookies" if b"Cookie" in request.headers else "headers"
    if not (meta := request._meta):
        return None
    if meta.get("retry_times"):
        return "retry"
    return next(filter(meta.get, _REFUSED_META), None)


def _enabled(settings: Mapping[str, Any], key: str) -> list[type]:
    try:
        return [
            load_object(each) for each, order in settings.get(key, {}).items() if order is not None
        ]
    except (ImportError, NameError, ValueError, AttributeError) as error:
        raise UsageError(f"setting {key}: {error}") from None
