"""Requests that test whether a page which the crawl has archived is what CCBot would get."""

from collections.abc import Iterator

from ccbot_py.audit.check import probes
from ccbot_py.audit.check.site import NotAsked, Site
from ccbot_py.audit.evidence.answers import Answer, Fate, answer_of
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.names import folder_of, is_at_the_top
from ccbot_py.audit.evidence.survey import Survey
from ccbot_py.transport.router import Router
from ccbot_py.wording import count

MAX_FOLDERS = 20  # in which a server is asked for a made-up URL
_SAME_TEXT = 0.8  # of a page's words; the rest may be a greeting or an editor's tools


def ask_beside_short_pages(evidence: Evidence, site: Site, survey: Survey) -> None:
    """A section may answer 200 for what it lacks, though the top of the site answers 404."""
    short = [page for page in _promised_pages(evidence) if page.signals.short_text]
    short.sort(key=lambda page: page.signals.words)
    urls = (page.row.url for page in short)
    folders = dict.fromkeys(folder_of(url) for url in urls if not is_at_the_top(url))
    for folder in list(folders)[:MAX_FOLDERS]:
        url = folder + probes.MADE_UP_NAME
        exchange = probes.guess(evidence, site, url)
        answer = answer_of(*site.outcome(url, exchange), evidence.facts) if exchange else None
        if answer and answer.status == 200:
            survey.beside[folder] = answer


def ask_as_a_stranger(evidence: Evidence, site: Site, survey: Survey) -> None:
    """A secret that opens a whole staging site is no advantage. One that opens some pages is."""
    pages = [page for page in _promised_pages(evidence) if not site.router.is_listed(page.row.url)]
    if not pages or not (router := site.router.without_secrets()):
        return
    homes = [evidence.answer(evidence.outcomes[url]) for url in evidence.homes().values()]
    try:
        if all(_lack_for_strangers(evidence, site, router, home) for home in homes if home):
            survey.is_closed_to_strangers = True
            return
    except NotAsked:
        pass  # each page says why
    for page in pages:
        try:
            lack = _lack_for_strangers(evidence, site, router, page)
        except NotAsked as why:
            lack = f"it was not asked for without them: {why}"
        if lack:
            survey.for_strangers[page.row.url] = lack


def _lack_for_strangers(evidence: Evidence, site: Site, router: Router, page: Answer) -> str:
    url = page.row.url
    theirs = answer_of(*site.outcome(url, site.request(url, router=router)), evidence.facts)
    if theirs is None or theirs.status is None:
        return "without them it gives no answer"
    if theirs.status != page.status:
        return f"without them it gives HTTP {theirs.status}"
    if theirs.fate != page.fate or (theirs.words or 0) < _SAME_TEXT * (page.words or 0):
        return f"without them it has {count(theirs.words or 0, 'word')}, not {page.words or 0:,}"
    return ""


def _promised_pages(evidence: Evidence) -> Iterator[Answer]:
    if evidence.expectations.expect or evidence.archived_before:
        for url, row in evidence.outcomes.items():
            answer = evidence.answer(row) if evidence.is_promised(url) else None
            if answer and answer.fate is Fate.ARCHIVED:
                yield answer
