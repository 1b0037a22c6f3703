"""--forbid for the pages that the check does not know: do the rules keep them out as well?"""

from collections.abc import Iterator

from ccbot_py.audit.evidence.answers import Answer, Reason
from ccbot_py.audit.evidence.evidence import bars_site
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.evidence.ledger import Entry
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.promises.advice import close_pattern
from ccbot_py.audit.promises.keeping_out import (
    NEVER_REQUESTED,
    NO_SUCH_PAGE,
    REFUSED,
    TURNED_AWAY,
    by_answer,
    by_robots,
)
from ccbot_py.audit.promises.openings import (
    ANY_NAME,
    Opening,
    any_page,
    as_files,
    openings,
    origins_of,
)
from ccbot_py.audit.promises.proofs import Broken, Grounds, Kept, Proof, Unknown
from ccbot_py.robots.lines import Line
from ccbot_py.wording import shorten


def unknown_pages_stay_out(grounds: Grounds, glob: Glob, known: list[Entry]) -> Iterator[Proof]:
    """`known` are the entries that the pattern matches."""
    evidence = grounds.evidence
    for origin in origins_of(evidence, glob):
        file = evidence.robots_file(origin + "/")
        if file is None:
            message = f"--forbid {glob.pattern} names a site that was not checked."
            yield Unknown(glob.on(origin), message, fix="Name that site as a target too.")
        elif bars_site(file):
            message = f"robots.txt could not be read, so --forbid {glob.pattern} cannot be judged."
            yield Unknown(glob.on(origin), message, fix="Make /robots.txt answer 200.")
        elif gaps := openings(evidence, grounds.router, glob, origin):
            for gap in gaps:
                yield from _judge_opening(grounds, glob, origin, gap, known)
        elif (url := any_page(glob, origin)) and not evidence.allows(url):
            yield by_robots(evidence, url)
        elif url and grounds.scope.refusal(url) in ("suffix", "trap"):
            yield Kept(NEVER_REQUESTED, url)


def _judge_opening(
    grounds: Grounds, glob: Glob, origin: str, gap: Opening, known: list[Entry]
) -> Iterator[Proof]:
    evidence, (url, line) = grounds.evidence, gap
    answer, fix = grounds.answer(url), close_pattern(evidence, glob, url)
    is_listed = grounds.router.is_listed(url)
    if not grounds.router.covers(url):
        message = f"--forbid {glob.pattern} lies outside what was given to check."
        yield Unknown(url, message, fix="Write the whole path, from the top of the host.")
    elif glob.is_exact or (line and _names_one_file(line)):
        yield from _judge_one_url(grounds, glob, url)
    elif answer and _is_guarded(grounds, glob, answer):
        yield _guarded(grounds, glob, url, by_answer(grounds, glob, answer))
    elif answer and _is_withdrawn(grounds, answer):
        yield Kept("the server says that what was there is gone (HTTP 410)", url)
    elif line and _is_exception(grounds, glob, origin):
        message = (
            f"robots.txt lets {evidence.agent} into part of --forbid {glob.pattern}, in line "
            f"{line.number}: {shorten(line.text)}. Any link to a page there gets it archived."
        )
        yield Broken(url, message, fix=fix)
    elif answer and (moved := _moved_to(grounds, glob, answer)):
        message = f"--forbid {glob.pattern} is redirected to pages that are open."
        yield Broken(url, message, moved, "Forbid and disallow those pages too.")
    elif is_listed and not _reaches_a_server(grounds, glob, origin, answer):
        message = f"--forbid {glob.pattern} matches no open page, but robots.txt would allow one."
        note = finding("unchecked", url, message, fix=f"For pages that come later: {fix}")
        yield Kept("no file there is open" if known else "it matches nothing", url, note)
    elif guarded := [e.answer for e in known if e.answer and _is_guarded(grounds, glob, e.answer)]:
        yield _guarded(grounds, glob, url, by_answer(grounds, glob, guarded[0]))
    else:
        message = (
            f"robots.txt allows URLs that --forbid {glob.pattern} matches, and a server cannot "
            "be asked which of them exist."
        )
        yield Unknown(url, message, fix=fix)


