"""A short summary for a pull request or a CI job."""

import re

from ccbot_py.audit.promises.model import Promise, Result
from ccbot_py.audit.reports.grouping import Group
from ccbot_py.audit.reports.model import Report
from ccbot_py.files import printable
from ccbot_py.wording import count, shorten

MARKER = "<!-- ccbot-py summary -->"
SHOWN_PROBLEMS = 10
SHOWN_URLS = 5
SHOWN_ROWS = 50


def markdown_report(report: Report) -> str:
    """Whatever came from a site is escaped or set as code."""
    lines = [MARKER, f"## ccbot {report.command}: {report.verdict.upper()}", ""]
    if losses := report.losses():
        lines += [f"**{losses}**", ""]
    lines += [f"{_code(report.subject)}: {_text(report.headline)}", ""]
    if report.promises:
        lines += [*map(_promise, report.promises), ""]
    if report.key_pages:
        lines += [*_table(*report.key_pages), ""]
    if fates := report.known_fates():
        lines += ["| Fate | URLs |", "|---|--:|"]
        lines += [*(f"| {fate} | {number:,} |" for fate, number in fates.items()), ""]
    for sentence in report.sample.sentences() if report.sample else ():
        lines += [_text(sentence), ""]
    problems = report.problems()
    serious = [each for each in problems if each.is_serious]
    for problem in serious[:SHOWN_PROBLEMS]:
        lines += _problem(problem)
    if others := len(problems) - len(serious[:SHOWN_PROBLEMS]):
        lines += [f"The HTML report has {count(others, 'more finding')}.", ""]
    if report.fixed:
        lines += [f"Fixed: {count(len(report.fixed), 'finding')}.", ""]
    lines += [f"- {_text(note)}" for note in report.notes]
    if report.suggestion:
        lines += [f"- {_text(sentence)}" for sentence in report.suggestion.said]
    return "\n".join(lines).rstrip() + "\n"


def _promise(promise: Promise) -> str:
    label = promise.label if promise.result == Result.KEPT else f"**{promise.label}**"
    return f"- {label}: {_code(promise.pattern)} ({_text(promise.because)})"


def _table(header: list[str], *rows: list[str]) -> list[str]:
    cells = [header, ["---"] * len(header)]
    cells += [[_code(url), *map(_text, rest)] for url, *rest in rows[:SHOWN_ROWS]]
    lines = ["| " + " | ".join(re.sub(r"\\?\|", "%7C", c) for c in row) + " |" for row in cells]
    if hidden := len(rows[SHOWN_ROWS:]):
        lines += ["", f"The HTML report has {count(hidden, 'more page')}."]
    return lines


def _problem(problem: Group) -> list[str]:
    first, extent = problem.first, problem.extent
    lines = [f"### {problem.label.capitalize()} `{first.code}`: {problem.title} ({extent})", ""]
    lines += [f"{_text(problem.message)} {problem.cost}".rstrip(), ""]
    for found in problem.findings[:SHOWN_URLS]:
        detail = problem.detail(found)
        evidence = f" {_code(detail)}" if detail else ""
        lines.append(f"- {_code(found.url)}{evidence}")
    if more := len(problem.findings[SHOWN_URLS:]):
        lines.append(f"- and {more:,} more")
    fix, *to_paste = first.fix.split("\n")
    lines += ["", f"**Fix:** {_text(fix)}", ""]
    if to_paste:
        lines += [*(f"    {printable(line)}" for line in to_paste), ""]
    return lines


def _text(text: str) -> str:
    # Forges make mentions and links even of escaped text, but not of code.
    pieces = re.split(r"(`[^`]+`|\S*(?:@|://|www\.|#\d)\S*)", printable(shorten(text, 600)))
    return "".join(
        _code(piece) if place % 2 else re.sub(r"[\\`*_\[\]<>&|~#$]", r"\\\g<0>", piece)
        for place, piece in enumerate(pieces)
    )


def _code(text: str) -> str:
    return f"`{printable(shorten(text)).strip('`').replace('`', chr(39))}`"
