"""A short summary for a pull request or a CI job."""

import re

from ccbot_py.audit.reports.grouping import Group
from ccbot_py.audit.reports.model import Report
from ccbot_py.files import printable
from ccbot_py.wording import count, shorten

MARKER = "<!-- ccbot-py summary -->"
SHOWN_PROBLEMS = 10
SHOWN_URLS = 5


def markdown_report(report: Report) -> str:
    """Whatever came from a site is escaped or set as code."""
    lines = [MARKER, f"## ccbot {report.command}: {report.verdict.upper()}", ""]
    lines += [f"{_code(report.subject)}: {_text(report.headline)}", ""]
    if fates := report.known_fates():
        lines += ["| Fate | URLs |", "|---|--:|"]
        lines += [*(f"| {fate} | {number:,} |" for fate, number in fates.items()), ""]
    problems = report.problems()
    serious = [each for each in problems if each.first.severity != "info" and not each.first.known]
    for problem in serious[:SHOWN_PROBLEMS]:
        lines += _problem(problem)
    if others := len(problems) - len(serious[:SHOWN_PROBLEMS]):
        lines += [f"The HTML report has {count(others, 'more finding')}.", ""]
    if report.fixed:
        lines += [f"Fixed: {count(len(report.fixed), 'finding')}.", ""]
    lines += [f"- {_text(note)}" for note in report.notes]
    return "\n".join(lines).rstrip() + "\n"


def _problem(problem: Group) -> list[str]:
    first, urls = problem.first, count(len(problem.findings), "URL")
    lines = [f"### {first.severity.capitalize()} `{first.code}`: {problem.title} ({urls})", ""]
    lines += [_text(problem.message), ""]
    for found in problem.findings[:SHOWN_URLS]:
        detail = problem.detail(found)
        evidence = f" {_code(detail)}" if detail else ""
        lines.append(f"- {_code(found.url)}{evidence}")
    if more := len(problem.findings[SHOWN_URLS:]):
        lines.append(f"- and {more:,} more")
    return [*lines, "", f"**Fix:** {_text(first.fix)}", ""]


def _text(text: str) -> str:
    # Forges make mentions and links even of escaped text, but not of code.
    pieces = re.split(r"(`[^`]+`|\S*(?:@|://|www\.|#\d)\S*)", printable(shorten(text, 600)))
    return "".join(
        _code(piece) if place % 2 else re.sub(r"[\\`*_\[\]<>&|~#$]", r"\\\g<0>", piece)
        for place, piece in enumerate(pieces)
    )


def _code(text: str) -> str:
    return f"`{printable(shorten(text)).strip('`').replace('`', chr(39))}`"