def _judge_one_url(grounds: Grounds, glob: Glob, url: str) -> Iterator[Proof]:
    if url in grounds.ledger.by_url:
        return  # its entry is judged
    if answer := grounds.answer(url):
        yield by_answer(grounds, glob, answer)
    elif grounds.router.is_listed(url) and url not in grounds.survey.held:
        yield Kept(NO_SUCH_PAGE, url)
    else:
        message = f"--forbid {glob.pattern} matches it, but it could not be requested."
        yield Unknown(url, message)


def _is_guarded(grounds: Grounds, glob: Glob, answer: Answer) -> bool:
    proof = by_answer(grounds, glob, answer)
    if not isinstance(proof, Kept) or proof.fact not in (REFUSED, TURNED_AWAY):
        return False
    # Amazon S3 and others answer 403 for any file that they lack, which guards nothing.
    usual = [row.http_status for row, _ in grounds.evidence.facts.made_up]
    # Nor does the 403 of a server that will not list a folder.
    is_a_folder = answer.status == 403 and answer.row.url.endswith("/")
    return proof.fact == TURNED_AWAY or not (answer.status in usual or is_a_folder)


def _is_withdrawn(grounds: Grounds, answer: Answer) -> bool:
    """It takes a rule for the section to answer 410 for a URL that never was."""
    usual = [row.http_status for row, _ in grounds.evidence.facts.made_up]
    return answer.status == 410 and bool(usual) and 410 not in usual


def _guarded(grounds: Grounds, glob: Glob, url: str, proof: Proof) -> Proof:
    """A server may let one page through, whose only link is in a variant that was left out."""
    evidence, fix = grounds.evidence, close_pattern(grounds.evidence, glob, url)
    for entry in grounds.ledger:
        if entry.reason == Reason.SAMPLED and entry.blind_spot:
            message = (
                f"Only the server guards --forbid {glob.pattern}, and a page there may be open."
            )
            return Unknown(url, message, f"{entry.url} may lead to it, but {entry.blind_spot}", fix)
    for answer in filter(None, map(grounds.answer, as_files(url))):
        if answer.status in (200, 404) and answer.reason != Reason.PASSWORD:
            message = (
                f"The server guards --forbid {glob.pattern}, but not every kind of file there."
            )
            return Unknown(url, message, f"{answer.row.url} gives HTTP {answer.status}", fix)
    assert isinstance(proof, Kept)
    message = (
        f"robots.txt allows --forbid {glob.pattern}; only the server keeps {evidence.agent} out."
    )
    return Kept(proof.fact, url, finding("unchecked", url, message, fix=fix))


def _moved_to(grounds: Grounds, glob: Glob, answer: Answer) -> str:
    """If a redirect keeps the made-up name, the section has moved. An open page there, or ""."""
    target = answer.row.target or ""
    if ANY_NAME not in target.partition("?")[0] or glob.matches(target):
        return ""
    section = target.partition(ANY_NAME)[0]
    for entry in grounds.ledger:
        if entry.url.startswith(section) and entry.is_allowed and entry.http_status == 200:
            return entry.url
    return ""


def _reaches_a_server(grounds: Grounds, glob: Glob, origin: str, answer: Answer | None) -> bool:
    """As `*/paid/*` does, where an app is mounted at /app/ inside a folder."""
    router, start = grounds.router, glob.on(origin).partition("*")[0]
    for prefix in router.routes:
        is_inside = prefix.startswith(start) and not router.is_listed(prefix)
        if is_inside and grounds.evidence.allows(prefix):
            return True
    return answer is not None and isinstance(by_answer(grounds, glob, answer), Unknown)


def _is_exception(grounds: Grounds, glob: Glob, origin: str) -> bool:
    """Whether an Allow line opens the gap. A plain `Allow: /` says no more than no line at all."""
    url = any_page(glob, origin)
    return url is not None and not grounds.evidence.allows(url)


def _names_one_file(line: Line) -> bool:
    """As `Allow: /ads.txt` and `Allow: /$` do."""
    path = line.text.partition("#")[0].strip().rpartition(":")[2]
    return "*" not in path and (path.endswith("$") or "." in path.rpartition("/")[2])
