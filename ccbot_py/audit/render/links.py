"""Pages that only script-made links lead to."""

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.names import last_name, name_of, page_name
from ccbot_py.audit.evidence.purpose import Purpose, purpose_behind_nofollow
from ccbot_py.audit.render.gateway import Allowance, Gateway, Withheld
from ccbot_py.exchange import Exchange
from ccbot_py.page.parse import parse_page
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.read import read_signals
from ccbot_py.scope import Scope
from ccbot_py.transport.request import ACCEPT
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize

MAX_TRIED = 25  # on a server; a link is only a loss if there is a page at its end
MAX_LINKS = 100_000


class ScriptLinks:
    def __init__(self, evidence: Evidence, scope: Scope) -> None:
        self._evidence, self._scope = evidence, scope
        in_html = (each.url for each in evidence.links.unfollowed)
        self._named = set(map(page_name, (*evidence.outcomes, *evidence.links.depths, *in_html)))
        self._sources: dict[str, list[str]] = {}
        self.untried: dict[str, list[str]] = {}  # each with the pages that link to it

    def add(self, saved: Exchange, hrefs: list[str]) -> None:
        urls = [url for url in dict.fromkeys(map(normalize, hrefs)) if url and self._is_new(url)]
        if urls:
            page = parse_page(saved, False, MAX_LINKS)
            written = {*page.links, *page.nofollow}
            for url in urls:
                if url not in written:
                    self._sources.setdefault(url, []).append(saved.url)

    async def confirmed(self, gateway: Gateway) -> dict[str, list[str]]:
        """Each page that is really there, with the pages that link to it."""
        allowance, found = Allowance(MAX_TRIED), {}
        for url, sources in sorted(self._sources.items()):
            if "?" in url:  # to request it may fill a basket
                self.untried[url] = sources
                continue
            try:
                exchange = await gateway.get(url, url, ACCEPT, allowance)
            except Withheld:
                self.untried[url] = sources
                continue
            signals = read_signals(exchange)
            is_page = signals.is_html and signals.role != "error" and not signals.stop
            if is_page and not self._is_copy(signals.canonical) and self._is_new(exchange.url):
                found[url] = sorted(sources)
        return found

    def is_expected(self, url: str) -> bool:
        """Whether a promise rests on an untried link. `?sort=name` only rearranges a known page."""
        expectations = self._evidence.expectations
        if expectations.names_exactly(url):
            return True
        is_variant = page_name(url.partition("?")[0]) in self._named
        if is_variant and name_of(url) == last_name(url):
            return False
        glob = expectations.expecting(url)
        return glob is not None and not glob.is_exact

    def _is_copy(self, canonical: str | None) -> bool:
        """Some themes name the home page as every page's canonical, which proves nothing."""
        if not canonical or parts.path_and_query(canonical) == "/":
            return False
        return page_name(canonical) in self._named

    def _is_new(self, url: str) -> bool:
        evidence = self._evidence
        if page_name(url) in self._named or self._scope.refusal(url):
            return False
        # A link may sign someone out; and one that is kept out is no loss.
        guesses = {evidence.purpose(url), purpose_behind_nofollow(url.partition("?")[0], Signals())}
        if guesses != {Purpose.PAGE} or evidence.expectations.forbidding(url):
            return False
        return evidence.allows(url)
