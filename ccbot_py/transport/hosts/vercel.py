"""Vercel: `vercel.json`, whose sources are written in the syntax of path-to-regexp 6."""

import json
import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from ccbot_py.transport.hosts import config
from ccbot_py.transport.hosts.host import EXACT, HTML_SUFFIX, INDEX, Lookup, StaticHost
from ccbot_py.transport.hosts.rules import (
    UNREADABLE,
    Condition,
    HeaderRule,
    Pattern,
    Redirect,
    Rules,
)
from ccbot_py.urls.normalize import normalize_escapes

_TOKEN = re.compile(
    r"(?P<prefix>[./]?)(?::(?P<name>\w+)|(?=\())"  # a parameter, whose own regex may follow
    r"|(?P<brace>\{|\}[?*+]?)"
    r"|\\?(?P<text>%\w\w|(?<=\\).|[^?*+])"
)
_OPTIONAL_SLASH = Lookup("", "/index.html")


class _Has(msgspec.Struct):
    type: Literal["host", "header", "cookie", "query"]
    key: str = ""
    value: str | None = None


class _Header(msgspec.Struct):
    key: str
    value: str


class _Rule(msgspec.Struct, rename="camel"):
    source: str
    destination: str = ""
    permanent: bool | None = None
    status_code: int | None = None
    headers: list[_Header] = []
    has: list[_Has] = []
    missing: list[_Has] = []


class _Route(msgspec.Struct, forbid_unknown_fields=True):
    """The older form of a rule, whose source is a regex."""

    src: str
    dest: str = ""
    status: int = 200
    headers: dict[str, str] = {}
    goes_on: bool = msgspec.field(name="continue", default=False)


class _Config(msgspec.Struct, rename="camel"):
    output_directory: str | None = None
    clean_urls: bool = False
    trailing_slash: bool | None = None
    routes: list[Any] = []
    redirects: list[Any] = []
    headers: list[Any] = []
    rewrites: list[Any] = []


def read(root: Path) -> StaticHost:
    path = find_json(root)
    settings = _load(path) if path else _Config()
    lookups = [EXACT, INDEX, _OPTIONAL_SLASH]
    if settings.clean_urls or (root / "_next").is_dir():  # Next.js's pages need no setting
        lookups += [HTML_SUFFIX, Lookup("/", ".html")]
    host = StaticHost("Vercel", lookups, charset="utf-8", hidden=["vercel.json"])
    rules = host.rules
    for regex, target in _tidying_redirects(settings):
        rules.add(Redirect(Pattern(regex), target, 308, beats_files=True))
    _add_routes(rules, settings.routes)
    for section in ("redirects", "headers", "rewrites"):
        for number, entry in enumerate(getattr(settings, section), 1):
            where = f"vercel.json, {section} {number}"
            try:
                _add_rule(rules, where, section, msgspec.convert(entry, _Rule))
            except (ValueError, re.error):
                rules.unchecked.append(f"{where}: {UNREADABLE}")
    if path:
        host.files.append(path.name)
        for name in config.present(path.parent, "middleware.js", "middleware.ts"):
            rules.unchecked.append(f"{name} is code that we do not run")
    return host


def find_json(root: Path) -> Path | None:
    return config.find_config(root, "vercel.json", lambda path: _load(path).output_directory)


def _load(path: Path) -> _Config:
    return config.parse_file(path, lambda text: msgspec.convert(json.loads(text), _Config))


def _tidying_redirects(settings: _Config) -> list[tuple[str, str]]:
    """What `cleanUrls` and `trailingSlash` stand for. They apply whether or not a file exists."""
    redirects = []
    if settings.clean_urls:
        end = "/" if settings.trailing_slash else ""
        redirects.append((r"/index(?:\.html)?/?", "/"))
        redirects.append((r"(/.+)/index(?:\.html)?/?", "$1" + end))
        redirects.append((r"(/.*)\.html/?", "$1" + end))
    if settings.trailing_slash:
        not_well_known = r"(?!/\.well-known(?:/|$))"
        redirects.append((not_well_known + r"(.*/[^/.]+)", "$1/"))
        redirects.append((not_well_known + r"(.*/[^/]+\.\w+)/", "$1"))
    elif settings.trailing_slash is False:
        redirects.append((r"(/.+)/", "$1"))
    return redirects


