"""From a promise's proofs to its result, and to the findings that go with it."""

from collections.abc import Callable, Iterator

from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.promises.model import Kind, Promise, Result
from ccbot_py.audit.promises.proofs import Broken, Claim, Kept, Unknown
from ccbot_py.urls import parts
from ccbot_py.wording import count, shorten

_CODES = {
    Kind.EXPECT: "expected-missing",
    Kind.FORBID: "forbidden-archived",
    Kind.FORBID_TEXT: "forbidden-archived",
    Kind.BASELINE: "page-lost",
    Kind.PAGES: "expected-missing",
}
_SHOWN_FACTS = 4


def as_finding(kind: Kind, proof: Broken | Unknown) -> Finding:
    if isinstance(proof, Unknown):
        return finding(proof.code, proof.url, proof.message, proof.evidence, fix=proof.fix)
    return finding(
        _CODES[kind],
        proof.url,
        proof.message,
        proof.evidence,
        fix=proof.fix,
        case=proof.case,
        cause=proof.cause,
    )


def findings_of(claims: list[Claim], is_done: bool) -> list[Finding]:
    """One for each code and URL. Until the crawl `is_done`, much is unknown for that one reason."""
    found: dict[tuple[str, str, str], Finding] = {}
    for claim in claims:
        for proof in claim.proofs:
            if isinstance(proof, Kept):
                each = proof.note
            else:
                each = (
                    as_finding(claim.kind, proof) if is_done or isinstance(proof, Broken) else None
                )
            if each:
                is_leak = claim.kind is Kind.FORBID_TEXT and isinstance(proof, Broken)
                found.setdefault((each.code, each.url, claim.pattern if is_leak else ""), each)
    return list(found.values())


def settle(claim: Claim, is_excused: Callable[[Finding], bool], cut_short: bool) -> Promise:
    """A promise is kept only if a fact speaks for it, and nothing against it.

    What the owner has excused, with --ignore or a baseline, is no longer part of the promise.
    """
    against = [proof for proof in claim.proofs if not isinstance(proof, Kept)]
    standing = [proof for proof in against if not is_excused(as_finding(claim.kind, proof))]
    kept = [proof for proof in claim.proofs if isinstance(proof, Kept)]
    if broken := [proof for proof in standing if isinstance(proof, Broken)]:
        return Promise(claim.kind, claim.pattern, Result.BROKEN, _first_of(broken))
    if cut_short:
        return Promise(claim.kind, claim.pattern, Result.UNKNOWN, "the check did not finish")
    if standing:
        return Promise(claim.kind, claim.pattern, Result.UNKNOWN, _first_of(standing))
    if not (kept or against):
        because = "the check found nothing that bears on it"
        return Promise(claim.kind, claim.pattern, Result.UNKNOWN, because)
    if not kept and (broken := [proof for proof in against if isinstance(proof, Broken)]):
        because = f"{_first_of(broken)}. --ignore or the baseline excuses that"
        return Promise(claim.kind, claim.pattern, Result.BROKEN, because)
    said = list(_facts(kept))[:_SHOWN_FACTS]
    if excused := {proof.url for proof in against}:
        said.append(
            f"apart from {count(len(excused), 'URL')} that --ignore or the baseline excuses"
        )
    if claim.searched:
        said.append(claim.searched)
    return Promise(claim.kind, claim.pattern, Result.KEPT, "; ".join(said))


def losses_of(claims: list[Claim]) -> tuple[dict[str, str], int]:
    """The baseline's pages that are lost, each with why; and how many could not be compared."""
    proofs = [proof for claim in claims if claim.kind is Kind.BASELINE for proof in claim.proofs]
    lost = {proof.url: _said(proof) for proof in proofs if isinstance(proof, Broken)}
    return lost, sum(isinstance(proof, Unknown) for proof in proofs)


def _first_of(proofs: list[Broken] | list[Broken | Unknown]) -> str:
    first, others = proofs[0], len({proof.url for proof in proofs}) - 1
    more = f"; and {count(others, 'more URL')}" if others else ""
    return f"{shorten(parts.path_and_query(first.url))}: {_said(first)}{more}"


def _said(proof: Broken | Unknown) -> str:
    evidence = f": {proof.evidence}" if proof.evidence else ""
    return shorten(f"{proof.message.removesuffix('.')}{evidence}", 300)


def _facts(kept: list[Kept]) -> Iterator[str]:
    urls: dict[str, list[str]] = {}
    for proof in kept:
        urls.setdefault(proof.fact, []).append(proof.url)
    for fact, its_urls in urls.items():
        example = shorten(parts.path_and_query(its_urls[0]), 80) if its_urls[0] else ""
        yield fact.format(count(len(its_urls), "URL"), url=example)
