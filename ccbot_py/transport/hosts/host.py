"""What sets one static host apart from another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ccbot_py.transport.hosts.rules import Rules, Skipped


class Lookup(NamedTuple):
    """One try at finding a path's file. `Lookup("/", ".html", "")` sends /a/ to /a for a.html."""

    ending: str  # taken off the path, which must have it
    file: str  # put in its place to name the file
    redirect: str | None = None  # put in its place to redirect; None serves the file


EXACT = Lookup("", "")
INDEX = Lookup("/", "/index.html")
HTML_SUFFIX = Lookup("", ".html")
ADD_SLASH = Lookup("", "/index.html", redirect="/")
DROP_SLASH = Lookup("/", ".html", redirect="")
# What most hosts agree on, and so what a folder gets when its host is not known.
USUAL_LOOKUPS = (
    EXACT,
    INDEX,
    Lookup("/", "/index.htm"),
    HTML_SUFFIX,
    ADD_SLASH,
    Lookup("", "/index.htm", redirect="/"),
)

# Paths in the folder, as regexes, that a host does not serve. A folder's path ends in a slash.
DOT_NAMES = r".*/\.(?!well-known/$)[^/]*/?"
GIT = r".*/\.git/?"
GIT_OBJECTS = r".*/\.git/objects/"  # some hosts serve them, but they are many and all compressed


def hiding(*regexes: str) -> Callable[[str], object]:
    return re.compile("|".join(regexes)).fullmatch


@dataclass
class StaticHost:
    name: str = ""
    lookups: Sequence[Lookup] = USUAL_LOOKUPS  # the first that finds a file wins
    lookup_status: int = 301  # of a lookup's redirect
    checks_redirects: bool = False  # whether a lookup redirects only to where its file is served
    escapes_paths: bool = False  # whether it redirects `/a:b` to `/a%3Ab`
    charset: str = ""  # added to the type of text files, where it overrides <meta charset>
    hides: Callable[[str], object] = field(default=hiding(DOT_NAMES))
    ignores_case: bool = False
    rewrites_to_html: bool = True  # whether a rewrite's target may end in .html
    redirects_rewrites: bool = False  # whether a lookup may redirect a rewrite's target too
    error_page: Literal["top", "nearest", "none"] = "top"  # which 404.html counts
    fallback: str = ""  # served with 200 for a missing file, if there is no error page
    rules: Rules = field(default_factory=Rules)
    # What is skipped and takes a walk through the whole folder to find.
    survey: Callable[[], list[Skipped]] = list
    files: list[str] = field(default_factory=list)  # the host's own files that were read
