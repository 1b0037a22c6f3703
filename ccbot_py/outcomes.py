"""What the CrawlDb and the fetcher exchange: fetch items go out, and rows come back."""

from collections.abc import Callable

from msgspec import Struct

from ccbot_py.exchange import Exchange

STATUSES = ("success", "notmodified", "redirect", "denied", "failed", "skipped")
# HTTP statuses that turn a client away, as opposed to a page that is missing or broken.
REFUSAL_CODES = frozenset({401, 402, 403, 406, 429, 444, 451})
# With these, or a 5xx, a server says that it is in trouble, and nothing about the page.
TROUBLE_CODES = (408, 429)
# Why a body is truncated, if it is by mishap and not by the size limit.
BROKE_OFF = ("time", "disconnect")
# The reasons for which a limit keeps a request from being made, each with the limit's name.
LIMIT_OF_REASON = {
    "max-pages": "max_pages",
    "max-pages-per-host": "max_pages_per_host",
    "time-limit": "time_limit",
    "redirect-limit": "max_redirects",
    "sitemap-max-urls": "sitemap_max_urls",
    "sitemap-max-files": "sitemap_max_files",
    "sitemap-depth": "sitemap_depth",
}


class FetchItem(Struct, kw_only=True, gc=False):
    """A URL that waits to be fetched: a row of the fetch list, or a link that was just found."""

    # What the scoring policy sees; see policies.columns.Pages.
    url: str
    key: int
    seed_score: float = 0.0
    inlinks: int = 0
    priority: float = 0.0
    depth: int = 0
    state: int = 0
    retries: int = 0
    overdue_days: float = 0.0
    unseen_days: float = 0.0

    run_inlinks: int = 0  # those found in this run
    hops: int = 0  # the fewest redirects that lead here from a seed or a link
    # The last fetch that returned content: by whose server, and when by its clock and by ours.
    server: str | None = None
    server_time: float | None = None
    content_time: float | None = None


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What page outcomes share with robots.txt and sitemap requests."""

    run: int = 0
    seq: int = 0  # counts rows of both kinds, over all runs
    url: str
    reason: str  # a stable code
    detail: str | None = None
    started: float | None = None  # None if no request was made
    ended: float
    captured: float | None = None  # its WARC-Date, where that is not `ended`
    wait: float | None = None  # what the host was owed afterwards
    http_status: int | None = None
    bytes: int | None = None
    truncated: str | None = None
    target: str | None = None  # of a redirect
    links: list[str] | None = None  # the URLs that enter the CrawlDb
    unfollowed: list[tuple[str, str]] | None = None  # the others, each with the reason
    cut_by: str | None = None  # the limit that left some of its links or entries unread
    hosts: list[str] | None = None  # for the web graph
    filename: str | None = None
    offset: int | None = None
    length: int | None = None
    signals: str | None = None  # in a check: what the page workers saw, as JSON


class Outcome(Row, frozen=True, kw_only=True):
    """The one result that a scheduled URL has in a run."""

    status: str  # one of STATUSES
    fetch_state: str | None  # tells the CrawlDb what to do; None leaves the URL due
    listed: bool
    depth: int
    hops: int
    followed: bool | None = None  # whether `target` was; None leaves that to the next round
    server: str | None = None
    server_time: float | None = None
    http_version: str | None = None
    tls_version: str | None = None
    ip: str | None = None
    media_type: str | None = None
    digest: str | None = None


class SideRequest(Row, frozen=True, kw_only=True):
    """A request that is no page's outcome, and so stands outside the funnel."""

    kind: str  # "robots", "sitemap", or "retried" for a page that was asked for again
    origin: str  # whose robots.txt this is, or whose robots.txt announced it
    text: str | None = None  # of a robots.txt
    content_type: str | None = None
    crawl_delay: float | None = None
    sitemaps: list[str] | None = None  # announced, or listed in an index
    priorities: list[float] | None = None  # of a sitemap's `links`
    intervals: list[float | None] | None = None
    problems: list[str] | None = None


# Sees each row as it is written, in the fetch task's thread.
Watcher = Callable[[Outcome | SideRequest, Exchange | None], None]
# Gives a page's response if it is in hand, which spares the request. In the same thread.
Recall = Callable[[str], Exchange | None]
