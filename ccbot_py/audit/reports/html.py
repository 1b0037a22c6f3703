"""One self-contained page. Its security policy lets it load nothing and run only its own script."""

import base64
import hashlib
from importlib.resources import files

import jinja2
import msgspec

from ccbot_py.audit.evidence.ledger import FATES
from ccbot_py.audit.reports.model import Report
from ccbot_py.version import __version__
from ccbot_py.wording import count, shorten

SHOWN_PROBLEMS = 200
SHOWN_URLS = 5  # of a problem; the page table has the rest


def html_report(report: Report) -> str:
    script = _asset("report.js")
    problems = report.problems()
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(_asset("report.html"))
    return template.render(
        report=report,
        problems=problems[:SHOWN_PROBLEMS],
        more_problems=len(problems[SHOWN_PROBLEMS:]),
        shown_urls=SHOWN_URLS,
        fates=FATES,
        count=count,
        shorten=shorten,
        version=__version__,
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        pages=_embedded(report.pages),
        texts=_embedded(report.texts),
        findings=_embedded(
            [
                {
                    "code": problem.first.code,
                    "severity": problem.first.severity,
                    "message": problem.first.message,
                    "fix": problem.first.fix,
                    "known": problem.first.known,
                    "urls": [
                        (each.url, each.evidence, each.linked_from) for each in problem.findings
                    ],
                }
                for problem in problems
            ]
        ),
    )


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _embedded(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c").decode()
