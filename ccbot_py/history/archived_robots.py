"""A site's robots.txt as one crawl archived it."""

from collections import Counter
from itertools import count

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.real_codes import RECORD_CODES
from ccbot_py.exchange import Exchange
from ccbot_py.history.index import Crawl, Index, IndexLine
from ccbot_py.page.signals.vendors import classify, robots_line_vendor
from ccbot_py.robots.access import Meaning, meaning_of
from ccbot_py.robots.lines import decode
from ccbot_py.robots.rules import ALLOW_ALL, parse_robots
from ccbot_py.settings.model import Settings
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import resolve_location
from ccbot_py.urls.patterns import Pattern


class ArchivedRobots:
    """`response` is None if no file was archived, which does not show that none was requested."""

    def __init__(self, index: Index, crawl: Crawl, site_url: str) -> None:
        self.url = f"{parts.origin(site_url)}/robots.txt"  # in the end, where its redirects lead
        self.captures = self.failures = 0  # of that URL
        self.response: Exchange | None = None
        self._meaning = Meaning.NO_RULES
        self._follow_redirects(index, crawl)
        self._robots, self._text = ALLOW_ALL, ""
        self._longest_delay = Settings().max_crawl_delay
        if (response := self.response) and self._meaning is Meaning.RULES:
            content_type = response.header("content-type")
            self._robots = parse_robots(response.body, response.url, content_type=content_type)
            self._text = decode(response.body)

    def refusal(self, url: str) -> Finding | None:
        """Why this file kept CCBot from the URL, if it did."""
        if (response := self.response) and self._meaning is Meaning.OVERLOADED:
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

    def _follow_redirects(self, index: Index, crawl: Crawl) -> None:
        read: set[str] = set()
        for hops in count():
            # One key covers http, https and www, so a redirect between them finds itself again.
            lines = index.captures(crawl, Pattern(self.url, "exact"))[0]
            lines = [line for line in lines if line.url not in read]
            lines = [line for line in lines if line.url == self.url] or lines
            self.captures = len(lines)
            self.failures = sum(meaning_of(line.code).bars_site for line in lines)
            if not lines:
                self.response = None
                return
            line = _typical(lines)
            read.add(line.url)
            self.response = response = index.record(crawl, line)
            location = response.header("location")
            target = resolve_location(response.url, location) if location else None
            self._meaning = meaning_of(response.status, target=target, hops=hops)
            if not target or self._meaning is not Meaning.REDIRECT:
                return
            self.url = target


def _typical(lines: list[IndexLine]) -> IndexLine:
    """A crawl asks for robots.txt many times, and one failure only puts the site off for a while.

    So this is the last capture of the commonest status, and a failure only if all of them failed.
    """
    usable = [line for line in lines if not meaning_of(line.code).bars_site] or lines
    statuses = Counter(line.code for line in usable)
    return max(usable, key=lambda line: (statuses[line.code], line.timestamp))
