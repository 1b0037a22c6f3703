"""The short summary: worst first, one entry a cause."""

import textwrap

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.reports.grouping import Group, tally
from ccbot_py.audit.reports.model import Report
from ccbot_py.files import printable
from ccbot_py.wording import count, shorten

SHOWN_PROBLEMS = 12
SHOWN_URLS = 3
_WIDTH = 100
_COLOURS = {
    "error": "1;31",
    "fail": "1;31",
    "warning": "1;33",
    "incomplete": "1;33",
    "pass": "1;32",
    "fixed": "1;32",
}


def summary(report: Report, colour: bool = False) -> str:
    """Everything that came from a site passes through `printable`."""
    problems = report.problems()
    serious = [p for p in problems if p.first.severity != "info" and not p.first.known]
    minor = problems[len(serious) :]
    lines = []
    for problem in serious[:SHOWN_PROBLEMS]:
        lines += [*_in_full(problem, colour), ""]
    for problem in minor[:SHOWN_PROBLEMS]:
        lines += _in_brief(problem, colour)
    if hidden := len(serious[SHOWN_PROBLEMS:] + minor[SHOWN_PROBLEMS:]):
        lines.append(f"... and {count(hidden, 'more problem')} in the report.")
    for found in report.fixed[:SHOWN_PROBLEMS]:
        lines.append(f"{_label('fixed', colour)} {found.code}  {printable(found.url)}")
    if hidden := len(report.fixed[SHOWN_PROBLEMS:]):
        lines.append(f"... and {hidden:,} more fixed.")
    if lines and lines[-1]:
        lines.append("")
    verdict = _paint(report.verdict.upper(), report.verdict, colour) + "  " * bool(report.verdict)
    counted = f" ({tally(problems)})" if problems else ""
    lines.append(f"{verdict}{printable(report.headline)}{counted}")
    if fates := report.known_fates():
        listed = ", ".join(f"{number:,} {fate}" for fate, number in fates.items())
        lines += _wrap(f"{count(sum(fates.values()), 'URL')} known: {listed}.", "  ")
    for note in report.notes:
        lines += _wrap(note, "  ")
    return "\n".join(lines)


def one_line(found: Finding) -> str:
    """For showing a finding while the crawl goes on."""
    return printable(f"{found.severity:8}{found.code}  {found.url}  {found.message}")


def _in_full(problem: Group, colour: bool) -> list[str]:
    first, urls = problem.first, count(len(problem.findings), "URL")
    lines = [f"{_label(first.severity, colour)} {first.code}: {problem.title} ({urls})"]
    lines += _wrap(problem.message, " " * 8)
    for found in problem.findings[:SHOWN_URLS]:
        detail = problem.detail(found)
        evidence = f"  ({shorten(detail)})" if detail else ""
        lines.append(printable(f"{'':10}{shorten(found.url)}{evidence}"))
    if more := len(problem.findings[SHOWN_URLS:]):
        lines.append(f"{'':10}... and {more:,} more")
    return lines + _wrap(f"Fix: {first.fix}", " " * 8)


def _in_brief(problem: Group, colour: bool) -> list[str]:
    first, more = problem.first, len(problem.findings) - 1
    where = shorten(first.url) + (f" and {more:,} more" if more else "")
    label = _label(problem.label, colour)
    return [f"{label} {first.code}: {printable(where)}", *_wrap(problem.message, " " * 8)]


def _wrap(text: str, indent: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, indent, indent, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))


def _label(word: str, colour: bool) -> str:
    return _paint(f"{word:7}", word, colour)


def _paint(text: str, meaning: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS.get(meaning, '2')}m{text}\x1b[0m" if colour else text
