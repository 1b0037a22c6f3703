"""URL spaces without end, and the ones that were only sampled."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ccbot_py.audit.check.sampling import query_pattern
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.wording import count

CHAIN = 10  # pages of one pattern, each found through another, before it can be a trap
_ALIKE = 0.7  # the share of their words that two pages of a trap have in common
_WORD = re.compile(r"[^\W\d]+")


def traps(evidence: Evidence) -> Iterator[Finding]:
    """A trap was still growing when the crawl left it, and its pages say nothing new."""
    for url, reason, source in evidence.unfollowed:
        if reason == "trap":
            message = "A relative link makes the same path segments repeat. CCBot drops such URLs."
            fix = "Start the link with a slash, and answer 404 for paths that do not exist."
            yield finding("trap", url, message, f"linked from {source}", fix=fix)
    left = (url for url, why in evidence.known.items() if why == "sampled")
    unvisited = (url for url in evidence.depths if url not in evidence.outcomes)
    growing = {_pattern(url) for urls in (left, unvisited) for url in urls}
    fetched: dict[str, list[str]] = defaultdict(list)
    for url in evidence.outcomes if growing else ():
        if (pattern := _pattern(url)) in growing and evidence.archived(url):
            fetched[pattern].append(url)
    for pattern, urls in fetched.items():
        depths = {evidence.outcomes[url].depth for url in urls}
        if len(depths) >= CHAIN and _alike(evidence, urls[-1], urls[len(urls) // 2]):
            message = f"Pages like {pattern} keep linking to more of their kind, with no new text."
            yield finding("trap", urls[0], message, f"{count(len(urls), 'page')} fetched")


def samples(evidence: Evidence) -> Iterator[Finding]:
    left_out: dict[str, list[str]] = defaultdict(list)
    for url, reason, _ in evidence.unfollowed:
        if reason == "sampled":
            left_out[url.partition("?")[0]].append(url)
    for page, urls in left_out.items():
        message = "Only a sample of this path's linked query variants was fetched."
        details = f"{count(len(urls), 'URL')} left out, such as {urls[0]}"
        yield finding("sampled", page, message, details)


def _pattern(url: str) -> str:
    if "?" in url:
        return query_pattern(url)
    *origin, path = url.split("/", 3)
    return "/".join([*origin, re.sub(r"\d+", "*", path)])


def _alike(evidence: Evidence, *urls: str) -> bool:
    first, second = (set(_WORD.findall(evidence.texts.by_url.get(url, ""))) for url in urls)
    return len(first - second) <= max(2, (1 - _ALIKE) * len(first))
