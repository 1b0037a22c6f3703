"""The requests that a host's rule is for: a regex for the path, and conditions on the rest."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl, quote

from ccbot_py.exchange import Request
from ccbot_py.transport.request import request_headers
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize_escapes

_WILDCARD = re.compile(r"[^\w.~%/-]")  # or anything else that could be one
_is_literal = re.compile(r"[\w.~%-]+").fullmatch


def segments_of(path: str) -> list[str]:
    return [segment for segment in path.lower().split("/") if segment]


class Condition(NamedTuple):
    fact: str  # a key of `_facts`
    regex: str
    holds: bool = True  # False for a rule that applies only where the fact does not match


class Pattern:
    """The requests that a rule is for. Named groups are its placeholders."""

    def __init__(self, regex: str, path: str = "", conditions: Sequence[Condition] = ()) -> None:
        self._regex, self._conditions, self.path = regex, conditions, path
        self.start: tuple[str, ...] = ()  # the segments of `path` before its first wildcard
        for segment in segments_of(path):
            if not _is_literal(segment):
                break
            self.start += (segment,)

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        """Most lines of a long file are never tried, and compiling them all would take seconds."""
        return re.compile(self._regex)

    def match(self, path: str, request: Request) -> dict[str, str] | None:
        """The value of each group, by name and by number, if the request matches."""
        found = self._compiled.fullmatch(path)
        if not found:
            return None
        values = {str(number): text for number, text in enumerate(found.groups(""), 1)}
        values |= found.groupdict("") | {"0": path}
        named = _met(self._conditions, request)
        return None if named is None else values | named

    def query(self, values: dict[str, str]) -> str:
        """One that would give these values to the placeholders in the conditions, or ""."""
        pairs = []
        for fact, regex, _ in self._conditions:
            if fact.startswith("query "):
                names = [name for name in re.compile(regex).groupindex if name in values]
                pairs.append(
                    f"{fact.removeprefix('query ')}={values[names[0]] if names else regex}"
                )
        return "?" + "&".join(pairs) if pairs else ""

    def is_for_site(self, url: str) -> bool:
        """Whether any request of a crawler to this origin could meet the conditions."""
        return self._may_meet(url, unknown=("header user-agent", "query ", "parameters"))

    def may_match(self, path: str, url: str) -> bool:
        """Whether a crawler's request could match, whatever the crawler's name."""
        return bool(self._compiled.fullmatch(path)) and self._may_meet(url, ("header user-agent",))

    def _may_meet(self, url: str, unknown: tuple[str, ...]) -> bool:
        known = [each for each in self._conditions if not each.fact.startswith(unknown)]
        return _met(known, Request(url, "")) is not None


EVERY_PATH = Pattern(".*")


def literal_head(source: str) -> str:
    """What every path starts with that a source matches, in any host's syntax."""
    head = _WILDCARD.split(source)[0]
    if head != source:
        head = head.removesuffix(".")  # it may be a regex's, or go with an optional parameter
    return head.rstrip("/")  # `/a/*` may match `/a`


def paths_like(source: str) -> Pattern:
    """At least the paths that a source matches, for when we do not know its syntax."""
    source = normalize_escapes(source.replace("{", "("))  # escaped, "{" would pass for text
    head = literal_head(source)
    if source.rstrip("/") == head:
        return Pattern(re.escape(head) + "/?", source)
    rest = "(?:/.*)?" if source.startswith(f"{head}/") else ".*"
    return Pattern(re.escape(head) + rest, f"{head}*")


def at_or_below(path: str) -> Pattern:
    """The URLs of a file, or of all in a folder. `path` is as on disk, from its first slash."""
    path = url_path(path).rstrip("/")
    return Pattern(re.escape(path) + "(?:/.*)?", path)


def url_path(path: str) -> str:
    return quote(path, "/!$&'()*+,;=:@", errors="surrogateescape")


def _met(conditions: Sequence[Condition], request: Request) -> dict[str, str] | None:
    """The named groups of the conditions, if the request meets them all."""
    values: dict[str, str] = {}
    facts = _facts(request) if conditions else {}
    for fact, regex, holds in conditions:
        found = re.fullmatch(regex, facts[fact]) if fact in facts else None
        if bool(found) != holds:
            return None
        if found:
            values |= found.groupdict("")
    return values


def _facts(request: Request) -> dict[str, str]:
    """What a condition can ask about. A crawler has no cookies."""
    query = dict(parse_qsl(request.url.partition("?")[2], keep_blank_values=True))
    return {
        "origin": parts.origin(request.url),
        "host": parts.host(request.url),
        "parameters": "&".join(sorted(query)),
        **{f"query {name}": quote(value) for name, value in query.items()},
        **{f"header {name.lower()}": value for name, value in request_headers(request)},
    }
