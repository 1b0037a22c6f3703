"""The HTML report. The template writes its summary; its script builds the lists and each page."""

from collections import Counter
from datetime import UTC, datetime

from ccbot_py.audit.reports import terms
from ccbot_py.audit.reports.embedded import Embedded
from ccbot_py.audit.reports.model import Report
from ccbot_py.web.pages import render

SHOWN_URLS = 5  # in the summary, of each list; the whole list has its own address
_NO_LOSS = ("copy", "not-a-page")  # reasons of unreached files that nobody would miss
_SCRIPTS = ("data.js", "elements.js", "list.js", "page.js", "report.js")


def html_report(report: Report) -> str:
    problems = report.problems()
    data = Embedded(report, problems)
    return render(
        "ccbot_py.audit.reports",
        "report.html",
        _SCRIPTS,
        report=report,
        problems=problems,
        data=data,
        fates=Counter(data.fates),
        harmless=Counter(page.fate for page in report.pages if page.reason in _NO_LOSS),
        terms=terms,
        made=datetime.now(UTC),
        shown_urls=SHOWN_URLS,
    )
