"""The engine for redirects, rewrites and headers. Every host's syntax is translated into this."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from heapq import merge
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, quote

from ccbot_py.exchange import FetchError, Request
from ccbot_py.transport.request import request_headers
from ccbot_py.urls import parts

UNREADABLE = "not a rule that we can read"

_REFERENCE = re.compile(r":([A-Za-z_]\w*)|\$(\d)")
_PLACEHOLDER = re.compile(r":(\w+)(?:\([^()]*\))?[*+?]?|\([^()]*\)|\*")
_is_literal = re.compile(r"[\w.~%-]+").fullmatch


class Condition(NamedTuple):
    fact: str  # a key of `_facts`
    regex: str
    holds: bool = True  # False for a rule that applies only where the fact does not match


class Pattern:
    """The requests that a rule is for. Named groups are its placeholders."""

    def __init__(self, regex: str, path: str = "", conditions: Sequence[Condition] = ()) -> None:
        self._regex, self._conditions, self.path = regex, conditions, path
        self.start: tuple[str, ...] = ()  # the segments of `path` before its first wildcard
        for segment in _segments(path):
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
        values |= found.groupdict("")
        facts = _facts(request) if self._conditions else {}
        for fact, regex, holds in self._conditions:
            found = re.fullmatch(regex, facts[fact]) if fact in facts else None
            if bool(found) != holds:
                return None
            if found:
                values |= found.groupdict("")
        return values


class Redirect(NamedTuple):
    """With a status outside 3xx it is a rewrite: the target is served in place of the path."""

    pattern: Pattern
    target: str  # may refer to the pattern's groups as `:name` or `$1`
    status: int
    beats_files: bool
    is_proxy: bool = False  # another server or a function answers
    keeps_query: bool = True


class HeaderRule(NamedTuple):
    pattern: Pattern
    added: list[tuple[str, str]]
    removed: list[str]  # before any are added; otherwise, values of one name are joined


class Rules:
    def __init__(self) -> None:
        self.headers: list[HeaderRule] = []
        self.unchecked: list[str] = []  # rules that we do not apply, and where they stand
        self._count = 0
        self._rewrites: list[Redirect] = []
        # By `Pattern.start`, so that a long file does not slow every request.
        self._redirects: dict[tuple[str, ...], list[tuple[int, Redirect]]] = {}

    def add(self, redirect: Redirect) -> None:
        self._count += 1
        if redirect.status == 200 and not redirect.is_proxy:
            self._rewrites.append(redirect)
        self._redirects.setdefault(redirect.pattern.start, []).append((self._count, redirect))

    def redirect(self, path: str, request: Request, has_file: bool) -> tuple[int, str] | None:
        """The status and target that the first matching rule gives, unless a file hides it."""
        for redirect in self._candidates(path):
            values = redirect.pattern.match(path, request)
            if values is None:
                continue
            if has_file and not redirect.beats_files:
                return None
            if redirect.is_proxy:
                raise FetchError("not-emulated", "a rule passes this URL to another server")
            target = quote(_fill(redirect.target, values), safe="%/:?#[]@!$&'()*+,;=")
            target, mark, fragment = target.partition("#")
            query = request.url.partition("?")[2]
            if query and redirect.keeps_query and "?" not in target:
                target += f"?{query}"
            return redirect.status, target + mark + fragment
        return None

    def aliases(self, path: str) -> Iterator[str]:
        """Paths that may be rewritten to this one: each rule, read backwards. Check them."""
        for rewrite in self._rewrites:
            names, regex = _target_pattern(rewrite.target.partition("?")[0])
            if found := regex.fullmatch(path):
                values = dict(zip(names, found.groups(), strict=True))
                with suppress(KeyError):  # the rule serves this for any path, as a fallback does
                    yield _unfilled(rewrite.pattern.path, values)

    def headers_for(self, path: str, request: Request) -> dict[str, str]:
        headers: dict[str, str] = {}
        for rule in self.headers:
            values = rule.pattern.match(path, request)
            if values is None:
                continue
            for name in rule.removed:
                headers.pop(_as_sent(name.title()), None)
            for name, value in rule.added:
                name, value = _as_sent(name.title()), _as_sent(_fill(value, values))
                headers[name] = f"{headers[name]}, {value}" if name in headers else value
        return headers

    def _candidates(self, path: str) -> Iterable[Redirect]:
        """The rules whose pattern starts as the path does, in the order in which they came."""
        if not self._redirects:
            return ()
        segments = _segments(path)
        starts = (tuple(segments[:length]) for length in range(len(segments) + 1))
        lists = [self._redirects[start] for start in starts if start in self._redirects]
        return (redirect for _, redirect in merge(*lists))


@lru_cache(4096)
def _target_pattern(target: str) -> tuple[list[str], re.Pattern[str]]:
    """The placeholders in a rule's target, and a pattern for the paths that it can become."""
    pieces = re.split(r"[:$](\w+)[*+?]?", target)
    return pieces[1::2], re.compile("(.*)".join(map(re.escape, pieces[::2])))


def _unfilled(source: str, values: dict[str, str]) -> str:
    """The path that a rule's source stands for, given its placeholders."""
    numbers = map(str, count(1))

    def value(found: re.Match[str]) -> str:
        number = next(numbers)
        return values[number] if number in values else values[found[1] or "splat"]

    return _PLACEHOLDER.sub(value, source)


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


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def _fill(template: str, values: dict[str, str]) -> str:
    return _REFERENCE.sub(lambda found: values.get(found[1] or found[2], found[0]), template)


def _as_sent(text: str) -> str:
    """Hosts send UTF-8 on one line, and heads are kept as Latin-1."""
    return " ".join(text.split()).encode(errors="replace").decode("latin-1")
