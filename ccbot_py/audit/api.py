"""`ccbot_py.check()`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ccbot_py.audit.check.run import Outputs, run_check
from ccbot_py.audit.check.start import Start, find_start
from ccbot_py.audit.check.targets import Headers, recorded_name, secret_headers
from ccbot_py.audit.evidence.ledger import Page
from ccbot_py.audit.findings.findings import Finding
from ccbot_py.audit.findings.verdict import CheckResult
from ccbot_py.pipeline.plan import make_plan

__all__ = ["CheckResult", "Finding", "Page", "check"]


def check(
    *targets: object,
    dir: Path | str = "ccbot-data",
    as_: str | None = None,
    map: Mapping[str, object] | None = None,
    seeds: Path | str | None = None,
    robots: Path | str | None = None,
    headers: Headers = (),
    baseline: Path | str | None = None,
    save_baseline: Path | str | None = None,
    resume: bool = False,
    recheck: bool = False,
    render: bool = False,
    training: bool = False,
    junit: Path | str | None = None,
    csv: Path | str | None = None,
    markdown: Path | str | None = None,
    on_finding: Callable[[Finding], None] | None = None,
    settings: Path | str | None = None,
    **values: Any,
) -> CheckResult:
    """Like `ccbot check`, whose options these are. Any setting, such as `expect`, is a keyword.

    A target is a URL or host name, or with `as_` a folder, a WARC file, `"module:app"` or an app.
    A site that fails is a result, not an exception; bad input raises UsageError.
    """
    start = prepare(
        targets,
        headers,
        resume,
        recheck,
        as_,
        dir=dir,
        map=map,
        seeds=seeds,
        robots=robots,
        settings=settings,
        values=values,
    )
    wanted = outputs(baseline, save_baseline, on_finding, junit=junit, csv=csv, markdown=markdown)
    result = run_check(start, wanted, render, training)
    if result.interrupted:
        raise KeyboardInterrupt
    return result


def prepare(
    targets: Sequence[object],
    headers: Headers,
    resume: bool,
    recheck: bool,
    as_: str | None,
    **options: Any,
) -> Start:
    """`options` are those of `make_plan`."""
    start = find_start(
        make_plan(targets, as_=as_ or recorded_name(targets), **options), resume, recheck
    )
    typed = () if as_ else targets  # a mapped server's password goes with its mount
    start.plan.transport["secret_headers"] = secret_headers(start.seeds, typed, headers)
    return start


def outputs(
    baseline: Path | str | None,
    save_baseline: Path | str | None,
    on_finding: Callable[[Finding], None] | None,
    **reports: Path | str | None,
) -> Outputs:
    return Outputs(
        Path(baseline) if baseline else None,
        Path(save_baseline) if save_baseline else None,
        {kind: Path(path) for kind, path in reports.items() if path},
        on_finding,
    )
