"""--forbid and --forbid-text, held against robots.txt and against every known URL.

CCBot comes to a site by other sites' links too, so a URL is safe only if robots.txt or the server
keeps it out. That this crawl did not happen to reach it proves nothing.
"""

from collections.abc import Iterator
from itertools import filterfalse, islice

from ccbot_py.audit.evidence.blind_spots import is_our_own_bar, why_unseen
from ccbot_py.audit.evidence.evidence import Evidence, Look
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.evidence.ledger import Ledger, Page
from ccbot_py.audit.findings.codes import finding, fix_for
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.rules.reach import is_for_doing
from ccbot_py.audit.rules.redirects import is_sign_in
from ccbot_py.frontier.statuses import is_overload
from ccbot_py.outcomes import REFUSAL_CODES
from ccbot_py.page.signals.model import Signals
from ccbot_py.page.signals.phrases import find_phrases
from ccbot_py.robots.lines import Line
from ccbot_py.scope import Scope
from ccbot_py.transport.reasons import UNANSWERED
from ccbot_py.transport.router import Router
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize
from ccbot_py.wording import shorten

ANY_NAME = "any-page"  # stands for a `*`
_DOCUMENTS = ("pdf", "msword", "ms-excel", "ms-powerpoint", "officedocument", "opendocument", "zip")
_EXISTING = ("archived", "empty", "disallowed", "blocked")  # fates
_ONE_LINK = "One link from any site gets it archived."


def leaks(
    agent: str, url: str, signals: Signals, is_archived: bool, where: str = ""
) -> Iterator[Finding]:
    for phrase, place in signals.leaks:
        if is_archived:
            message = f'The archived response holds "{shorten(phrase)}".'
        else:
            message = f'It holds "{shorten(phrase)}", and robots.txt allows it. {_ONE_LINK}'
        fix = fix_for("forbidden-archived", agent)
        yield finding("forbidden-archived", url, message, place + where, fix=fix)
    if signals.unsearched and not signals.leaks:
        message = "It could not be searched for --forbid-text."
        yield finding("unproven", url, message, signals.unsearched)


def urls_to_try(evidence: Evidence) -> Iterator[str]:
    """URLs that --forbid matches and robots.txt allows, which only the server can keep out."""
    for glob, origin in _globs(evidence):
        yield from (url for url, _ in _gaps(evidence, glob, origin))
    # A folder serves `/a/` as `/a/index.html` too, and a rule may cover only one of them.
    for url, held in evidence.held.items():
        if url in held.aliases:
            if evidence.robots(url).allows(url):
                yield url
        elif evidence.expectations.forbidding(url):
            yield from islice(filter(evidence.robots(url).allows, (held.url, url)), 1)


def judge_proofs(
    evidence: Evidence, ledger: Ledger, scope: Scope, router: Router
) -> Iterator[Finding]:
    """For what the crawl did not archive."""
    expectations = evidence.expectations
    if not (expectations.forbid or expectations.forbid_text):
        return
    yield from _leaks_in_robots_txt(evidence)
    yield from _judge_blind_spots(evidence)
    named: set[Glob] = set()
    for page in ledger:
        if page.fate not in ("filtered", "deleted") and evidence.robots(page.url).allows(page.url):
            glob = _forbidding(evidence, page.url)
            found = list(_judge_allowed(evidence, page, glob))
            if glob and (found or evidence.archived(page.url)):
                named.add(glob)
            yield from found
    for glob, origin in _globs(evidence):
        if glob not in named:  # or else the gap has a finding, with real pages in it
            yield from _judge_rules(evidence, ledger, scope, glob, origin, router)


def _judge_blind_spots(evidence: Evidence) -> Iterator[Finding]:
    """Any of them may hold a phrase, or a forbidden page's text."""
    expectations = evidence.expectations
    for url, why in evidence.blind_spots.items():
        if url in evidence.outcomes and evidence.outcomes[url].reason in UNANSWERED:
            continue  # `_judge_allowed` names it
        # What a variant may link to is judged with the rules, in `_judge_sample`.
        if (
            not _is_sampled(evidence, url)
            or expectations.forbid_text
            or expectations.forbidding(url)
        ):
            message = f"It was not searched for what must stay out of the archive: {why}."
            fix = "Check without that, or accept the gap with --ignore unproven:GLOB."
            yield finding("unproven", url, message, fix=fix)


def _leaks_in_robots_txt(evidence: Evidence) -> Iterator[Finding]:
    """It is archived too. Only its comments count, since a rule has to name what it keeps out."""
    for row in evidence.requests.values():
        if row.kind == "robots" and row.text and row.filename:
            comments = "\n".join(line.partition("#")[2] for line in row.text.splitlines())
            for phrase in find_phrases(evidence.expectations.forbid_text, comments, ""):
                message = f'robots.txt is archived, and a comment in it holds "{shorten(phrase)}".'
                yield finding("forbidden-archived", row.url, message, fix="Remove the comment.")


