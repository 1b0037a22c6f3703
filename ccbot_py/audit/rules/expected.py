"""--expect and --forbid, held against everything that the check knows of."""

from collections.abc import Iterator

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.outcomes import Outcome
from ccbot_py.urls import parts


def judge_expectations(
    evidence: Evidence, unreached: dict[str, str], complete: bool
) -> Iterator[Finding]:
    """`unreached` holds known pages without an outcome, each with the reason."""
    expectations = evidence.expectations
    urls = [*evidence.outcomes, *(unreached if complete else ())]
    for url in urls:
        glob = expectations.expecting(url)
        if glob and (lack := unreached.get(url) or missing(evidence, url)):
            yield finding("expected-missing", url, _message(glob), lack)
    if not complete:  # what matches nothing yet may have been next
        return
    for glob in expectations.expect:
        if not any(map(glob.matches, urls)):
            message = f"--expect {glob.pattern} matches no URL that the crawl found."
            fix = "Link to the page or list it in a sitemap. A pattern must match the whole path."
            yield finding("expected-missing", _as_url(evidence, glob), message, fix=fix)
    for glob in expectations.forbid:
        if not any(map(glob.matches, urls)):
            url = _as_url(evidence, glob)
            if evidence.robots(url).allows(url):
                message = f"--forbid {glob.pattern} matches no URL found, and robots.txt allows it."
                fix = "Check the pattern. Links from other sites can still lead CCBot there."
                yield finding("unchecked", url, message, fix=fix)


def missing(evidence: Evidence, url: str) -> str:
    """Why the URL does not come to an archived page with text; "" if it does or may yet."""
    chain = evidence.chain(url)
    row, via = evidence.outcomes.get(chain[-1]), f"it leads to {chain[-1]}: " * (len(chain) > 1)
    if row is None:
        return via + "not followed" if evidence.outcomes[chain[-2]].unfollowed else ""
    lack = _lack(evidence, row)
    return lack and via + lack


def _lack(evidence: Evidence, row: Outcome) -> str:
    reading = evidence.reading(row.url)
    if row.status == "skipped" and row.reason != "host-abandoned":
        return ""
    if reading.stop:
        return f"stopped by {reading.stop}"
    if row.status != "success":
        return f"HTTP {row.http_status}" if row.http_status else row.reason
    if reading.signals.js_shell:
        return "an empty shell without JavaScript"
    if len(reading.signals.not_found) >= 2:
        return "an error page that answers 200"
    no_text = reading.is_html and reading.signals.words <= len(reading.signals.title.split())
    return "no text" if no_text or not row.bytes else ""


def _message(glob: Glob) -> str:
    return f"--expect {glob.pattern} matches it, but it is not archived with text."


def _as_url(evidence: Evidence, glob: Glob) -> str:
    if "://" in glob.pattern:
        return glob.pattern if glob.pattern.count("/") > 2 else glob.pattern + "/"
    return f"{parts.origin(next(iter(evidence.seeds)))}/{glob.pattern.removeprefix('/')}"
