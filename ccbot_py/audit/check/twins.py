"""A server's own doors, learned from its open pages.

If /a.html names /_sources/a.rst.txt, and that has its text, then a closed page has such a twin too.
So it is with print views, Markdown copies, AMP pages and a framework's data files.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ccbot_py.audit.check.copies import has_text_of
from ccbot_py.audit.check.named_urls import urls_in
from ccbot_py.audit.evidence.names import page_name
from ccbot_py.exchange import Exchange
from ccbot_py.urls import parts

MAX_PAGES = 20  # that are studied
_MAX_FORMS = 6  # that are tried, at one request each


class TwinForm(NamedTuple):
    """What stands before and after a page's path in the URL of its twin."""

    before: str
    after: str

    def twin_of(self, page: str) -> str:
        return parts.origin(page) + self.before + _stem(page) + self.after


def learn_forms(
    pages: Iterable[Exchange], fetch: Callable[[str], Exchange | None]
) -> Iterator[TwinForm]:
    counts: Counter[TwinForm] = Counter()
    examples: dict[TwinForm, Exchange] = {}
    for page in pages:
        for form in set(_forms_in(page)):
            counts[form] += 1
            examples[form] = max(page, examples.get(form, page), key=lambda each: len(each.body))
    for form in sorted(counts, key=lambda form: (-counts[form], form))[:_MAX_FORMS]:
        twin = fetch(form.twin_of(examples[form].url))
        if twin and has_text_of(twin, examples[form]):
            yield form


def _forms_in(page: Exchange) -> Iterator[TwinForm]:
    stem, origin = _stem(page.url), parts.origin(page.url)
    for url in urls_in(page) if stem else ():
        if parts.origin(url) == origin and page_name(url) != page_name(page.url):
            before, found, after = parts.path_and_query(url).partition(stem)
            if found and after[:1] in ("", ".", "/", "?"):
                yield TwinForm(before, after)


def _stem(url: str) -> str:
    return page_name(parts.path_and_query(url).partition("?")[0])
