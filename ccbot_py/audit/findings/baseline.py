"""Findings that the owner has already seen (a baseline) or does not want to see (ignores)."""

import difflib
import json
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.audit.evidence.ledger import FATES, Page
from ccbot_py.audit.findings.findings import SEVERITIES, Finding, FindingTable, Severity
from ccbot_py.errors import UsageError
from ccbot_py.page.media import HTML_TYPES
from ccbot_py.urls.normalize import normalize

# A baseline never excuses these: they are said of the baseline itself, or of a missing proof.
_NEVER_KNOWN = ("page-lost", "unproven")


class _Entry(msgspec.Struct, frozen=True, order=True):
    code: str
    url: str
    severity: Severity = "error"


class _PageEntry(msgspec.Struct):
    url: str
    fate: str
    words: int | None = None
    media_type: str | None = None


class _File(msgspec.Struct):
    findings: list[_Entry]
    pages: list[_PageEntry] | None = None  # older baselines have none


class Baseline:
    """What `--save-baseline` or `--json` wrote: findings by code and URL, and archived pages."""

    def __init__(self, path: Path | None = None) -> None:
        file = _read(path) if path else _File([], [])
        self.lacks_pages = file.pages is None
        self.pages = {page.url: page.words for page in file.pages or () if _is_kept(page)}
        self._worst: dict[tuple[str, str], int] = {}
        for entry in file.findings:
            key, rank = (entry.code, entry.url), SEVERITIES.index(entry.severity)
            self._worst[key] = min(rank, self._worst.get(key, rank))

    def mark(self, found: Finding) -> Finding:
        """A finding that has grown worse since the baseline is new."""
        rank = self._worst.get((found.code, found.url))
        if rank is None or found.code in _NEVER_KNOWN or rank > SEVERITIES.index(found.severity):
            return found
        return msgspec.structs.replace(found, known=True)


def baseline_text(findings: Iterable[Finding], pages: Iterable[Page]) -> str:
    """Sorted, one entry a line, and with no time or path, so that it diffs well."""
    entries = {_Entry(f.code, f.url, f.severity) for f in findings if f.code not in _NEVER_KNOWN}
    kept = sorted(filter(_is_kept, pages), key=lambda page: page.url)
    lists = {
        "findings": msgspec.to_builtins(sorted(entries)),
        "pages": [{"url": page.url, "fate": page.fate, "words": page.words} for page in kept],
    }
    blocks = []
    for name, rows in lists.items():
        lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
        blocks.append(f'  "{name}": [{lines}\n  ]')
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def claim_baseline(path: Path) -> None:
    """Refuse to save over a file that is no baseline."""
    if path.exists() and (path.is_dir() or path.stat().st_size):
        try:
            _read(path)
        except UsageError:
            message = f"{path} exists and is not a baseline; move it or choose another"
            raise UsageError(message) from None


def _is_kept(page: Page | _PageEntry) -> bool:
    """Data files are left out, since their names often change with each build."""
    return page.fate == "archived" and page.media_type in (None, "application/pdf", *HTML_TYPES)


def _read(path: Path) -> _File:
    try:
        # Given bytes, `json` also reads the UTF-16 that PowerShell's `>` writes.
        file = msgspec.convert(json.loads(path.read_bytes()), _File)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a baseline ({error}); make one with `ccbot check --save-baseline FILE`"
        ) from None
    for page in file.pages or ():
        if not (url := normalize(page.url)):
            raise UsageError(f"{path} is not a baseline: {page.url!r} is no http or https URL")
        if page.fate not in FATES:
            raise UsageError(f"{path}: {url} has the fate {page.fate!r}; did you mean 'archived'?")
        page.url = url
    return file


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
