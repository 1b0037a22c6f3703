"""The patterns of --expect, --forbid and --ignore."""

import fnmatch
import re
from urllib.parse import unquote

from ccbot_py.errors import UsageError
from ccbot_py.urls import parts


class Glob:
    """Matches a URL's whole path; `*` crosses slashes and nothing else is special.

    A pattern that holds a `?` also matches the query, and one that is a URL also the origin.
    """

    def __init__(self, pattern: str, flags: re.RegexFlag = re.NOFLAG) -> None:
        self.pattern = pattern = pattern.strip()
        if not pattern:
            raise UsageError("a pattern is empty; write a path such as /blog/*")
        self._whole_url = pattern.startswith(("http://", "https://"))
        self._query = "?" in pattern
        if self._whole_url:
            scheme, _, host, *path = pattern.split("/")
            if not host:
                raise UsageError(f"the pattern {pattern} names no host; add one, or give a path")
            self._written = pattern = f"{scheme}//{host.lower()}/{'/'.join(path)}"
        elif not pattern.startswith(("/", "*")):
            pattern = "/" + pattern
        literal = re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern))
        self._match = re.compile(fnmatch.translate(literal), flags).match

    @property
    def is_exact(self) -> bool:
        return "*" not in self.pattern

    def on(self, origin: str) -> str:
        """The pattern as a whole URL. `origin` is used if it names none."""
        if self._whole_url:
            return self._written
        return f"{origin}/{self.pattern.removeprefix('/')}"

    def near_misses(self, host: str) -> list["Glob"]:
        """What someone may have meant who wrote as in robots.txt, or in another case."""
        meant = [self.pattern]
        for piece in re.split(r"[\s,'\"]+", self.pattern):
            path = piece.removeprefix("www.").removeprefix(host.removeprefix("www."))
            if path.endswith(("$", "*")):
                meant.append(path.removesuffix("$"))
            elif path.strip("/"):
                meant += [path, path.removesuffix("/") + "/*"]
        return [Glob(each, re.IGNORECASE) for each in dict.fromkeys(meant) if each]

    def matches(self, url: str) -> bool:
        page, _, query = (url if self._whole_url else parts.path_and_query(url)).partition("?")
        return self._match(unquote(f"{page}?{query}" if self._query else page)) is not None
