"""The short summary: worst first, one entry a cause."""

import textwrap
from collections import Counter

from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.reports.grouping import Group, tally
from ccbot_py.audit.reports.model import Report
from ccbot_py.files import printable
from ccbot_py.urls import parts
from ccbot_py.wording import count, shorten

SHOWN_PROBLEMS = 12
SHOWN_URLS = 3
SHOWN_ROWS = 200
_WIDTH = 100
_COLOURS = {
    "error": "1;31",
    "fail": "1;31",
    "warning": "1;33",
    "incomplete": "1;33",
    "pass": "1;32",
    "fixed": "1;32",
    "kept": "1;32",
    "broken": "1;31",
    "unknown": "1;33",
}


def summary(report: Report, colour: bool = False) -> str:
    """Everything that came from a site passes through `printable`."""
    problems = report.problems()
    serious = [problem for problem in problems if problem.is_serious]
    minor = problems[len(serious) :]
    lines = []
    if losses := report.losses():
        lines += [_paint(losses, "broken" if report.lost else "unknown", colour), ""]
    for problem in serious[:SHOWN_PROBLEMS]:
        lines += [*_in_full(problem, colour), ""]
    for problem in minor[:SHOWN_PROBLEMS]:
        lines += _in_brief(problem, colour)
    if hidden := len(serious[SHOWN_PROBLEMS:] + minor[SHOWN_PROBLEMS:]):
        lines.append(f"... and {count(hidden, 'more problem')} in the report.")
    for found in report.fixed[:SHOWN_PROBLEMS]:
        lines.append(f"{_paint('fixed', 'fixed', colour)}   {found.code}  {printable(found.url)}")
    if hidden := len(report.fixed[SHOWN_PROBLEMS:]):
        lines.append(f"... and {hidden:,} more fixed.")
    if lines and lines[-1]:
        lines.append("")
    if report.key_pages:
        lines += [*_table(*report.key_pages), ""]
    verdict = (
        f"{_paint(report.verdict.upper(), report.verdict, colour)}  " if report.verdict else ""
    )
    counted = f" ({tally(problems)})" if problems else ""
    lines.append(f"{verdict}{printable(report.headline)}{counted}")
    for promise in report.promises:
        lines.append(f"  {_paint(printable(str(promise)), promise.result, colour)}")
    if fates := report.known_fates():
        listed = ", ".join(f"{number:,} {fate}" for fate, number in fates.items())
        lines += _wrap(f"{count(sum(fates.values()), 'URL')} known: {listed}.", "  ")
    for sentence in report.sample.sentences() if report.sample else ():
        lines += _wrap(sentence, "  ")
    for note in report.notes:
        lines += _wrap(note, "  ")
    if suggestion := report.suggestion:
        lines.append("")
        for sentence in suggestion.said:
            lines += _wrap(sentence, "")
        lines += [f"  {printable(line)}" for each in suggestion.added for line in each.lines()]
    return "\n".join(lines)


def one_line(found: Finding) -> str:
    """For showing a finding while the crawl goes on."""
    return printable(f"{found.severity:8}{found.code}  {found.url}  {found.message}")


def _table(header: list[str], *rows: list[str]) -> list[str]:
    """The URLs of the commonest origin are shown by their paths."""
    [(main, _)] = Counter(parts.origin(row[0]) for row in rows).most_common(1)
    shown = [
        [shorten(parts.path_and_query(url) if parts.origin(url) == main else url, 80), *rest]
        for url, *rest in rows[:SHOWN_ROWS]
    ]
    cells = [list(map(printable, row)) for row in (header, *shown)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    if hidden := len(rows[SHOWN_ROWS:]):
        lines.append(f"... and {count(hidden, 'more page')} in the report and in --json.")
    return lines


def _in_full(problem: Group, colour: bool) -> list[str]:
    first = problem.first
    lines = [f"{_label(problem, colour)} {first.code}: {problem.title} ({problem.extent})"]
    lines += _wrap(problem.message, " " * 8) + _wrap(problem.cost, " " * 8)
    for found in problem.findings[:SHOWN_URLS]:
        detail = problem.detail(found)
        evidence = f"  ({shorten(detail)})" if detail else ""
        lines.append(printable(f"{'':10}{shorten(found.url)}{evidence}"))
    if more := len(problem.findings[SHOWN_URLS:]):
        lines.append(f"{'':10}... and {more:,} more")
    fix, *to_paste = first.fix.split("\n")
    lines += _wrap(f"Fix: {fix}", " " * 8)
    return lines + [f"{'':10}{printable(line)}" for line in to_paste]


def _in_brief(problem: Group, colour: bool) -> list[str]:
    first, more = problem.first, len(problem.findings) - 1
    where = shorten(first.url) + (f" and {more:,} more" if more else "")
    label = _label(problem, colour)
    return [f"{label} {first.code}: {printable(where)}", *_wrap(problem.message, " " * 8)]


def _wrap(text: str, indent: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, indent, indent, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))


def _label(problem: Group, colour: bool) -> str:
    severity = problem.first.severity
    words = f"{problem.age} {severity}".strip()
    return _paint(f"{words:7}", severity if problem.is_serious else "", colour)


def _paint(text: str, meaning: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS.get(meaning, '2')}m{text}\x1b[0m" if colour else text
