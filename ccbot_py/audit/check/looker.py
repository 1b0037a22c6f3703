"""Look at single URLs that the crawl did not come to, and note the answers in the survey."""

from collections.abc import Callable, Iterable

from ccbot_py.audit.check.site import NotAsked, Site
from ccbot_py.audit.evidence.answers import Answer, Reason, answer_of
from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.purpose import Purpose
from ccbot_py.audit.evidence.survey import Survey
from ccbot_py.exchange import Exchange
from ccbot_py.urls.filters import StockFilter

GUESSES = 50  # of one kind: each costs a server a request, and one rule mostly serves them all
_MAX_REDIRECTS = 5  # that are followed from one URL
UNREACHED = (Reason.NOT_LINKED, "nofollow", "redirect-limit")  # CCBot would take such a URL
_NOT_OURS = ("out-of-scope", "needs-agent")


class Looker:
    def __init__(self, evidence: Evidence, site: Site, survey: Survey) -> None:
        self.survey = survey
        self.on_answer: Callable[[Answer, Exchange], None] | None = None
        self._evidence, self._site = evidence, site
        self._latest: Exchange | None = None

    def add(self, url: str, why: str) -> None:
        """Give one of the site's URLs an entry in the ledger, if it has none."""
        evidence = self._evidence
        if url in evidence.outcomes or url in evidence.requests or url in self.survey.unreached:
            return
        refusal = self._site.scope.refusal(url)
        if refusal in _NOT_OURS:
            return
        if refusal and refusal != "unmapped":  # CCBot drops an image, whether or not we exclude it
            refusal = StockFilter().refusal(url) or refusal
        self.survey.unreached[url] = refusal or why

    def is_open(self, url: str) -> bool:
        """Whether CCBot would request it, and it is ours to ask for."""
        return self._evidence.allows(url) and not self._site.scope.refusal(url)

    def sample(self, guesses: Iterable[str], most: int = GUESSES) -> list[str]:
        """Of the open ones, a few from all over. The survey has the rest, so a promise says so."""
        urls = [url for url in dict.fromkeys(guesses) if self.is_open(url)]
        urls = [url for url in urls if url not in self._evidence.outcomes]
        number = min(len(urls), most)
        chosen = [urls[step * len(urls) // number] for step in range(number)]
        self.survey.unsampled |= set(urls) - set(chosen)
        return chosen

    def follow(self, url: str, is_needed: bool = True) -> Answer | None:
        """The URL's own answer. If it has an entry, so do those that it redirects to."""
        first = answer = self.look(url, is_needed)
        for _ in range(_MAX_REDIRECTS):
            if not (answer and answer.target) or self._site.scope.refusal(answer.target):
                break
            if url in self.survey.unreached:
                self.add(answer.target, Reason.NOT_LINKED)
            answer = self.look(answer.target, is_needed)
        return first

    def look(self, url: str, is_needed: bool = True) -> Answer | None:
        """If it `is_needed`, a promise rests on it, and the survey says why there is no answer."""
        evidence, survey = self._evidence, self.survey
        if url in evidence.outcomes or url in survey.looks or url.endswith("/robots.txt"):
            return survey.looks.get(url)
        if self._may_act(url):
            return None
        try:
            result = self._site.ask(url)
        except NotAsked as why:
            if is_needed:
                survey.unasked[url] = str(why)
            return None
        answer = answer_of(*self._site.outcome(url, result), evidence.facts)
        if answer is None:
            if url in survey.unreached:
                survey.unasked[url] = "only the live site can answer for it"
            return None
        survey.looks[url] = answer
        if isinstance(result, Exchange):
            self._latest = result
            if self.on_answer:
                self.on_answer(answer, result)
        return answer

    def fetch(self, url: str) -> Exchange | None:
        """A URL is asked for once, and bodies are not kept. So only the first call gets it."""
        self._latest = None
        answer = self.look(url, is_needed=False)
        return self._latest if answer and answer.status == 200 else None

    def _may_act(self, url: str) -> bool:
        """A link may sign someone out or fill a basket, so it is not ours to try."""
        if self._site.router.is_listed(url) or url in self._evidence.archived_before:
            return False
        return self._evidence.purpose(url) is Purpose.ACTION
