"""The HTML report. The template writes its summary; its script builds the lists and each page."""

import threading
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from ccbot_py.audit.reports import terms
from ccbot_py.audit.reports.embedded import Embedded
from ccbot_py.audit.reports.grouping import tally
from ccbot_py.audit.reports.model import Report
from ccbot_py.audit.sample.model import KINDS
from ccbot_py.web.pages import compile_ahead, render_in_pieces

SHOWN_URLS = 5  # in the summary, of each list; the whole list has its own address
_NO_LOSS = ("copy", "not-a-page")  # reasons of unreached files that nobody would miss
_PACKAGE = "ccbot_py.audit.reports"
_SCRIPTS = ("data.js", "elements.js", "list.js", "page.js", "report.js")


def prepare_html_report() -> None:
    """In the background, while the check waits for DuckDB and its workers."""
    threading.Thread(target=compile_ahead, args=(_PACKAGE,), name="ccbot-templates").start()


def html_report(report: Report) -> Iterator[str]:
    problems = report.problems()
    data = Embedded(report, problems)
    fates = Counter(data.fates)
    return render_in_pieces(
        _PACKAGE,
        "report.html",
        _SCRIPTS,
        report=report,
        problems=problems,
        tally=tally(problems),
        data=data,
        fates=fates,
        not_archived=sum(urls for fate, urls in fates.items() if fate not in terms.SAVED_FATES),
        harmless=Counter(page.fate for page in report.pages if page.reason in _NO_LOSS),
        terms=terms,
        kinds=KINDS,
        made=datetime.now(UTC),
        shown_urls=SHOWN_URLS,
    )
