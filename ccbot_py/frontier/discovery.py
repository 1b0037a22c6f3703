"""What becomes of the URLs that pages, sitemaps and redirects name."""

from collections.abc import Callable

from ccbot_py.frontier.queues import Frontier
from ccbot_py.frontier.supply import Supply, url_key
from ccbot_py.outcomes import FetchItem, Outcome, Row
from ccbot_py.scope import Scope
from ccbot_py.settings.model import Settings


class Discovery:
    def __init__(
        self,
        settings: Settings,
        scope: Scope,
        frontier: Frontier,
        supply: Supply,
        link_filter: Callable[[str], str | None] | None = None,
    ) -> None:
        self._settings = settings
        self._scope = scope
        self._frontier = frontier
        self._supply = supply
        self._link_filter = link_filter
        self.expand = supply.expand
        # Most links have been met before, so the answers are kept until the next checkpoint.
        self._accepted: set[str] = set()
        self._refused: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._accepted) + len(self._refused)

    def checkpointed(self) -> None:
        self._accepted.clear()
        self._refused.clear()

    def listed(self, item: FetchItem) -> None:
        """A URL from the fetch list, which the run may have reached some other way since."""
        if not self._in_hand(item.url) and item.key not in self._supply.done:
            self._frontier.add(item, may_overflow=False)

    def page_links(self, row: Outcome, links: list[str], nofollow: list[str]) -> None:
        depth = row.depth + 1
        passed_over = dict.fromkeys(nofollow, "nofollow")
        if self._link_filter:
            new = (url for url in links if url not in self._accepted and self._is_new(url))
            passed_over |= {url: reason for url in new if (reason := self._link_filter(url))}
            links = [url for url in links if url not in passed_over]
        self._sift(row, links, depth)
        if passed_over:
            row.unfollowed = [*(row.unfollowed or ()), *passed_over.items()]
        waiting = self._frontier.waiting
        for item in [waiting[url] for url in links if url in waiting]:
            item.inlinks = count = item.inlinks + 1
            item.hops = item.unseen_days = 0
            # Scores follow the logarithm of the count, so only a doubling is worth a new sort.
            if count < 6 or not count & (count - 1) or depth < item.depth:
                item.depth = min(item.depth, depth)
                self._frontier.changed(item)

    def sitemap_entries(self, row: Row, priorities: dict[str, float]) -> None:
        self._sift(row, list(priorities), depth=1)
        for url, priority in priorities.items():
            if item := self._frontier.waiting.get(url):
                item.priority, item.depth, item.hops = priority, min(item.depth, 1), 0
                self._frontier.changed(item)

    def redirect(self, row: Outcome, target: str) -> FetchItem | None:
        """Record where a redirect leads, and return the target if it is to be followed."""
        row.target, row.followed = target, False
        if target == row.url:
            return None
        refusal = self._scope.refusal(target)
        if not refusal and row.hops >= self._settings.max_redirects:
            refusal = None if self._scheduled(target) else "redirect-limit"
        if refusal:
            row.unfollowed = [(target, refusal)]
            return None
        row.links = [target]
        if self._scheduled(target) or self._frontier.budget.left <= 0:
            if item := self._frontier.waiting.get(target):
                item.depth = min(item.depth, row.depth)
            return None
        row.followed = True
        return FetchItem(target, depth=row.depth, hops=row.hops + 1, listed=False)

    def _sift(self, row: Row, urls: list[str], depth: int) -> None:
        accepted, refused = self._accepted, self._refused
        unfollowed = []
        for url in [url for url in urls if url not in accepted]:
            if refusal := refused.get(url) or self._scope.refusal(url):
                refused[url] = refusal
                unfollowed.append((url, refusal))
            elif depth <= self._settings.max_depth:  # else a shorter way may yet turn up
                accepted.add(url)
                self._discovered(url, depth)
        row.links = [url for url in urls if url not in refused] if unfollowed else urls
        row.unfollowed = unfollowed or None

    def _discovered(self, url: str, depth: int) -> None:
        # A URL that the CrawlDb knows comes by the fetch list, and only if it is due.
        if self.expand and not self._in_hand(url):
            key = url_key(url)
            if key not in self._supply.known:
                self._frontier.add(FetchItem(url, key, depth=depth))

    def _is_new(self, url: str) -> bool:
        known = self._in_hand(url) or url_key(url) in self._supply.known
        return not known and not self._scope.refusal(url)

    def _in_hand(self, url: str) -> bool:
        return url in self._frontier.waiting or url in self._frontier.taken

    def _scheduled(self, url: str) -> bool:
        key = url_key(url)
        return self._in_hand(url) or key in self._supply.done or key in self._supply.listed
