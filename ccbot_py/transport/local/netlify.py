"""Netlify's redirect and header rules, from `_redirects`, `_headers` and `netlify.toml`."""

import fnmatch
import re
import tomllib
from collections.abc import Callable, Iterator
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

import msgspec

from ccbot_py.errors import UsageError
from ccbot_py.exchange import FetchError
from ccbot_py.files import open_text
from ccbot_py.urls.normalize import normalize_escapes

RULE_FILES = ("_redirects", "_headers", "netlify.toml")

_PLACEHOLDER = re.compile(r":([A-Za-z_]\w*)")
_split_url = re.compile(r"(https?://[^/]+)?(.*)", re.DOTALL).fullmatch
_is_status = re.compile(r"([2-5]\d\d)(!?)").fullmatch
_NOT_A_RULE = "not a rule that we can read"


class _TomlRedirect(msgspec.Struct):
    source: str = msgspec.field(name="from")
    to: str
    status: int = 301
    force: bool = False
    query: dict[str, str] = {}
    conditions: dict[str, Any] = {}


class _TomlHeaders(msgspec.Struct):
    pattern: str = msgspec.field(name="for")
    values: dict[str, str | int | list[str]]


class _Redirect(NamedTuple):
    order: int
    origin: str | None
    segments: list[str]
    rule: _TomlRedirect


