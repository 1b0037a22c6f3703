"""Pages that alone link to another site or to a download.

The crawl does not go there, so a replay cannot show that anything is lost with such a page.
"""

from collections.abc import Iterator, Set
from pathlib import Path
from urllib.parse import unquote

from ccbot_py.audit.evidence.stored import stream
from ccbot_py.audit.sample.kinds import Captures
from ccbot_py.audit.sample.model import CaptureKind
from ccbot_py.crawldb.store.views import open_views
from ccbot_py.urls import parts
from ccbot_py.urls.filters import StockFilter


def sole_linkers(folder: Path, captures: Captures, needed: Set[str]) -> Iterator[str]:
    """Of the copies and lists that are not `needed`, enough to keep every such link."""
    kept: set[str] = set()
    others: dict[str, list[str]] = {}
    with open_views(folder) as views:
        select = f"SELECT url, unfollowed FROM {views.outcomes()} WHERE status = 'success'"
        for url, unfollowed in stream(views, select):
            links = (link for link, _ in unfollowed or ())
            if url in needed:
                kept.update(links)
            elif captures.kind_of(url) in (CaptureKind.COPIES, CaptureKind.LISTS):
                others[url] = [link for link in links if _is_a_dead_end(link, url)]
    for url in sorted(others, key=lambda url: (url.count("="), len(url), url)):
        if not kept.issuperset(others[url]):
            kept.update(others[url])
            yield url


def _is_a_dead_end(link: str, page: str) -> bool:
    site = parts.site(parts.host(page))
    path, _, query = link.partition("?")
    if path.endswith((".css", ".js")) or site in unquote(query):  # the latter shares the page
        return False
    return parts.site(parts.host(link)) != site or StockFilter().refusal(link) == "suffix"
