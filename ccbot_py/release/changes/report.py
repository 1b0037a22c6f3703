"""A comparison, in words."""

from collections.abc import Iterator

from ccbot_py.release.changes.compare import Change, Changes
from ccbot_py.release.changes.difference import as_line
from ccbot_py.wording import count, shorten

SHOWN_LINES = 5  # of a site-wide edit
SHOWN_HOSTS = 5
# Any other reason is an outcome's, as in the funnel.
_WHY_NOT_COMPARED = {
    "not-asked": "not asked for",
    "robots-disallow": "not asked for, since robots.txt disallows them",
    "opted-out": "opted out",
    "broke-off": "the response broke off",
    "truncated": "the same up to the size limit, and the rest is not saved",
    "capture-missing": "the bytes differ, but a capture was dropped or moved away",
}


def change_lines(found: Changes) -> Iterator[str]:
    yield f"From run {found.from_run} ({found.from_}) to run {found.to_run} ({found.to})"
    for change in found.changes:
        reason = f"  ({why_removed(change)})" if change.reason else ""
        yield f"  {change.change:<9}{change.url}{reason}"
        for passage in change.difference or ():
            yield from (f"      {line}" for line in as_line(passage).expandtabs(4).split("\n"))
            yield ""
    yield totals(found)
    yield from notes(found)


def why_removed(change: Change) -> str:
    reason = f"{change.http_status} {change.reason}"
    return f"{reason} to {change.target}" if change.target else reason


def totals(found: Changes) -> str:
    counts = found.counts() | {"unchanged": found.unchanged + found.same_text}
    return "Pages: " + ", ".join(f"{pages:,} {kind}" for kind, pages in counts.items()) + "."


def notes(found: Changes) -> Iterator[str]:
    """What the list leaves out."""
    if not (found.changes or found.unchanged or found.same_text or found.not_compared):
        yield "No such URL was a page in either run; ccbot lookup lists the captures."
    if pages := found.same_text - found.other_addresses - found.other_words:
        yield f"Of the unchanged, {pages:,} differ only outside their own text."
    if pages := found.other_addresses:
        yield (
            f"Of the unchanged, {pages:,} have the same words but other addresses in pictures or"
            f" links, such as {found.examples['other-addresses']}"
        )
    if pages := found.other_words:
        yield (
            f"Of the unchanged, {pages:,} have other words beside their own text, as outside"
            f" <main>, such as {found.examples['other-words']}"
        )
    for host, edit in list(found.site_wide.items())[:SHOWN_HOSTS]:
        for verb, lines in ("lost", edit.removed), ("gained", edit.added):
            for line in lines[:SHOWN_LINES]:
                yield f"Nearly every page of {host} {verb}: {shorten(line)}"
            if lines[SHOWN_LINES:]:
                yield f"... and {count(len(lines) - SHOWN_LINES, 'more line')}"
    if more := list(found.site_wide)[SHOWN_HOSTS:]:
        yield f"... and such edits on {count(len(more), 'more host')}"
    for reason, pages in sorted(found.not_compared.items()):
        example = f", such as {found.examples[reason]}" if reason in found.examples else ""
        why = _WHY_NOT_COMPARED.get(reason, reason)
        yield f"Not compared ({why}): {count(pages, 'page')}{example}"
    if not found.finished:
        yield f"Run {found.to_run} has not ended; ccbot crawl resumes it."
