"""Write reports to files, never over a file that is somebody's own."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ccbot_py.audit.reports.html import html_report
from ccbot_py.audit.reports.markdown import MARKER, markdown_report
from ccbot_py.audit.reports.model import Report
from ccbot_py.audit.reports.tables import CSV_COLUMNS, csv_report, junit_report
from ccbot_py.errors import UsageError
from ccbot_py.files import write_output

# For each kind: how it is made, whole or in pieces, and what an earlier one has near its start.
_KINDS: dict[str, tuple[Callable[[Report], str | Iterable[str]], str]] = {
    "html": (html_report, '<meta name="generator" content="ccbot-py'),
    "junit": (junit_report, '<testsuite name="ccbot '),
    "csv": (csv_report, ",".join(CSV_COLUMNS)),
    "markdown": (markdown_report, MARKER),
}


def claim(kind: str, path: Path) -> None:
    """Refuse a path that cannot take this report. Call it before the work, to fail early."""
    try:
        with path.open("rb") as file:
            start = file.read(512)
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"cannot write the report to {path}: {error.strerror}") from None
    if start and _KINDS[kind][1].encode() not in start:
        raise UsageError(f"{path} exists and is not a report of ccbot's; move it or choose another")


def write_report(report: Report, kind: str, path: Path) -> None:
    """`kind` is "html", "junit", "csv" or "markdown"."""
    claim(kind, path)
    made = _KINDS[kind][0](report)
    with write_output(path) as file:
        for piece in [made] if isinstance(made, str) else made:
            file.write(piece.encode(errors="replace"))


def replace_file(path: Path, content: bytes) -> None:
    with write_output(path) as file:
        file.write(content)
