"""A site's robots.txt as one crawl archived it."""

from ccbot_py.audit.evidence.vendors import classify, robots_line_vendor
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.real_codes import RECORD_CODES
from ccbot_py.exchange import Exchange
from ccbot_py.frontier.statuses import is_overload
from ccbot_py.history.client import LookupFailed
from ccbot_py.history.index import Crawl, Index, IndexLine
from ccbot_py.history.pattern import Pattern
from ccbot_py.robots.lines import decode
from ccbot_py.robots.rules import ALLOW_ALL, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location

_REDIRECTS = 5


class ArchivedRobots:
    def __init__(self, index: Index, crawl: Crawl, site_url: str) -> None:
        self.response = _final_response(index, crawl, f"{parts.origin(site_url)}/robots.txt")
        self._robots, self._text = ALLOW_ALL, ""
        self._longest_delay = Settings().max_crawl_delay
        if (response := self.response) and response.status == 200:
            content_type = response.header("content-type")
            self._robots = parse_robots(response.body, response.url, content_type=content_type)
            self._text = decode(response.body)

    def refusal(self, url: str) -> Finding | None:
        """Why this file kept CCBot from the URL, if it did."""
        if (response := self.response) and is_overload(response.status):
            stop = classify(response.status, response.headers, response.body).stopped_by
            by = f" from {stop}" if stop else ""
            message = f"robots.txt answered {response.status}{by}, so no page was requested."
            vendor = stop.vendor if stop else None
            return RECORD_CODES.finding("robots-unavailable", url, message, vendor=vendor)
        if not self._robots.allows(url) and (line := self._robots.deciding_line(url)):
            vendor = robots_line_vendor(self._text, line.number)
            by = f", added by {vendor}" if vendor else ""
            message = f"Line {line.number} of the archived robots.txt{by}: {line.text[:200]}"
            return RECORD_CODES.finding("robots-disallow", url, message, vendor=vendor)
        if (delay := self._robots.crawl_delay or 0) > self._longest_delay:
            message = f"The archived robots.txt asks for a Crawl-delay of {delay:g} s."
            return RECORD_CODES.finding("crawl-delay", url, message)
        return None


def _final_response(index: Index, crawl: Crawl, url: str) -> Exchange | None:
    """None if the crawl never asked for the file."""
    read: list[IndexLine] = []
    for _ in range(_REDIRECTS + 1):
        # One key covers http, https and www, so a redirect between them finds itself again.
        lines = index.captures(crawl, Pattern(url, "exact"))[0]
        lines = [line for line in lines if line.url not in (each.url for each in read)]
        if not lines and read:
            raise LookupFailed(f"robots.txt redirects to {url}, which is not in the archive")
        if not lines:
            return None
        read.append(max(lines, key=lambda line: (line.url == url, line.timestamp)))
        response = index.record(crawl, read[-1])
        location = response.header("location") if 300 <= response.status < 400 else None
        if not (target := location and resolve_location(response.url, location)):
            break
        url = target
    return response
