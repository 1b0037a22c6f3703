"""What a spider made of a run."""

from collections.abc import Iterator

from msgspec import Struct

from ccbot_py.errors import masked
from ccbot_py.wording import count


class SpiderSummary(Struct):
    items: int = 0
    dropped: int = 0  # by a pipeline
    errors: int = 0  # in callbacks, pipelines and feed exports
    first_error: str | None = None
    refused: dict[str, int] = {}  # requests that were not made, by reason
    examples: dict[str, str] = {}  # the first URL for each of those reasons
    closed: str | None = None  # the reason, if the spider ended the run itself
    replaced: list[str] = []  # its settings that gave way to CCBot's rules
    cookie_from: str | None = None  # the first URL that set a cookie, which Scrapy would keep
    repeats: int = 0  # requests with dont_filter that got an earlier request's answer
    first_repeat: str | None = None
    from_archive: int = 0  # pages that it was given although this run did not fetch them
    guarded_cells: int = 0  # of CSV feeds, changed so that no spreadsheet runs them
    sets_priority: bool = False
    archived_headers: list[str] = []  # the names of its own, which did not look like credentials

    def note_refusal(self, reason: str, url: str) -> None:
        self.refused[reason] = self.refused.get(reason, 0) + 1
        self.examples.setdefault(reason, masked(url))

    def note_repeat(self, url: str) -> None:
        self.repeats += 1
        self.first_repeat = self.first_repeat or masked(url)

    def note_replaced(self, name: str) -> None:
        if name not in self.replaced:
            self.replaced.append(name)

    def lines(self) -> Iterator[str]:
        dropped = f"; its pipelines dropped {self.dropped:,}" if self.dropped else ""
        yield f"The spider gave {count(self.items, 'item')}{dropped}."
        if self.from_archive:
            yield f"It was given {count(self.from_archive, 'page')} of earlier runs."
        if self.closed:
            yield f"It ended the run itself: {self.closed}."
        if self.errors:
            yield f"It had {count(self.errors, 'error')}; each cost a page or an item. First:"
            yield f"  {self.first_error}"
        for reason, number in self.refused.items():
            yield f"Refused {count(number, 'request')} ({reason}), such as {self.examples[reason]}"
        if self.repeats:
            yield (
                f"A run fetches each URL once, so {count(self.repeats, 'repeated request')}"
                f" got the first answer again, such as {self.first_repeat}"
            )
        if self.cookie_from:
            yield f"{self.cookie_from} set a cookie. None is kept, so later pages may differ."
        if self.archived_headers:
            names = ", ".join(self.archived_headers)
            yield (
                f"The archive holds these headers of the spider: {names}."
                " If one is a secret, do not share the archive."
            )
        if self.guarded_cells:
            yield (
                f"{count(self.guarded_cells, 'CSV cell')} got an apostrophe or an escape, so that"
                " no spreadsheet runs a formula. For exact text, write .jsonl."
            )
        if self.sets_priority:
            yield (
                "A request's priority counts only while it waits in Scrapy's scheduler;"
                " set CONCURRENT_REQUESTS if you rely on it."
            )
        if self.replaced:
            yield f"CCBot's rules replace these settings: {', '.join(self.replaced)}"