def _forbidding(evidence: Evidence, url: str) -> Glob | None:
    held = evidence.held.get(url)
    spellings = [url, *held.urls] if held and url in (held.url, *held.aliases) else [url]
    return next(filter(None, map(evidence.expectations.forbidding, spellings)), None)


def _judge_allowed(evidence: Evidence, page: Page, glob: Glob | None) -> Iterator[Finding]:
    look = evidence.looks.get(page.url)
    if look and not is_overload(look.status):
        if glob and _is_served(evidence, look):
            message = f"--forbid {glob.pattern} matches it, but robots.txt allows it. {_ONE_LINK}"
            fix = fix_for("forbidden-archived", evidence.agent)
            yield finding("forbidden-archived", page.url, message, fix=fix)
        elif look.signals.leaks or any(kind in look.media_type for kind in _DOCUMENTS):
            yield from leaks(evidence.agent, page.url, look.signals, is_archived=False)
    elif why := _why_untested(page, look):
        if glob:
            message = f"--forbid {glob.pattern} matches it and robots.txt allows it, but {why}."
            yield finding("unproven", page.url, message)
        elif evidence.expectations.forbid_text and not _is_control(page):
            yield finding("unproven", page.url, f"It was not searched for --forbid-text: {why}.")


def _is_control(page: Page) -> bool:
    return page.reason == "nofollow" and is_for_doing(page.url)


def _why_untested(page: Page, look: Look | None) -> str:
    if look or (page.fate == "failed" and is_overload(page.http_status or 500)):
        return "it gave no usable answer"
    if page.reason in UNANSWERED:
        return "only the live site can answer for it"
    if page.reason == "robots-disallow":
        return "it was disallowed when the check began"
    return "it was not requested" if page.fate == "unreached" else ""


def _is_served(evidence: Evidence, look: Look) -> bool:
    return look.status == 200 and not look.signals.stop and not evidence.is_gone(look)


def _globs(evidence: Evidence) -> Iterator[tuple[Glob, str]]:
    """Each --forbid with each origin of the site that it applies to."""
    for glob in evidence.expectations.forbid:
        for origin in dict.fromkeys(parts.origin(glob.on(home)) for home in evidence.homes()):
            yield glob, origin


def _gaps(evidence: Evidence, glob: Glob, origin: str) -> Iterator[tuple[str, Line | None]]:
    """URLs that the glob matches and robots.txt allows, each with the Allow line that does.

    If there is such a URL, it is nearly always the glob itself with its stars filled in, an Allow
    rule likewise, or one of them put into a star of the other.
    """
    path = parts.path_and_query(glob.on(origin))
    robots = evidence.robots(origin + "/")
    paths = [path, path.replace("*", ""), path.replace("*", "some/other.html")]
    for pattern in robots.rules.allow_patterns() if robots.rules else ():
        rule = pattern.removesuffix("$")
        paths += [rule, path.replace("*", rule.lstrip("/"), 1), path.replace("*", rule, 1)]
        paths.append(rule.replace("*", path.lstrip("/"), 1))
        if not pattern.endswith("$"):
            paths.append(rule + path.rpartition("*")[2])
    lines: set[Line | None] = set()
    for each in dict.fromkeys(paths):
        url = normalize(f"{origin}/{each.replace('*', ANY_NAME).lstrip('/')}")
        if (
            not url
            or url in evidence.requests
            or url.endswith("/robots.txt")
            or not glob.matches(url)
        ):
            continue
        if robots.allows(url) and (line := robots.deciding_line(url)) not in lines:
            lines.add(line)
            yield url, line


