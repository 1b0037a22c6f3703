"""What follows from the rendered pages."""

from collections.abc import Iterator

from msgspec import structs

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.render.run import Rendered
from ccbot_py.audit.reports.model import Rendering
from ccbot_py.wording import count, shorten

MOST = 0.5  # of a page's words
_NOT_SHOWN = "The browser could not show the page, so what it needs JavaScript for is unknown."


def with_rendered(found: list[Finding], evidence: Evidence, rendered: Rendered) -> list[Finding]:
    """The other findings, and those that take a browser."""
    found = [
        structs.replace(each, cause="js-links")
        if each.code == "not-reached" and each.url in rendered.hidden
        else each
        for each in found
    ]
    codes = {(each.code, each.url) for each in found}
    for page in rendered.pages:
        found += _of_page(evidence, page, codes, rendered)
    for url, sources in rendered.hidden.items():
        message = "Only links that a script makes lead to it, so CCBot never learns of it."
        said = f"linked from {sources[0]}"
        found.append(finding("js-links", url, message, said, linked_from=tuple(sources)))
    return found


def _of_page(
    evidence: Evidence, page: Rendering, codes: set[tuple[str, str]], rendered: Rendered
) -> Iterator[Finding]:
    url = page.url
    glob = next(filter(None, map(evidence.expectations.expecting, evidence.way_back(url))), None)
    if page.failure:
        is_needed = glob or all(each.failure for each in rendered.pages)
        code = "unproven" if is_needed else "unchecked"
        yield finding(code, url, _NOT_SHOWN, page.failure, fix="Open it in your own browser.")
    if page.withheld:
        message = "The browser was refused requests that may have held content."
        fix = "To let it reach another origin, add --set render_origins=ORIGIN."
        yield finding("unchecked", url, message, "; ".join(page.withheld), fix=fix)
    if not page.lost_words:
        return
    share = page.lost_words / page.words
    first = next(each.text for each in page.passages if each.lost)
    said = f'{share:.0%} of its {count(page.words, "word")}, from "{shorten(first, 80)}"'
    cause = "js-shell" if ("js-shell", url) in codes else None
    if share <= MOST:
        message = "Scripts add a part of its text, and CCBot runs none."
        yield finding("js-content", url, message, said, case="part", cause=cause)
        return
    message = "Scripts add most of its text, and CCBot runs none."
    yield finding("js-content", url, message, said, cause=cause)
    if glob and ("expected-missing", url) not in codes:
        message = f"--expect {glob.pattern} matches it, but most of its text is not archived."
        yield finding("expected-missing", url, message, said)


def was_not_retried(found: Finding, rendered: Rendered | None) -> bool:
    """Whether a recheck would need a browser to call this finding fixed, and has had none."""
    needs_browser = found.code == "js-content" or found.message == _NOT_SHOWN
    if found.code == "expected-missing":
        needs_browser = found.message.endswith("most of its text is not archived.")
    shown = [page.url for page in rendered.pages if not page.failure] if rendered else []
    return needs_browser and found.url not in shown


def render_notes(evidence: Evidence, rendered: Rendered) -> list[str]:
    shown = sum(not page.failure for page in rendered.pages)
    total = len(rendered.pages) + len(rendered.left_out)
    note = f"A browser showed {shown:,} of {count(total, 'page')}."
    if rendered.left_out:
        if expected := sum(bool(evidence.expectations.expecting(u)) for u in rendered.left_out):
            note += f" Of those left out, --expect names {expected:,}."
        note += " For more, add --set render_pages=N."
    if not rendered.has_all_links:
        note += " Script-made links were not judged, since the crawl did not finish."
    if rendered.untried_links:
        note += f" {count(rendered.untried_links, 'script-made link')} could not be tried."
    return [note]
