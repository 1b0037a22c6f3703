"""Crawl a site as Common Crawl's CCBot would, and write what Common Crawl writes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ccbot_py.errors import CcbotError, RunError, UsageError
from ccbot_py.version import __version__

if TYPE_CHECKING:
    from ccbot_py.audit.api import CheckResult, Finding, check
    from ccbot_py.pipeline.api import crawl
    from ccbot_py.pipeline.result import CrawlResult
    from ccbot_py.release.api import ArchivedPage, Release, open_release
    from ccbot_py.simulation.api import simulate

__all__ = [
    "ArchivedPage",
    "CcbotError",
    "CheckResult",
    "CrawlResult",
    "Finding",
    "Release",
    "RunError",
    "UsageError",
    "__version__",
    "check",
    "crawl",
    "open_release",
    "simulate",
]

# Imported on first use, so that workers and `ccbot --help` start quickly.
_HOMES = {
    "crawl": "pipeline.api",
    "CrawlResult": "pipeline.result",
    **dict.fromkeys(("check", "CheckResult", "Finding"), "audit.api"),
    **dict.fromkeys(("open_release", "Release", "ArchivedPage"), "release.api"),
    "simulate": "simulation.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ccbot_py' has no attribute {name!r}")
    return getattr(import_module(f"ccbot_py.{_HOMES[name]}"), name)
