"""What follows from the rendered pages."""

from collections.abc import Iterator

from msgspec import structs

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.render.run import Rendered
from ccbot_py.audit.reports.model import Rendering
from ccbot_py.wording import count, shorten

MOST = 0.5  # of a page's words
_NOT_SHOWN = "The browser could not show the page, so what it needs JavaScript for is unknown."
_LEFT_OUT = "--expect names it, but it was not rendered, so its text may need JavaScript."
_WITHHELD = "--expect names it, but its text may be in scripts or data that were withheld."
_MOSTLY_LOST = "matches it, but most of its text is not archived."
_NAME_ORIGIN = "To let the browser reach another origin, add --set render_origins=ORIGIN."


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
    # Expected pages are rendered first, so this many would take in all of them.
    expected = [url for url in rendered.left_out if _expecting(evidence, url)]
    fix = f"Add --set render_pages={len(rendered.pages) + len(expected)}, or narrow --expect."
    found += [finding("unproven", url, _LEFT_OUT, fix=fix) for url in expected]
    for url, sources in rendered.hidden.items():
        message = "Only links that a script makes lead to it, so CCBot never learns of it."
        more = f" and {len(sources) - 1:,} more" if sources[1:] else ""
        said = f"linked from {sources[0]}{more}"
        found.append(finding("js-links", url, message, said, linked_from=tuple(sources)))
    return found


def _expecting(evidence: Evidence, url: str) -> Glob | None:
    """The pattern that names this page, or a URL that redirects to it."""
    return next(filter(None, map(evidence.expectations.expecting, evidence.way_back(url))), None)


def _of_page(
    evidence: Evidence, page: Rendering, codes: set[tuple[str, str]], rendered: Rendered
) -> Iterator[Finding]:
    url = page.url
    glob = _expecting(evidence, url)
    if page.failure:
        is_needed = glob or all(each.failure for each in rendered.pages)
        code = "unproven" if is_needed else "unchecked"
        yield finding(code, url, _NOT_SHOWN, page.failure, fix="Open it in your own browser.")
    if glob and page.unproven:
        fix = (
            f"{_NAME_ORIGIN} Raise --time-limit if it has passed. Or else see in your own browser "
            "that the page is whole without JavaScript, and add --ignore unproven:PATH."
        )
        yield finding("unproven", url, _WITHHELD, "; ".join(page.withheld), fix=fix)
    elif page.withheld:
        message = "The browser was refused requests that may have held content."
        yield finding("unchecked", url, message, "; ".join(page.withheld), fix=_NAME_ORIGIN)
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
        yield finding("expected-missing", url, f"--expect {glob.pattern} {_MOSTLY_LOST}", said)


def was_not_retried(found: Finding, rendered: Rendered | None) -> bool:
    """Whether a recheck would need a browser to call this finding fixed, and has had none."""
    is_unseen = found.message in (_NOT_SHOWN, _LEFT_OUT, _WITHHELD)
    needs_browser = found.code == "js-content" or is_unseen
    if found.code == "expected-missing":
        needs_browser = found.message.endswith(_MOSTLY_LOST)
    pages = rendered.pages if rendered else []
    shown = (page.url for page in pages if not (page.failure or page.unproven))
    return needs_browser and found.url not in shown


def render_notes(rendered: Rendered) -> list[str]:
    shown = sum(not page.failure for page in rendered.pages)
    total = len(rendered.pages) + len(rendered.left_out)
    note = f"A browser showed {shown:,} of {count(total, 'page')}."
    if rendered.left_out:
        note += " For more, add --set render_pages=N."
    if not rendered.has_all_links:
        note += " Script-made links were not judged, since the crawl did not finish."
    if rendered.untried_links:
        note += f" {count(rendered.untried_links, 'script-made link')} could not be tried."
    return [note]