def _add_rule(rules: Rules, where: str, section: str, rule: _Rule) -> None:
    conditions = [_condition(each, holds=True) for each in rule.has]
    conditions += [_condition(each, holds=False) for each in rule.missing]
    if any(each.fact.startswith("header x-vercel-") for each in conditions):
        rules.unchecked.append(f"{where}: {rule.source} depends on where the visitor is")
        return
    regex = _checked(_source_regex(rule.source))
    path = normalize_escapes(rule.source.replace("{", "("))  # escaped, "{" would pass for text
    pattern = Pattern(regex, path, conditions)
    if section == "headers":
        _set_headers(rules, pattern, {each.key: each.value for each in rule.headers})
        return
    if not rule.destination:
        raise ValueError("no destination")
    target = re.sub(r"(:[A-Za-z_]\w*)(?:[*+]|\?(?=/|$))", r"\1", rule.destination)
    if section == "rewrites":
        _add_rewrite(rules, where, Redirect(pattern, target, rule.status_code or 200, False))
    else:
        status = rule.status_code or (307 if rule.permanent is False else 308)
        rules.add(Redirect(pattern, target, status, beats_files=True))


def _add_routes(rules: Rules, routes: list[Any]) -> None:
    beats_files = True
    for number, entry in enumerate(routes, 1):
        where = f"vercel.json, routes {number}"
        if entry == {"handle": "filesystem"}:
            beats_files = False
            continue
        try:
            route = msgspec.convert(entry, _Route)
            pattern = Pattern(_checked(route.src))
        except (ValueError, re.error):
            rules.unchecked.append(f"{where}: {UNREADABLE}")
            if isinstance(entry, dict) and "handle" in entry:
                return  # the rest are for a phase that we do not have, such as errors
            continue
        headers = {name.title(): value for name, value in route.headers.items()}
        target = re.sub(r"\$(?=[A-Za-z_])", ":", headers.pop("Location", route.dest))
        _set_headers(rules, pattern, headers)
        if 300 <= route.status < 400:
            rules.add(Redirect(pattern, target, route.status, beats_files))
        elif not route.goes_on and (target or route.status != 200):
            _add_rewrite(rules, where, Redirect(pattern, target, route.status, beats_files))


def _add_rewrite(rules: Rules, where: str, rewrite: Redirect) -> None:
    if re.match(r"https?://|/?api(?:[/?]|$)", rewrite.target):  # functions live under /api
        rules.unchecked.append(f"{where}: it is passed to another server or a function")
        rules.add(rewrite._replace(is_proxy=True))
    else:
        rules.add(rewrite._replace(target="/" + rewrite.target.removeprefix("/")))


def _set_headers(rules: Rules, pattern: Pattern, headers: dict[str, str]) -> None:
    """A later value replaces an earlier one."""
    rules.headers.append(HeaderRule(pattern, list(headers.items()), removed=list(headers)))


def _condition(has: _Has, holds: bool) -> Condition:
    key = has.key.lower() if has.type == "header" else has.key
    fact = "host" if has.type == "host" else f"{has.type} {key}"
    if has.value is None:  # any value will do, and the key is its placeholder
        return Condition(fact, f"(?P<{key}>.*)" if key.isidentifier() else ".*", holds)
    return Condition(fact, _checked(has.value), holds)


def _checked(javascript_regex: str) -> str:
    """The regex as Python writes it. Raises re.error now, and not in the middle of a crawl."""
    return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", javascript_regex)).pattern


def _source_regex(source: str) -> str:
    """`/a/:name`, `:name(regex)` or `(regex)`, each with an optional `?`, `*` or `+`."""
    regex, position = "", 0
    while position < len(source):
        token = _TOKEN.match(source, position)
        if not token:
            raise ValueError("a modifier follows no parameter")
        position = token.end()
        if token["text"]:
            regex += re.escape(normalize_escapes(token["text"]))
        elif token["brace"]:
            regex += token["brace"].replace("{", "(?:").replace("}", ")")
        else:
            own = _parenthesised(source, position)
            position += len(own)
            modifier = source[position] if source.startswith(("?", "*", "+"), position) else ""
            position += len(modifier)
            regex += _parameter(re.escape(token["prefix"]), token["name"], own[1:-1], modifier)
    return regex


def _parenthesised(source: str, start: int) -> str:
    """The text from a "(" at `start` to its own ")"; nothing if there is none at `start`."""
    if not source.startswith("(", start):
        return ""
    depth = 0
    for found in re.compile(r"\\.|[()]").finditer(source, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if not depth:
            return source[start : found.end()]
    raise ValueError("a parenthesis is not closed")


def _parameter(prefix: str, name: str | None, own_regex: str, modifier: str) -> str:
    value = f"(?:{own_regex or '[^/]+?'})"
    if modifier in ("*", "+") and prefix:
        # Repeating a regex that can itself match the prefix would backtrack without end.
        value = ".*" if own_regex == ".*" else f"{value}(?:{prefix}{value})*"
    group = f"(?P<{name}>{value})" if name else f"({value})"
    return f"(?:{prefix}{group})?" if modifier in ("?", "*") else prefix + group
