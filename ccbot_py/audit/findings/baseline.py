"""Findings that the owner has already seen (a baseline) or does not want to see (ignores)."""

import difflib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.findings.findings import SEVERITIES, Finding, FindingTable, Severity
from ccbot_py.errors import UsageError
from ccbot_py.files import open_text


class _Entry(msgspec.Struct):
    code: str
    url: str
    severity: Severity = "error"


class _Report(msgspec.Struct):
    findings: list[_Entry]


class Baseline:
    """The findings of an earlier `--json` report, by code and URL."""

    def __init__(self, path: Path | None = None) -> None:
        self._worst: dict[tuple[str, str], int] = {}
        for entry in _read(path) if path else []:
            key, rank = (entry.code, entry.url), SEVERITIES.index(entry.severity)
            self._worst[key] = min(rank, self._worst.get(key, rank))

    def mark(self, found: Finding) -> Finding:
        """A finding that has grown worse since the baseline is new."""
        rank = self._worst.get((found.code, found.url))
        if rank is None or rank > SEVERITIES.index(found.severity):
            return found
        return msgspec.structs.replace(found, known=True)


def _read(path: Path) -> list[_Entry]:
    with open_text(path) as file:
        try:
            return msgspec.json.decode(file.read(), type=_Report).findings
        except (msgspec.DecodeError, RecursionError) as error:
            raise UsageError(
                f"{path} is not a baseline ({error}); make one with `ccbot check --json > FILE`"
            ) from None


class Ignores:
    """Rules of the forms CODE, CODE:GLOB and GLOB."""

    def __init__(self, rules: Iterable[str], table: FindingTable) -> None:
        self._rules = [_ignore_rule(rule.strip(), table) for rule in rules]

    def cover(self, found: Finding) -> bool:
        return any(
            code in ("*", found.code) and glob.matches(found.url) for code, glob in self._rules
        )


def _ignore_rule(rule: str, table: FindingTable) -> tuple[str, Glob]:
    if rule.startswith(("/", "http://", "https://")):
        return "*", Glob(rule)
    code, _, pattern = rule.partition(":")
    if code != "*" and code not in table:
        nearest = difflib.get_close_matches(code, table, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "write CODE, CODE:GLOB or /GLOB"
        raise UsageError(f"cannot ignore {rule!r}: no finding has the code {code!r}; {hint}")
    return code, Glob(pattern or "*")
