"""What can undermine a fact of any promise: the check did not see the site as CCBot would."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.promises.model import Kind
from ccbot_py.audit.promises.proofs import ABOVE_THE_SITE, Claim, Grounds, Kept, Unknown
from ccbot_py.settings.model import Settings
from ccbot_py.transport.hosts.unapplied import Unapplied
from ccbot_py.urls import parts

_KEEPING_OUT = (Kind.FORBID, Kind.FORBID_TEXT)
GIVE_ROBOTS = "Give a copy of it with --robots FILE; an empty one, if there is none."


def doubts_of_host(grounds: Grounds, claim: Claim) -> Iterator[Unknown]:
    """A static host's rule that we do not apply may change any answer that a fact rests on."""
    if not grounds.survey.unapplied:
        return
    facts = {proof.url for proof in claim.proofs if isinstance(proof, Kept) and proof.url}
    for url in list(facts):
        facts.update(grounds.evidence.chain(url))
        facts.add(parts.origin(url) + "/robots.txt")
    for rule in grounds.survey.unapplied:
        if any(map(rule.may_touch, facts)) or _may_add_pages(grounds, claim, rule):
            message = f"The host has a rule that this check does not apply: {rule.what}"
            fix = (
                "Check a preview deployment. Or, if the rule does not bear on your promises, "
                f"add --ignore unproven:{parts.path_and_query(rule.prefix)}"
            )
            yield Unknown(rule.prefix, message, fix=fix)


def doubts_of_robots(grounds: Grounds, claim: Claim) -> Iterator[Unknown]:
    """A robots.txt that was not seen may close any page, though it can open none."""
    if claim.kind in _KEEPING_OUT:
        return
    for url, why in grounds.unseen_robots_files().items():
        # One above a site in a sub-path is no part of its build, and has a note instead.
        if why != ABOVE_THE_SITE:
            yield Unknown(url, f"{why}, and the site's may close its pages.", fix=GIVE_ROBOTS)


def doubts_of_settings(grounds: Grounds, claim: Claim) -> Iterator[Unknown]:
    """With a higher limit than CCBot's, the check may come to pages that CCBot gives up on."""
    evidence, usual = grounds.evidence, Settings()
    ours = evidence.settings
    is_lenient = (
        ours.max_redirects > usual.max_redirects or ours.max_crawl_delay > usual.max_crawl_delay
    )
    if not is_lenient or claim.kind in _KEEPING_OUT:
        return
    for url in (proof.url for proof in claim.proofs if isinstance(proof, Kept)):
        row = evidence.outcomes.get(url)
        is_too_far = row and row.target and len(evidence.chain(url)) > usual.max_redirects + 1
        is_too_slow = row and (evidence.robots(url).crawl_delay or 0) > usual.max_crawl_delay
        if is_too_far or is_too_slow:
            setting = "max_redirects" if is_too_far else "max_crawl_delay"
            message = f"It was fetched only because the setting {setting} is higher than CCBot's."
            yield Unknown(url, message, fix="Check without that setting.")


def doubts_of_advantages(grounds: Grounds, claim: Claim) -> Iterator[Unknown]:
    """CCBot is given neither your start pages nor your headers."""
    if claim.kind not in (Kind.EXPECT, Kind.BASELINE):
        return
    evidence, for_strangers = grounds.evidence, grounds.survey.for_strangers
    for url in (proof.url for proof in claim.proofs if isinstance(proof, Kept)):
        end = evidence.chain(url)[-1]
        if end in evidence.links.only_seeded and evidence.archived(end):
            message = "The check came to it only from a start page that nothing links to."
            yield Unknown(url, message, fix="Link to the page, or list it in an announced sitemap.")
        elif end in for_strangers:
            message = "It was fetched with --header or a password, and CCBot has neither."
            yield Unknown(url, message, for_strangers[end], "Check without them.")


def _may_add_pages(grounds: Grounds, claim: Claim, rule: Unapplied) -> bool:
    """Whether it may serve what must stay out, under a URL that the folder does not show."""
    if not rule.may_serve or claim.kind not in _KEEPING_OUT:
        return False
    start = rule.prefix
    if claim.kind is Kind.FORBID:
        glob = Glob(claim.pattern)
        forbidden = glob.on(parts.origin(start)).partition("*")[0]
        if forbidden.startswith(start):
            start = forbidden
        elif glob.is_exact or not start.startswith(forbidden):
            return False
    return grounds.evidence.robots(start).allows(start)
