"""The facts that keep one forbidden URL out of the archive."""

from ccbot_py.audit.evidence.answers import GONE, Answer, Reason
from ccbot_py.audit.evidence.evidence import MAX_CHAIN, Evidence
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.evidence.names import last_name
from ccbot_py.audit.evidence.purpose import ARTICLE_WORDS, is_gate, leads_back
from ccbot_py.audit.platforms.listing import TEASER_WORDS
from ccbot_py.audit.promises.advice import close_pattern
from ccbot_py.audit.promises.openings import ANY_NAME, any_page
from ccbot_py.audit.promises.proofs import Broken, Grounds, Kept, Proof, Unknown, robots_url
from ccbot_py.outcomes import REFUSAL_CODES
from ccbot_py.page.signals.not_found import resembles
from ccbot_py.urls import parts
from ccbot_py.urls.filters import StockFilter
from ccbot_py.wording import count

ONE_LINK = "One link from any site gets it archived."
NO_SUCH_PAGE = "no page has such a URL"
NEVER_REQUESTED = "CCBot never requests such files"
REFUSED = "the server refuses the {} that the check tried"
TURNED_AWAY = "the server asks for a sign-in at the {} that the check tried"
JUDGED_THERE = "it redirects within the pattern"
_MORE_THAN_AN_ERROR = 300  # bytes beyond those of the site's usual error page
_MORE_THAN_A_REDIRECT = 1000  # bytes; its body may name the URL several times
_MORE_THAN_A_NAME = 150  # bytes, of JSON
_WORDS_OF_A_REDIRECT = 25  # "The document has moved here" has far fewer


def by_robots(evidence: Evidence, url: str) -> Kept | Unknown:
    if evidence.robots(url).may_forbid_wrongly(url):
        message = "Only simplified rules are known to close it, since robots.txt is past a limit."
        return Unknown(url, message, fix="Use fewer rules in robots.txt, and fewer with a *.")
    line = evidence.robots(url).deciding_line(url)
    fact = f"robots.txt, line {line.number}" if line else "robots.txt"
    if "?" not in url and evidence.robots(url).allows(f"{url}?{ANY_NAME}"):
        fact += ", unless a link adds a query to the URL"
    return Kept(fact, robots_url(url))


def by_answer(grounds: Grounds, glob: Glob, answer: Answer) -> Proof:
    """For a URL that robots.txt allows."""
    evidence, url = grounds.evidence, answer.row.url
    is_reached = url in evidence.outcomes
    if answer.status == 200:
        if answer.is_fallback and not is_reached and url not in grounds.survey.held:
            return Kept(NO_SUCH_PAGE, url)
        if _is_the_sections_sign_in(grounds, glob, answer):
            return Kept(TURNED_AWAY, url)
        if is_reached:
            return archived_though_forbidden(evidence, glob, url)
        message = f"--forbid {glob.pattern} matches it, but robots.txt allows it. {ONE_LINK}"
        return Broken(url, message, fix=close_pattern(evidence, glob, url))
    if words := _words_of_an_article(grounds, answer):
        said = f"HTTP {answer.status}, with {count(words, 'word')}"
        return _unknown(evidence, glob, url, "its answer is archived, and has a long text", said)
    if more := _bytes_beyond_a_made_up_page(grounds, glob, answer):
        said = f"HTTP {answer.status}, with {more:,} bytes more than a made-up URL there gets"
        return _unknown(evidence, glob, url, "its answer is archived, and may hold data", said)
    if answer.status in GONE:
        return Kept(NO_SUCH_PAGE, url)
    if answer.status in REFUSAL_CODES and answer.status != 429:
        if stop := answer.signals.stop:
            why = "a firewall refuses this machine, and may let Common Crawl's in"
            return _unknown(evidence, glob, url, why, str(stop))
        return Kept(REFUSED, url)
    if answer.row.target:
        return _by_redirect(grounds, glob, answer)
    said = f"HTTP {answer.status}" if answer.status else answer.reason
    return _unknown(evidence, glob, url, "it gave no usable answer", said)


def archived_though_forbidden(evidence: Evidence, glob: Glob, url: str) -> Broken:
    message = f"It is archived, although --forbid {glob.pattern} matches it."
    return Broken(url, message, fix=close_pattern(evidence, glob, url))


def _made_up_page(grounds: Grounds, glob: Glob, answer: Answer) -> Answer | None:
    """What the same site gives for a URL that the pattern matches, and that cannot exist."""
    url = any_page(glob, parts.origin(answer.row.url))
    return grounds.answer(url) if url else None