class NetlifyRules:
    def __init__(self, root: Path) -> None:
        self.unchecked: list[str] = []
        self._count = 0
        # By the path up to its first wildcard, so that a long file does not slow every request.
        self._redirects: dict[tuple[str, ...], list[_Redirect]] = {}
        self._headers: list[tuple[Callable[[str], object], list[tuple[str, str]]]] = []
        for where, line in _lines(root / "_redirects"):
            self._add_redirect(where, _parse_redirect(line))
        for where, line in _lines(root / "_headers"):
            name, colon, value = line.partition(":")
            if line.startswith(("/", "http://", "https://")):
                self._headers.append((_glob(line), []))
            elif colon and self._headers:
                self._add_header(where, name.strip(), value)
            else:
                self.unchecked.append(f"{where}: {_NOT_A_RULE}")
        self._read_toml(_find_toml(root))

    def redirect(
        self, origin: str, path: str, query: str, shadowed: bool
    ) -> tuple[int, str] | None:
        """The first matching rule's status and target. A file hides all rules but forced ones."""
        segments, parameters = _segments(path), dict(parse_qsl(query, keep_blank_values=True))
        starts = (tuple(segments[:length]) for length in range(len(segments) + 1))
        for redirect in merge(*(self._redirects.get(start, ()) for start in starts)):
            values = _match(redirect, segments, parameters)
            if values is None or redirect.origin not in (None, origin):
                continue
            rule = redirect.rule
            if shadowed and not rule.force:
                return None
            if values.get("splat") and path.endswith("/"):
                values["splat"] += "/"
            target = _fill(rule.to, values)
            if _is_proxy(rule):
                raise FetchError("not-emulated", f"Netlify passes {rule.source} to another server")
            if query and not rule.query and "?" not in target:
                target += f"?{query}"
            return rule.status, target
        return None

    def headers(self, path: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for matches, headers in self._headers:
            if matches(path) or matches(path.rstrip("/")):
                for name, value in headers:
                    found[name] = f"{found[name]}, {value}" if name in found else value
        return found

    def _add_redirect(self, where: str, rule: _TomlRedirect | None) -> None:
        if not rule or not 200 <= rule.status < 600:
            self.unchecked.append(f"{where}: {_NOT_A_RULE}")
            return
        if rule.conditions:
            self.unchecked.append(f"{where}: {rule.source} depends on {', '.join(rule.conditions)}")
            return
        if not rule.to.startswith(("/", "http://", "https://")):
            rule.to = f"/{rule.to}"
        if _is_proxy(rule):
            self.unchecked.append(f"{where}: {rule.source} is passed to another server")
        origin, path = _split(rule.source)
        segments = _segments(path)
        wild = (n for n, part in enumerate(segments) if part[0] == ":" or part[-1] == "*")
        start = tuple(segments[: next(wild, None)])
        self._count += 1
        self._redirects.setdefault(start, []).append(_Redirect(self._count, origin, segments, rule))

    def _add_header(self, where: str, name: str, value: str) -> None:
        if name.lower() == "basic-auth":  # Netlify keeps it to itself, and so do we
            self.unchecked.append(f"{where}: password protection")
        else:
            as_sent = f"{name.title()}:{' '.join(value.split())}".encode().decode("latin-1")
            name, _, value = as_sent.partition(":")
            self._headers[-1][1].append((name, value))

    def _read_toml(self, config: dict[str, Any]) -> None:
        try:
            redirects = msgspec.convert(config.get("redirects", []), list[Any])
            headers = msgspec.convert(config.get("headers", []), list[_TomlHeaders])
        except msgspec.ValidationError as error:
            raise UsageError(f"netlify.toml: in [[redirects]] or [[headers]]: {error}") from None
        for number, table in enumerate(redirects, 1):
            try:
                rule = msgspec.convert(table, _TomlRedirect, strict=False)
            except msgspec.ValidationError:
                rule = None
            self._add_redirect(f"netlify.toml, redirect {number}", rule)
        for block in headers:
            self._headers.append((_glob(block.pattern), []))
            for name, value in block.values.items():
                text = ", ".join(value) if isinstance(value, list) else str(value)
                self._add_header(f"netlify.toml, headers for {block.pattern}", name, text)
        for section in ("edge_functions", "functions", "plugins"):
            if section in config:
                self.unchecked.append(f"netlify.toml: [{section}] is code that we do not run")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    if path.is_file():
        with open_text(path) as file:
            for number, line in enumerate(map(str.strip, file), 1):
                if line and not line.startswith("#"):
                    yield f"{path.name}, line {number}", line


def _find_toml(root: Path) -> dict[str, Any]:
    """The netlify.toml in the folder, or that of the project which publishes the folder."""
    for folder in (root, *root.parents[:3]):
        path = folder / "netlify.toml"
        if not path.is_file():
            continue
        with open_text(path) as file:
            try:
                config = tomllib.loads(file.read())
            except tomllib.TOMLDecodeError as error:
                raise UsageError(f"{path}: {error}") from None
        match config.get("build"):
            case {"publish": str(publish), **build} if folder != root:
                base = folder / str(build.get("base", "")).lstrip("/")
                if (base / publish.lstrip("/")).resolve() == root.resolve():
                    return config
            case _ if folder in (root, root.parent):
                return config
    return {}


def _parse_redirect(line: str) -> _TomlRedirect | None:
    """`/from [name=:value ...] /to [status[!]] [Condition=value ...] [# comment]`"""
    source, *words = re.split(r"\s#", line)[0].split()
    query = {}
    while words and "=" in words[0] and not words[0].startswith(("/", "http://", "https://")):
        name, _, value = words.pop(0).partition("=")
        query[name] = value
    if not words or _is_status(words[0]) or not source.startswith(("/", "http")):
        return None
    rule = _TomlRedirect(source, words.pop(0), query=query)
    if words and (status := _is_status(words[0])):
        rule.status, rule.force = int(status[1]), bool(status[2])
        del words[0]
    if not all("=" in word for word in words):
        return None
    rule.conditions = {word.partition("=")[0]: True for word in words}
    rule.conditions.pop("Signed", None)
    return rule


def _is_proxy(rule: _TomlRedirect) -> bool:
    elsewhere = not rule.to.startswith("/") or rule.to.startswith("/.netlify/")
    return elsewhere and not 300 <= rule.status < 400


def _split(pattern: str) -> tuple[str | None, str]:
    found = _split_url(pattern)
    assert found
    return found[1], normalize_escapes(found[2])


def _segments(path: str) -> list[str]:
    return [part for part in path.split("/") if part]  # so a final slash never matters


def _match(
    redirect: _Redirect, segments: list[str], parameters: dict[str, str]
) -> dict[str, str] | None:
    """The values of the rule's placeholders, if it matches."""
    values, patterns = {}, redirect.segments
    if patterns and patterns[-1].endswith("*"):
        *patterns, last = patterns
        rest, segments = "/".join(segments[len(patterns) :]), segments[: len(patterns)]
        if not rest.startswith(last[:-1]):
            return None
        values["splat"] = rest.removeprefix(last[:-1])
    query = redirect.rule.query
    if len(patterns) != len(segments) or (query and query.keys() != parameters.keys()):
        return None
    pairs = list(zip(patterns, segments, strict=True))
    pairs += [(normalize_escapes(query[name]), quote(parameters[name])) for name in query]
    for pattern, value in pairs:
        if pattern.startswith(":"):
            values[pattern[1:]] = value
        elif pattern != value:
            return None
    return values


def _fill(target: str, values: dict[str, str]) -> str:
    filled = _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), target)
    return quote(filled, safe="%/:?#[]@!$&'()*+,;=")


def _glob(pattern: str) -> Callable[[str], object]:
    """In a header rule `*` may stand anywhere, and a placeholder is one path segment."""
    path = _split(pattern)[1].rstrip("/") or "/"
    marked = re.sub(r"(?<=/):\w+", "\0", path)
    return re.compile(fnmatch.translate(marked).replace("\0", "[^/]+")).match
