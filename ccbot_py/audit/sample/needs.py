"""The URLs that a suggested line must leave open, and within reach if they are today."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.answers import GONE, Fate
from ccbot_py.audit.evidence.ledger import Entry
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.promises.proofs import Grounds
from ccbot_py.audit.sample.kinds import Captures
from ccbot_py.audit.sample.model import CaptureKind

_MEANT = (Purpose.PAGE, Purpose.STUB, Purpose.LISTING)


def needed_urls(grounds: Grounds, captures: Captures) -> Iterator[str]:
    """The sitemaps, whatever the owner has named, and all that is not known to be spare."""
    evidence = grounds.evidence
    yield from evidence.requests
    named = evidence.seeds, evidence.in_sitemap, evidence.archived_before, evidence.alternates
    for urls in *named, _expected(grounds):
        for url in urls:
            yield from evidence.chain(url)
    yield from _with_unread_values(grounds, captures)
    # The owner wants a forbidden text out, even of a list or a file that has more to say.
    doors = {copy.url for copy in grounds.survey.copies}
    for entry in grounds.ledger:
        is_a_door = entry.url in doors and captures.kind_of(entry.url) is not CaptureKind.CONTENT
        if not (is_a_door or _is_spare(entry, captures)):
            yield entry.url


def _with_unread_values(grounds: Grounds, captures: Captures) -> Iterator[str]:
    """Five hundred copies do not show that `?view=501` is one. A tool is one by its name."""
    read = {value for url in grounds.evidence.outcomes for value in _values(url)}
    for url in captures.unread:
        is_machinery = captures.kind_of(url) in (CaptureKind.TOOLS, CaptureKind.FEEDS)
        if not is_machinery and not read.issuperset(_values(url)):
            yield url


def _values(url: str) -> list[tuple[str, str]]:
    page, _, query = url.partition("?")
    return [(page, pair) for pair in query.split("&") if pair]


def _expected(grounds: Grounds) -> Iterator[str]:
    for glob in grounds.evidence.expectations.expect:
        matching = [entry for entry in grounds.ledger if glob.matches(entry.url)]
        pages = [entry for entry in matching if entry.purpose in _MEANT]
        is_broad = pages and glob.pattern.endswith("*")  # so it does not ask for the tools
        yield from (entry.url for entry in (pages if is_broad else matching))


def _is_spare(entry: Entry, captures: Captures) -> bool:
    if judgement := captures.by_url.get(entry.url):
        return judgement.is_spare
    if entry.blind_spot:
        return False
    if entry.fate in (Fate.REDIRECTED, Fate.FILTERED) or entry.http_status in GONE:
        return True
    if entry.is_reached or entry.fate is Fate.UNCHECKED:  # it may answer tomorrow
        return entry.purpose is Purpose.TOOL
    # CCBot does not come to it from this site, but another site may link to it.
    if entry.purpose is Purpose.FILE:
        return entry.reason == "nofollow"
    return entry.purpose not in _MEANT
