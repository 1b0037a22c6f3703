"""Netlify: `_redirects`, `_headers` and `netlify.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from ccbot_py.errors import UsageError
from ccbot_py.transport.hosts import config
from ccbot_py.transport.hosts.host import DROP_SLASH, USUAL_LOOKUPS, StaticHost
from ccbot_py.transport.hosts.rules import (
    UNREADABLE,
    Condition,
    HeaderRule,
    Pattern,
    Redirect,
    Rules,
)
from ccbot_py.urls.normalize import normalize_escapes

_PLACEHOLDER = r"(?<=/):[A-Za-z_]\w*"  # only at the start of a segment
_is_status = re.compile(r"([2-5]\d\d)(!?)").fullmatch


class _Rule(msgspec.Struct):
    source: str = msgspec.field(name="from")
    to: str
    status: int = 301
    force: bool = False
    query: dict[str, str] = {}
    conditions: dict[str, Any] = {}


class _Headers(msgspec.Struct):
    pattern: str = msgspec.field(name="for")
    values: dict[str, str | int | list[str]]


def read(root: Path) -> StaticHost:
    host = StaticHost(
        "Netlify",
        lookups=(DROP_SLASH, *USUAL_LOOKUPS),
        charset="UTF-8",
        hidden=("_redirects", "_headers", "netlify.toml"),
        ignores_case=True,
        files=config.present(root, "_redirects", "_headers"),
    )
    for where, line in config.rule_lines(root / "_redirects"):
        _add_redirect(host.rules, where, _parse_redirect(line))
    config.read_headers(root / "_headers", host.rules, _header_pattern)
    if path := find_toml(root):
        host.files.append(path.name)
        _read_toml(host.rules, config.parse_file(path, tomllib.loads))
    return host


def find_toml(root: Path) -> Path | None:
    return config.find_config(root, "netlify.toml", _published)


def _published(path: Path) -> str | None:
    match config.parse_file(path, tomllib.loads).get("build"):
        case {"publish": str(publish), **build}:
            return f"{build.get('base', '')}/{publish}"
    return None


def _read_toml(rules: Rules, toml: dict[str, Any]) -> None:
    try:
        redirects = msgspec.convert(toml.get("redirects", []), list[Any])
        headers = msgspec.convert(toml.get("headers", []), list[_Headers])
    except msgspec.ValidationError as error:
        raise UsageError(f"netlify.toml: in [[redirects]] or [[headers]]: {error}") from None
    for number, table in enumerate(redirects, 1):
        try:
            rule = msgspec.convert(table, _Rule, strict=False)
        except msgspec.ValidationError:
            rule = None
        _add_redirect(rules, f"netlify.toml, redirect {number}", rule)
    for block in headers:
        rules.headers.append(HeaderRule(_header_pattern(block.pattern), [], []))
        for name, value in block.values.items():
            text = ", ".join(value) if isinstance(value, list) else str(value)
            config.add_header(rules, f"netlify.toml, headers for {block.pattern}", name, text)
    for section in ("edge_functions", "functions", "plugins"):
        if section in toml:
            rules.unchecked.append(f"netlify.toml: [{section}] is code that we do not run")


def _parse_redirect(line: str) -> _Rule | None:
    """`/from [name=:value ...] /to [status[!]] [Condition=value ...] [# comment]`"""
    source, *words = config.words_of(line)
    query = {}
    while words and "=" in words[0] and not words[0].startswith(("/", "http://", "https://")):
        name, _, value = words.pop(0).partition("=")
        query[name] = value
    if not words or _is_status(words[0]) or not source.startswith(("/", "http")):
        return None
    rule = _Rule(source, words.pop(0), query=query)
    if words and (status := _is_status(words[0])):
        rule.status, rule.force = int(status[1]), bool(status[2])
        del words[0]
    if not all("=" in word for word in words):
        return None
    rule.conditions = {word.partition("=")[0]: True for word in words}
    rule.conditions.pop("Signed", None)
    return rule


def _add_redirect(rules: Rules, where: str, rule: _Rule | None) -> None:
    if not rule or not 200 <= rule.status < 600:
        rules.unchecked.append(f"{where}: {UNREADABLE}")
        return
    if rule.conditions:
        rules.unchecked.append(f"{where}: {rule.source} depends on {', '.join(rule.conditions)}")
        return
    target = rule.to if rule.to.startswith(("/", "http://", "https://")) else f"/{rule.to}"
    elsewhere = not target.startswith("/") or target.startswith("/.netlify/")
    is_proxy = elsewhere and not 300 <= rule.status < 400
    if is_proxy:
        rules.unchecked.append(f"{where}: {rule.source} is passed to another server")
    pattern = _redirect_pattern(rule)
    rules.add(Redirect(pattern, target, rule.status, rule.force, is_proxy, not rule.query))


def _redirect_pattern(rule: _Rule) -> Pattern:
    """A final slash never matters, so `/a/*` matches `/a` too."""
    path, conditions = config.split_source(rule.source)
    regex = config.wildcard_regex(path.rstrip("/"), _PLACEHOLDER)
    if regex.endswith(f"/{config.SPLAT}"):
        regex = regex.removesuffix(f"/{config.SPLAT}") + f"(?:/{config.SPLAT})?"
    else:
        regex += "/?"
    if rule.query:  # the URL must have these parameters and no others
        conditions.append(Condition("parameters", re.escape("&".join(sorted(rule.query)))))
    for name, value in rule.query.items():
        is_placeholder = value.startswith(":") and value[1:].isidentifier()
        wanted = f"(?P<{value[1:]}>.*)" if is_placeholder else re.escape(normalize_escapes(value))
        conditions.append(Condition(f"query {name}", wanted))
    return Pattern(regex, path, conditions)


def _header_pattern(source: str) -> Pattern:
    path, conditions = config.split_source(source)
    return Pattern(config.wildcard_regex(path.rstrip("/"), _PLACEHOLDER) + "/?", path, conditions)
