"""Crawl a site as Common Crawl's CCBot would, and write what Common Crawl writes."""

from ccbot_py.errors import CcbotError, RunError, UsageError
from ccbot_py.version import __version__

__all__ = ["CcbotError", "RunError", "UsageError", "__version__"]
