"""What sets one static host apart from another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ccbot_py.transport.hosts.rules import Rules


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


@dataclass
class StaticHost:
    name: str = ""
    lookups: Sequence[Lookup] = USUAL_LOOKUPS  # the first that finds a file wins
    lookup_status: int = 301  # of a lookup's redirect
    charset: str = ""  # added to the type of text files, where it overrides <meta charset>
    hidden: Sequence[str] = ()  # names in the top folder that are not served
    ignores_case: bool = False
    redirects_rewrites: bool = False  # whether a lookup may redirect a rewrite's target too
    nearest_404: bool = False  # whether a folder's own 404.html counts
    fallback: str = ""  # served with 200 for a missing file, if there is no 404.html
    rules: Rules = field(default_factory=Rules)
    files: list[str] = field(default_factory=list)  # the host's own files that were read
