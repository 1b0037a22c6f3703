"""What a spider made of a run."""

import logging
import threading
from collections.abc import Iterator

from msgspec import Struct

from ccbot_py.errors import masked
from ccbot_py.policies.load import explain_error
from ccbot_py.wording import count


class SpiderSummary(Struct):
    items: int = 0
    dropped: int = 0  # by a pipeline
    errors: int = 0  # in callbacks, pipelines and feed exports
    first_error: str | None = None
    refused: dict[str, int] = {}  # requests that were not made, by reason
    examples: dict[str, str] = {}  # the first URL for each of those reasons
    closed: str | None = None  # the reason, if the spider ended the run itself

    def note_refusal(self, reason: str, url: str) -> None:
        self.refused[reason] = self.refused.get(reason, 0) + 1
        self.examples.setdefault(reason, masked(url))

    def lines(self) -> Iterator[str]:
        dropped = f"; its pipelines dropped {self.dropped:,}" if self.dropped else ""
        yield f"The spider gave {count(self.items, 'item')}{dropped}."
        if self.closed:
            yield f"It ended the run itself: {self.closed}."
        if self.errors:
            yield f"It had {count(self.errors, 'error')}; each cost a page or an item. First:"
            yield f"  {self.first_error}"
        for reason, number in self.refused.items():
            yield f"Refused {count(number, 'request')} ({reason}), such as {self.examples[reason]}"


class ErrorCounter(logging.Handler):
    """Scrapy only logs what goes wrong in a callback, a pipeline or a feed."""

    def __init__(self, summary: SpiderSummary) -> None:
        super().__init__(logging.ERROR)
        self._summary, self._thread = summary, threading.get_ident()
        self.in_closing: str | None = None  # may have cost all that a pipeline had gathered

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            error = record.exc_info[1] if record.exc_info else None
            said = record.getMessage().partition("\n")[0][:200]
            text = masked(f"{said}: {explain_error(error)}" if error else said)
            self._summary.errors += 1
            self._summary.first_error = self._summary.first_error or text
            if said == "Scraper close failure":
                self.in_closing = text
