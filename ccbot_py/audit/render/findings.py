"""What follows from the rendered pages."""

from collections.abc import Iterator

from msgspec import structs

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.findings.codes import finding
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.promises.proofs import Broken, Unknown
from ccbot_py.audit.render.run import Rendered
from ccbot_py.audit.reports.model import Rendering
from ccbot_py.children import is_root
from ccbot_py.wording import count, shorten

MOST = 0.5  # of a page's words
_NOT_SHOWN = "The browser could not show the page, so what it needs JavaScript for is unknown."
_LEFT_OUT = "--expect names it, but it was not rendered, so its text may need JavaScript."
_WITHHELD = "--expect names it, but its text may be in scripts or data that were withheld."
_UNTRIED = "Only its scripts link to what --expect may cover, and those links were not tried."
_LINK_THEM = "If they lead to pages, link to them in the HTML. Or add --ignore unproven:PATH."
_OPEN_IT = "Open it in your own browser."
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
        found += _of_page(page, codes, rendered)
    for url, sources in rendered.hidden.items():
        message = "Only links that a script makes lead to it, so CCBot never learns of it."
        more = f" and {len(sources) - 1:,} more" if sources[1:] else ""
        said = f"linked from {sources[0]}{more}"
        found.append(finding("js-links", url, message, said, linked_from=tuple(sources)))
    return found


def lack_in_browser(rendered: Rendered, asked: str, url: str) -> Broken | Unknown | None:
    """What the browser has against an expected page that is archived with text."""
    page = rendered.by_url.get(url)
    if page is None:
        if url not in rendered.left_out:
            return None
        # Expected pages are rendered first, so this many would take in all of them.
        most = len(rendered.pages) + rendered.expected_left_out
        return Unknown(url, _LEFT_OUT, fix=f"Add --set render_pages={most}, or narrow --expect.")
    if page.failure:
        return Unknown(url, _NOT_SHOWN, page.failure, _OPEN_IT)
    if page.lost_words > MOST * page.words:
        message = f"{asked}, but most of its text is not archived."
        return Broken(url, message, _lost(page))
    if page.unproven:
        fix = (
            f"{_NAME_ORIGIN} Raise --time-limit if it has passed. Or else see in your own browser "
            "that the page is whole without JavaScript, and add --ignore unproven:PATH."
        )
        return Unknown(url, _WITHHELD, "; ".join(page.withheld), fix)
    if links := rendered.untried_expected.get(url):
        more = f" and {len(links) - 1:,} more" if links[1:] else ""
        return Unknown(url, _UNTRIED, shorten(links[0]) + more, _LINK_THEM)
    return None


def _of_page(page: Rendering, codes: set[tuple[str, str]], rendered: Rendered) -> Iterator[Finding]:
    url = page.url
    is_said = ("unproven", url) in codes  # by --expect
    if page.failure and not is_said:
        code = "unproven" if all(each.failure for each in rendered.pages) else "unchecked"
        yield finding(code, url, _NOT_SHOWN, page.failure, fix=_OPEN_IT)
    if page.withheld and not is_said:
        message = "The browser was refused requests that may have held content."
        yield finding("unchecked", url, message, "; ".join(page.withheld), fix=_NAME_ORIGIN)
    cause = "js-shell" if ("js-shell", url) in codes else None
    if page.lost_words > MOST * page.words:
        message = "Scripts add most of its text, and CCBot runs none."
        yield finding("js-content", url, message, _lost(page), cause=cause)
    elif page.lost_words:
        message = "Scripts add a part of its text, and CCBot runs none."
        yield finding("js-content", url, message, _lost(page), case="part", cause=cause)


def _lost(page: Rendering) -> str:
    first = shorten(next(each.text for each in page.passages if each.lost), 80)
    return f'{page.lost_words / page.words:.0%} of its {count(page.words, "word")}, from "{first}"'


def render_notes(rendered: Rendered) -> list[str]:
    shown = sum(not page.failure for page in rendered.pages)
    total = len(rendered.pages) + len(rendered.left_out)
    note = f"A browser showed {shown:,} of {count(total, 'page')}, and clicked nothing."
    if is_root():
        note += " As root, it had no sandbox."
    if rendered.left_out:
        note += " For more, add --set render_pages=N."
    if not rendered.has_all_links:
        note += " Script-made links were not judged, since the crawl did not finish."
    if rendered.waiting:
        note += (
            " What slow timers bring was not judged on"
            f" {count(len(rendered.waiting), 'page')}, such as {shorten(min(rendered.waiting))}."
        )
    if links := rendered.untried_links:
        untried = count(len(links), "script-made link")
        note += f" {untried} could not be tried, such as {shorten(links[0])}."
    return [note]
