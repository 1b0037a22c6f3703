"""Learn of the site's pages that the crawl did not come to, and look at those that matter."""

from collections.abc import Iterable, Iterator
from functools import partial

from ccbot_py.archive.records import sha1
from ccbot_py.audit.check.probes import in_time
from ccbot_py.audit.check.site import Site
from ccbot_py.audit.evidence.blind_spots import is_our_own_bar
from ccbot_py.audit.evidence.evidence import Evidence, Look, page_name
from ccbot_py.audit.rules import origins, proofs
from ccbot_py.audit.rules.reach import is_for_doing
from ccbot_py.exchange import Exchange, FetchError
from ccbot_py.frontier.statuses import is_overload
from ccbot_py.page.links import redirect_target
from ccbot_py.page.media import HTML_TYPES, identify
from ccbot_py.page.signals.read import read_signals
from ccbot_py.transport.local.held import Held
from ccbot_py.urls.filters import StockFilter

MAX_REQUESTS = 100  # to servers
MAX_APP_REQUESTS = 2_000
MAX_FAILURES = 3  # after so many, a server is left in peace
_MAX_HOPS = 5
_NOT_OURS = ("out-of-scope", "needs-agent")


def gather_known(evidence: Evidence, site: Site, others: Iterable[str], unlinked: str) -> None:
    """Fill `evidence.known`. `unlinked` is the reason for a URL that no followed link names."""
    known, add = evidence.known, partial(_add_known, evidence, site)
    for url in evidence.depths:
        add(url, "not-yet")
    for url, reason, _ in evidence.unfollowed:
        add(url, reason)
    for url in (*evidence.baseline, *others):
        add(url, unlinked)
    named = {url.partition("?")[0] for url in (*evidence.outcomes, *evidence.requests)}
    named.update(url for url, why in known.items() if why != "suffix")
    for held in site.router.contents():
        evidence.held |= dict.fromkeys(held.urls, held)
        if held.aliases and _is_to_be_kept_out(evidence, held):
            evidence.held |= dict.fromkeys(held.aliases, held)
        if named.isdisjoint(held.urls) or ("?" in held.url and held.url not in named):
            add(held.url, unlinked)
    named = set(map(page_name, (*evidence.outcomes, *known)))
    for url in evidence.unannounced:
        if page_name(url) not in named:
            add(url, unlinked)


def _add_known(evidence: Evidence, site: Site, url: str, why: str) -> None:
    if url in evidence.outcomes or url in evidence.requests or url in evidence.known:
        return
    refusal = site.scope.refusal(url)
    if refusal in _NOT_OURS:
        return
    if refusal and refusal != "unmapped":  # CCBot drops an image, whether or not we exclude it
        refusal = StockFilter().refusal(url) or refusal
    evidence.known[url] = refusal or why


def _is_to_be_kept_out(evidence: Evidence, held: Held) -> bool:
    """Only then does it matter that a host's rewrite serves the file under other names too."""
    expectations = evidence.expectations
    if expectations.forbid_text and not evidence.robots(held.url).allows(held.url):
        return True
    return any(map(expectations.forbidding, (*held.urls, *held.aliases)))


class Looker:
    def __init__(self, evidence: Evidence, site: Site) -> None:
        self._evidence, self._site = evidence, site
        self._requests = self._failures = 0

    def look_around(self, whole_site: bool, also: Iterable[str]) -> None:
        """A live server is asked for only so many URLs, so what a promise rests on goes first."""
        evidence = self._evidence
        for url in list(self._known_urls_to_try(whole_site)):
            self._follow(url)
        for url in also:
            if evidence.known.get(url) in ("suffix", "not-linked"):
                self._follow(url)
        for url in [*proofs.urls_to_try(evidence), *origins.urls_to_try(evidence)]:
            if refusal := self._site.scope.refusal(url):
                if is_our_own_bar(url, refusal) and url in evidence.held:
                    _add_known(evidence, self._site, url, refusal)
                continue
            look = self._look(url)
            if look and look.status == 200 and not evidence.is_gone(look):
                evidence.known.setdefault(url, "not-linked")

    def _known_urls_to_try(self, whole_site: bool) -> Iterator[str]:
        evidence = self._evidence
        expectations = evidence.expectations
        reachable = [url for url in evidence.known if self._is_worth_a_look(url)]
        yield from filter(expectations.forbidding, reachable)
        yield from (url for url in reachable if url in evidence.baseline and whole_site)
        yield from filter(self._may_be_a_dropped_page, evidence.known)
        for url in reachable:
            held = evidence.held.get(url)
            is_page = held is not None and held.media_type in HTML_TYPES
            if expectations.forbid_text or (is_page and whole_site):
                yield url

    def _is_worth_a_look(self, url: str) -> bool:
        why = self._evidence.known[url]
        if self._site.router.is_listed(url):
            return why in ("not-linked", "nofollow", "redirect-limit", "not-yet")
        # A nofollow link may sign someone out or fill a basket, so it is not ours to try.
        if why == "nofollow":
            return url in self._evidence.baseline or not is_for_doing(url)
        return why in ("not-linked", "redirect-limit")

    def _may_be_a_dropped_page(self, url: str) -> bool:
        """As `/blog/why-next.js` is, which the suffix rule takes for a script."""
        evidence = self._evidence
        if evidence.known[url] != "suffix":
            return False
        if held := evidence.held.get(url) or evidence.held.get(url + "/"):
            return held.media_type in HTML_TYPES
        glob = evidence.expectations.expecting(url)
        is_named = url in evidence.in_sitemap or url in evidence.baseline
        return is_named or url in evidence.anchors or bool(glob and glob.is_exact)

    def _follow(self, url: str) -> None:
        known = self._evidence.known
        for _ in range(_MAX_HOPS):
            look = self._look(url)
            target = look and (look.target or look.signals.refresh)
            if not target or target in self._evidence.outcomes or self._site.scope.refusal(target):
                return
            known.setdefault(url := target, "not-linked")

    def _look(self, url: str) -> Look | None:
        evidence = self._evidence
        is_fetched = url in evidence.outcomes or url in evidence.requests
        if is_fetched or self._site.scope.refusal(url) not in (None, "suffix"):
            return None
        if url not in evidence.looks:
            is_listed = self._site.router.is_listed(url)
            exchange = self._site.read(url) if is_listed else self._request(url)
            if exchange:
                evidence.looks[url] = self._summed_up(exchange)
        return evidence.looks.get(url)

    def _request(self, url: str) -> Exchange | None:
        evidence = self._evidence
        is_app = self._site.router.route(url).kind == "in-process"
        if self._requests >= (MAX_APP_REQUESTS if is_app else MAX_REQUESTS):
            return None
        if self._failures >= MAX_FAILURES or not evidence.may_request(url):
            return None
        if not in_time(evidence, self._site, url):
            return None
        self._requests += 1
        try:
            exchange = self._site.probe(url, None)
        except FetchError:
            self._failures += 1
            return None
        self._failures += is_overload(exchange.status)
        return exchange

    def _summed_up(self, exchange: Exchange) -> Look:
        signals = read_signals(exchange, self._evidence.signals_wanted)
        signals.text = ""
        if signals.content:
            signals.settle(self._evidence.repeats.own_words(signals.content))
        body = exchange.body
        media_type = identify(body, exchange.header("content-type"), exchange.url)
        fragment = not signals.title and b"<html" not in body[:1000].lower()
        target, truncated = redirect_target(exchange), exchange.truncated == "length"
        return Look(exchange.status, target, media_type, sha1(body), fragment, signals, truncated)
