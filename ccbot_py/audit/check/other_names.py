"""A closed page under another name, on a server. Its text is not ours to read, but its name is."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ccbot_py.audit.check.looker import Looker
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence import names
from ccbot_py.audit.evidence.answers import Fate, Reason
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.survey import Copy, Share
from ccbot_py.audit.platforms.feeds import objects_in, parse_json
from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.media import is_a_document
from ccbot_py.urls import parts

_SAMPLE = 20  # of the URLs that closed pages may have in each version, or in each category

Fetch = Callable[[str], Exchange | None]


class OtherNames:
    def __init__(self, evidence: Evidence, site: Site, looker: Looker, fetch: Fetch) -> None:
        self._evidence, self._site, self._looker = evidence, site, looker
        self._fetch = cache(fetch)
        self._has_categories = any(not each.is_wiki for each in evidence.facts.platforms)

    def try_all(self, unread: Iterable[str]) -> None:
        """A page with another ending or version gets an entry, and so shows as a near miss."""
        served = (url for url in unread if not self._site.router.is_listed(url))
        closed = [url for url in served if "?" not in url and not names.is_home_page(url)]
        if not closed:
            return
        evidence = self._evidence
        self._try(names.page_name(url) + ending for url in closed for ending in ("", ".html"))
        self._try((other for url in closed for other in self._in_other_versions(url)), _SAMPLE)
        opened = [url for url in evidence.outcomes if evidence.archived(url)]
        if self._has_categories:
            opened += self._try(_in_other_sections(closed, opened), _SAMPLE)
        self._looker.survey.copies += self._namesakes(closed, opened)

    def _try(self, urls: Iterable[str], most: int | None = None) -> list[str]:
        """Returns those that are open."""
        guesses, opened = list(filter(self._is_worth_asking, urls)), []
        self._looker.survey.unsampled += len(guesses) - len(guesses[:most])
        for url in guesses[:most]:
            answer = self._looker.look(url, is_needed=False)
            if answer and answer.fate is Fate.ARCHIVED and not answer.is_fallback:
                self._looker.add(url, Reason.NOT_LINKED)
                opened.append(url)
        return opened

    def _is_worth_asking(self, url: str) -> bool:
        evidence = self._evidence
        if url in evidence.outcomes or evidence.expectations.forbidding(url):
            return False
        return self._looker.is_open(url)

    def _in_other_versions(self, url: str) -> Iterator[str]:
        """A manual's script finds its versions in versions.json, so no link may lead to them."""
        folders = parts.path_and_query(url).split("/")
        version = next(filter(names.is_a_version, folders[:-1]), None)
        if version:
            top, _, rest = url.partition(f"/{version}/")
            listing = self._fetch(f"{top}/versions.json")
            for each in objects_in(parse_json(decode_body(listing)[1]) if listing else None):
                if names.is_a_version(other := str(each.get("version"))):
                    yield f"{top}/{other}/{rest}"

    def _namesakes(self, closed: list[str], opened: list[str]) -> Iterator[Copy]:
        """A generator copies a file to its downloads, and a post may be in two categories."""
        evidence = self._evidence
        by_name = {names.last_name(url): url for url in closed}
        for url in opened:
            original = by_name.get(names.last_name(url))
            if not original or evidence.expectations.forbidding(url):
                continue
            row = evidence.outcomes.get(url)
            is_a_file = row is not None and is_a_document(row.media_type or "")
            is_beside = _are_siblings(names.folder_of(url), names.folder_of(original))
            if is_a_file or (is_beside and self._has_categories):
                yield Copy(url, original, Share.NAMESAKE)


def _in_other_sections(closed: list[str], opened: list[str]) -> Iterator[str]:
    """WordPress gives a post under each of its categories, and links to only one of them."""
    sections = [folder for folder, _ in Counter(map(names.folder_of, opened)).most_common(_SAMPLE)]
    for url in closed:
        own = names.folder_of(url)
        yield from (each + url.removeprefix(own) for each in sections if _are_siblings(each, own))


def _are_siblings(first: str, second: str) -> bool:
    is_as_deep = first.count("/") == second.count("/")
    return first != second and is_as_deep and names.folder_of(first) == names.folder_of(second)
