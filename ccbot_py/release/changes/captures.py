"""The differences between particular captures, by the same rules as in `compare`."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from ccbot_py.crawldb.store.directory import Directory
from ccbot_py.crawldb.store.views import read_store
from ccbot_py.exchange import Exchange
from ccbot_py.outcomes import BROKE_OFF
from ccbot_py.page.media import is_text
from ccbot_py.page.parse import read_head
from ccbot_py.release.api import ArchivedPage, Release
from ccbot_py.release.changes.compare import Change, Changes, compare_runs
from ccbot_py.release.changes.difference import Passage, passages
from ccbot_py.release.changes.judge import SiteWide, text_pairs
from ccbot_py.release.changes.runs import fetching_runs
from ccbot_py.urls.parts import host
from ccbot_py.urls.patterns import Pattern


class Difference(Struct):
    verdict: str  # a Verdict, "unchanged" or "capture-missing"
    passages: list[Passage] = []


def compare_captures(release: Release, before: ArchivedPage, after: ArchivedPage) -> Difference:
    pages = (before, after)
    if before.digest == after.digest:
        return Difference("unchanged")
    if any(page.truncated in BROKE_OFF for page in pages):
        return Difference("truncated")
    if not all(is_text(page.media_type) for page in pages):
        return Difference("changed")
    if not all((release.root / page.row["filename"]).is_file() for page in pages):
        return Difference("capture-missing")
    [pair] = text_pairs([(before.response, after.response)])
    site_wide = SiteWide()
    if pair.may_hold_furniture and pair.before.text != pair.after.text:
        site_wide = _site_wide(release.root, before, after)
    return Difference(pair.verdict(site_wide), passages(*pair.lines(site_wide)))


def find_differences(root: Path, found: Changes, some: list[Change]) -> dict[str, list[Passage]]:
    """By URL, for those of `some` that are changed texts."""

    def texts() -> Iterator[tuple[Exchange, Exchange]]:
        for change in some:
            places = [each for each in (change.before, change.after) if each]
            if change.change == "changed" and all((root / p.filename).is_file() for p in places):
                before, after = (each.response(root) for each in places)
                if is_text(read_head(before).media_type) and is_text(read_head(after).media_type):
                    yield before, after

    return {
        pair.url: passages(*pair.lines(found.site_wide.get(host(pair.url), SiteWide())))
        for pair in text_pairs(texts())
    }


def _site_wide(root: Path, before: ArchivedPage, after: ArchivedPage) -> SiteWide:
    """Between the runs that made these captures. A release without `state/` has no runs."""
    if not Directory(root).exists:
        return SiteWide()
    with read_store(root) as store:
        query = f"SELECT max(run) FROM {store.outcomes()} WHERE url = ? AND filename = ?"
        ids = [store.value(query, page.url, page.row["filename"]) for page in (before, after)]
        runs = [run for run in fetching_runs(store.manifest) if run.id in ids]
        if len(runs) < 2:
            return SiteWide()
        found = compare_runs(store, runs[0], runs[1], Pattern(after.url, "exact"))
    return found.site_wide.get(host(after.url), SiteWide())
