"""Which URLs an opt-out takes off the index. They can be more than were meant."""

from collections.abc import Iterator

from msgspec import Struct

from ccbot_py.release.api import Release
from ccbot_py.release.optout import Entry
from ccbot_py.release.rows import by_url, matching_rows
from ccbot_py.urls.parts import path_and_query
from ccbot_py.urls.patterns import absolute_url, split_pattern, without_overlaps
from ccbot_py.wording import count

SHOWN = 5


class Withdrawn(Struct):
    urls: int = 0
    examples: list[str] = []
    other_case: list[str] = []  # some that match only because letter case is ignored

    def lines(self) -> Iterator[str]:
        shown = [f"{url}  (patterns ignore letter case)" for url in self.other_case]
        shown = [*shown, *self.examples][:SHOWN]
        if not shown:
            yield "No further URL in the index matches."
            return
        such_as = ", such as" if self.urls > SHOWN else ""
        yield f"{count(self.urls, 'URL')} left the index{such_as}:"
        yield from (f"  {line}" for line in shown)


def find_withdrawn(release: Release, entries: list[Entry]) -> Withdrawn:
    """Ask before the entries are in the ledger, which hides what it covers."""
    prefixes = without_overlaps([prefix for entry in entries for prefix in entry.prefixes()])
    urls = (absolute_url(split_pattern(e.pattern)[0]) for e in entries if e.kind != "domain")
    paths = map(path_and_query, urls)
    typed = tuple(filter(None, (path.rstrip("/") for path in paths)))
    in_lower_case = tuple(path.lower() for path in typed)
    found = Withdrawn()
    for rows in by_url(matching_rows(release.root, release.crawls, prefixes)):
        found.urls += 1
        path = path_and_query(rows[0]["url"])
        is_other_case = path.lower().startswith(in_lower_case) and not path.startswith(typed)
        examples = found.other_case if is_other_case else found.examples
        if len(examples) < SHOWN:
            examples.append(rows[0]["url"])
    return found
