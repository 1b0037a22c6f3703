"""What the crawl needs from a user's spider, which runs in a thread of its own."""

from pathlib import Path
from typing import Protocol

from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import Outcome, SideRequest
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings

POLL_SECONDS = 0.005


class Spider(Protocol):
    name: str  # of its class
    has_closed: bool  # it has ended the run

    @property
    def chooses_pages(self) -> bool:
        """Whether only its requests are fetched, and neither links nor due URLs."""

    @property
    def is_busy(self) -> bool:
        """While this holds, more requests may come."""

    @property
    def is_behind(self) -> bool:
        """While this holds, it must be given no more pages."""

    def begin(
        self, root: Path, settings: Settings, scope: Scope, earlier: list[Outcome]
    ) -> None: ...

    def see(self, row: Outcome | SideRequest, exchange: Exchange | None) -> None: ...

    def new_requests(self) -> list[tuple[str, int]]:
        """URL and depth of those that it has made since the last call."""

    def open_requests(self) -> list[tuple[str, int]]:
        """The same of all that have no outcome yet."""
