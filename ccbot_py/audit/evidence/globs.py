"""The patterns of --expect, --forbid and --ignore."""

import fnmatch
import re
from urllib.parse import unquote, urlsplit

from ccbot_py.errors import UsageError


class Glob:
    """Matches a URL's whole path; `*` crosses slashes and nothing else is special.

    A pattern that holds a `?` also matches the query, and one that is a URL also the origin.
    """

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern = pattern.strip()
        if not pattern:
            raise UsageError("a pattern is empty; write a path such as /blog/*")
        self._whole_url = pattern.startswith(("http://", "https://"))
        self._query = "?" in pattern
        if self._whole_url and pattern.count("/") == 2:
            pattern += "/"
        elif not self._whole_url and not pattern.startswith(("/", "*")):
            pattern = "/" + pattern
        literal = re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern))
        self._match = re.compile(fnmatch.translate(literal)).match

    @property
    def is_exact(self) -> bool:
        return "*" not in self.pattern

    def on(self, origin: str) -> str:
        """The pattern as a whole URL. `origin` is used if it names none."""
        if self._whole_url:
            return self.pattern if self.pattern.count("/") > 2 else self.pattern + "/"
        return f"{origin}/{self.pattern.removeprefix('/')}"

    def matches(self, url: str) -> bool:
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}" if self._whole_url else ""
        query = f"?{parts.query}" if self._query else ""
        return self._match(unquote(origin + parts.path + query)) is not None
