"""Folders that give the pages of another folder again: a mirror, a translation, an old version.

If most pages in /beta/ are also in /, then /beta/ may also give the closed pages of /.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ccbot_py.audit.evidence.names import is_an_edition
from ccbot_py.urls import parts

_MAX_NAMESAKES = 200  # folders with one name; more are no copies of each other


def parallel_urls(closed: list[str], opened: dict[str, set[int]]) -> dict[str, str]:
    """The URL that each closed page would have in each such folder, with that page.

    `opened` has the snippets of each open page.
    """
    above_closed = {folder for url in closed for folder, _ in _splits(url)}
    sizes: Counter[str] = Counter()
    folders_with: dict[str, list[str]] = defaultdict(list)  # by the rest of a page's URL
    for url in opened:
        for folder, rest in _splits(url):
            sizes[folder] += 1
            folders_with[rest].append(folder)
    shared: dict[str, Counter[str]] = defaultdict(Counter)
    for rest, folders in folders_with.items():
        for ours in above_closed.intersection(folders) if len(folders) <= _MAX_NAMESAKES else ():
            text = opened[ours + rest]
            for other in set(folders) - {ours}:
                has_the_text = 2 * len(text & opened[other + rest]) > len(text)
                shared[ours][other] += has_the_text or is_an_edition(other)
    parallels: dict[str, list[str]] = defaultdict(list)
    for ours, others in shared.items():
        for other, number in others.items():
            size = sizes[other] - sizes[ours] if ours.startswith(other) else sizes[other]
            if 2 * number > size:
                parallels[ours].append(other)
    return {
        other + rest: url
        for url in closed
        for folder, rest in _splits(url)
        for other in sorted(parallels.get(folder, ()))
        if not (other.startswith(folder) and url.startswith(other))  # it lies there already
    }


def _splits(url: str) -> Iterator[tuple[str, str]]:
    """Each folder above the page, with the rest of its URL."""
    folder, rest = parts.origin(url) + "/", parts.path_and_query(url)[1:]
    while rest not in ("", "index.html"):  # every folder has a first page
        yield folder, rest
        name, _, rest = rest.partition("/")
        folder += name + "/"