def _is_the_sections_sign_in(grounds: Grounds, glob: Glob, answer: Answer) -> bool:
    """A password form holds nothing of the page if a made-up URL gets the same one."""
    usual = _made_up_page(grounds, glob, answer) if answer.signals.password_form else None
    if usual is None or not usual.signals.password_form:
        return False
    is_alike = resembles(answer.signals, usual.signals, answer.row.url, usual.row.url)
    return is_alike and not _bytes_beyond_a_made_up_page(grounds, glob, answer)


def _words_of_an_article(grounds: Grounds, answer: Answer) -> int:
    """Redirects and errors are archived too, and a script may print the page after its header."""
    words = grounds.survey.error_words.get(answer.row.url, 0)
    for usual, _ in grounds.evidence.facts.made_up:
        more = (answer.row.bytes or 0) - (usual.bytes or 0)
        if usual.http_status == answer.status and more < _MORE_THAN_AN_ERROR:
            return 0
    return words if words > (_WORDS_OF_A_REDIRECT if answer.row.target else TEASER_WORDS) else 0


def _bytes_beyond_a_made_up_page(grounds: Grounds, glob: Glob, answer: Answer) -> int:
    """A framework may send a page's data along with the redirect or refusal that is to guard it."""
    usual = _made_up_page(grounds, glob, answer)
    if usual is None or not (
        usual.status == answer.status or (usual.row.target and answer.row.target)
    ):
        return 0
    more = (answer.row.bytes or 0) - (usual.row.bytes or 0)
    is_data = (answer.row.media_type or "").endswith("json")
    return more if more > (_MORE_THAN_A_NAME if is_data else _MORE_THAN_A_REDIRECT) else 0


def _by_redirect(grounds: Grounds, glob: Glob, first: Answer) -> Proof:
    """A redirect is judged at its end."""
    evidence, url, hop = grounds.evidence, first.row.url, first
    for _ in range(MAX_CHAIN):
        target = str(hop.row.target)
        there = grounds.answer(target)
        if _is_a_gate(url, target, there):
            return Kept(TURNED_AWAY, url)
        if not evidence.allows(target):
            return by_robots(evidence, target)
        if glob.matches(target) and target in grounds.ledger.by_url:
            return Kept(JUDGED_THERE, url)
        if StockFilter().refusal(target):
            return Kept(NEVER_REQUESTED, url)
        if there is None:
            return _unknown(
                evidence, glob, url, "it redirects to a URL that was not checked", target
            )
        if there.status == 200:
            return _by_page_at_the_end(grounds, glob, first, there)
        if not there.row.target:
            proof = by_answer(grounds, glob, there)
            return Kept(proof.fact, url) if isinstance(proof, Kept) else proof
        hop = there
    return Kept("its redirects never end", url)


def _is_a_gate(url: str, target: str, there: Answer | None) -> bool:
    if there and there.reason == Reason.PASSWORD:
        return True
    # A page that has moved keeps its name or its text.
    has_text = there is not None and (there.words or 0) >= ARTICLE_WORDS
    if has_text or last_name(url) == last_name(target):
        return False
    return is_gate(target, url) or (there is None and leads_back(target, url))


def _by_page_at_the_end(grounds: Grounds, glob: Glob, first: Answer, end: Answer) -> Proof:
    """It is not the forbidden page if URLs that cannot exist are sent there too."""
    evidence, url = grounds.evidence, first.row.url
    # A query may only tell where the visitor came from, or it may name the page.
    plain = grounds.answer(_page(end.row.url))
    is_plain = plain is not None and plain.text_key == end.text_key
    is_own_page = (end.words or 0) >= ARTICLE_WORDS and not is_plain
    place = str(first.row.target) if is_own_page else _page(first.row.target)
    if end.is_fallback and end.is_gone:
        return Kept(NO_SUCH_PAGE, url)
    if any(place in (row.target, _page(row.target)) for row, _ in evidence.facts.made_up):
        return Kept(NO_SUCH_PAGE, url)
    made_up = (each for other, each in grounds.survey.looks.items() if ANY_NAME in other)
    sent_to = {each.row.target for each in made_up if glob.matches(each.row.url)}
    sent_to.update(list(map(_page, sent_to)))
    if place in sent_to and ANY_NAME not in place:
        return Kept(TURNED_AWAY, url)
    message = f"--forbid {glob.pattern} matches it, but it redirects to a page that is open."
    fix = "Forbid and disallow that page too. If it is a public one, add --ignore for this URL."
    return Broken(url, message, end.row.url, fix)


def _unknown(evidence: Evidence, glob: Glob, url: str, why: str, said: str) -> Unknown:
    message = f"--forbid {glob.pattern} matches it and robots.txt allows it, but {why}."
    return Unknown(url, message, said, close_pattern(evidence, glob, url))


def _page(url: str | None) -> str:
    return (url or "").partition("?")[0]
