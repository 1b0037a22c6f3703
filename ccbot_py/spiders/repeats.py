"""Drop repeated requests early: most links are repeats, and the way to the scheduler is long."""

from collections.abc import AsyncIterator
from typing import Any, Self

import scrapy
from pydispatch.dispatcher import getAllReceivers  # type: ignore[import-untyped]
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response


class RepeatFilter:
    """The spider middleware next to the spider. It drops only what the scheduler would, and only
    if nothing of the user's would have seen it on the way."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        scheduler: Any = self._crawler.engine.scheduler
        is_watched = self._is_watched()
        may_drop = False  # the first request goes on, to be counted in `request_depth_max`
        async for each in result:
            if isinstance(each, scrapy.Request):
                if may_drop and scheduler.is_repeat(each):
                    continue
                may_drop = not is_watched
            yield each

    def _is_watched(self) -> bool:
        if self._crawler.settings["SPIDER_MIDDLEWARES"]:
            return True
        sender = self._crawler.signals.sender
        heard = signals.request_scheduled, signals.request_dropped
        return any(list(getAllReceivers(sender, signal)) for signal in heard)