def _judge_rules(
    evidence: Evidence,
    ledger: Ledger,
    scope: Scope,
    glob: Glob,
    origin: str,
    router: Router,
) -> Iterator[Finding]:
    """No known page is in danger. But do the rules keep out the pages that we do not know?"""
    matching = [page for page in ledger if glob.matches(page.url)]
    if evidence.robots_file(origin + "/") is None:
        message = f"--forbid {glob.pattern} names a site that was not checked."
        yield finding("unproven", glob.on(origin), message, fix="Name that site as a target too.")
        return
    if not any(page.fate in _EXISTING for page in matching):
        yield from _judge_near_misses(evidence, ledger, glob, origin)
    for url, line in _gaps(evidence, glob, origin):
        refusal = scope.refusal(url)
        if refusal and not is_our_own_bar(url, refusal):
            continue
        if glob.is_exact or (line and _names_one_file(line)):
            if not (url in ledger.by_url or url in evidence.looks or router.is_listed(url)):
                message = f"--forbid {glob.pattern} matches it, but it could not be requested."
                yield finding("unproven", url, message)
        elif _is_guarded(evidence, ledger, url):
            yield from _judge_sample(evidence, glob, url)
        elif line and _is_exception(evidence, glob, origin):
            message = (
                f"robots.txt lets {evidence.agent} into part of --forbid {glob.pattern}, in line "
                f"{line.number}: {shorten(line.text)}. Any link to a page there gets it archived."
            )
            yield finding("forbidden-archived", url, message, fix="Remove that Allow line.")
        elif any(_is_guarded(evidence, ledger, p.url) for p in matching):
            message = (
                f"robots.txt allows --forbid {glob.pattern}; "
                f"only the server keeps {evidence.agent} out."
            )
            yield finding("unchecked", url, message, fix=_disallow(evidence, glob, origin))
            yield from _judge_sample(evidence, glob, url)
        elif router.is_listed(url) and not _reaches_a_server(evidence, router, glob, origin):
            message = f"Nothing here is open under --forbid {glob.pattern}, but robots.txt is."
            later = _disallow(evidence, glob, origin)
            fix = f"Check the pattern. For pages that come later: {later}"
            yield finding("unchecked", url, message, fix=fix)
        else:
            message = (
                f"robots.txt allows URLs that --forbid {glob.pattern} matches, and a server cannot "
                "be asked which of them exist."
            )
            yield finding("unproven", url, message, fix=_disallow(evidence, glob, origin))


def _reaches_a_server(evidence: Evidence, router: Router, glob: Glob, origin: str) -> bool:
    """As `*/paid/*` does, where an app is mounted at /app/ inside a folder."""
    start = glob.on(origin).partition("*")[0]
    mounts = (prefix for prefix in router.routes if prefix.startswith(start))
    return any(evidence.robots(url).allows(url) and not router.is_listed(url) for url in mounts)


def _judge_sample(evidence: Evidence, glob: Glob, url: str) -> Iterator[Finding]:
    """A server may let one page through, whose only link is in a variant that was left out."""
    left_out = {
        variant: why
        for variant, why in evidence.blind_spots.items()
        if _is_sampled(evidence, variant)
    }
    if unseen := why_unseen(left_out, None):
        message = f"Only the server guards --forbid {glob.pattern}, and a page there may be open."
        fix = _disallow(evidence, glob, parts.origin(url))
        yield finding("unproven", url, message, unseen, fix=fix)


def _is_sampled(evidence: Evidence, url: str) -> bool:
    return evidence.known.get(url) == "sampled"


def _judge_near_misses(
    evidence: Evidence, ledger: Ledger, glob: Glob, origin: str
) -> Iterator[Finding]:
    """A pattern that matches nothing holds, but that is no comfort if it is mistyped."""
    for meant in glob.near_misses(parts.host(origin + "/")):
        open_pages = (page.url for page in ledger if page.fate in ("archived", "unreached"))
        if url := next(filterfalse(glob.matches, filter(meant.matches, open_pages)), None):
            near = "in another case it" if meant.pattern == glob.pattern else meant.pattern
            message = f"--forbid {glob.pattern} matches no page, but {near} matches one."
            fix = (
                "A pattern matches the whole path, and only * is special. Repeat --forbid for more."
            )
            yield finding("unproven", glob.on(origin), message, url, fix=fix)
            return


def _is_exception(evidence: Evidence, glob: Glob, origin: str) -> bool:
    """Whether an Allow line opens the gap. A plain `Allow: /` says no more than no line at all."""
    url = normalize(glob.on(origin).replace("*", ANY_NAME))
    return url is not None and not evidence.robots(url).allows(url)


def _names_one_file(line: Line) -> bool:
    """As `Allow: /ads.txt` and `Allow: /$` do."""
    path = line.text.partition("#")[0].strip().rpartition(":")[2]
    return "*" not in path and (path.endswith("$") or "." in path.rpartition("/")[2])


def _is_guarded(evidence: Evidence, ledger: Ledger, url: str) -> bool:
    """Whether the server refuses it, or sends visitors to sign in."""
    answer = ledger.by_url.get(url)
    look = evidence.looks.get(url)
    status = look.status if look else answer and answer.http_status
    target = look.target if look else answer and answer.target
    return (status in REFUSAL_CODES and status != 429) or bool(target and is_sign_in(target))


def _disallow(evidence: Evidence, glob: Glob, origin: str) -> str:
    path = parts.path_and_query(glob.on(origin))
    rule = path.rstrip("*") if path.endswith("*") else path + "$"
    return f"Add `Disallow: {rule}` to {evidence.agent}'s group in robots.txt."
