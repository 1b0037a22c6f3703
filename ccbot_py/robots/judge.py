"""A saved robots.txt file against URLs that a person typed."""

import re
from pathlib import Path

import can_ada
from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.robots.rules import (
    MAX_BYTES,
    SIMPLIFIED,
    TOO_LONG,
    Robots,
    RobotsWarning,
    parse_robots,
    product_token,
)
from ccbot_py.urls.normalize import parse_target
from ccbot_py.urls.parts import origin

_UNNAMED_SITE = "https://example.org"  # where bare paths live if no URL names a site
_PATH_START = re.compile(r"(?<=[^:/])/(?!/)")  # a path may be too long to crawl, yet be judged


class Verdict(Struct):
    url: str
    allowed: bool
    line: int | None
    rule: str | None
    simplified: bool  # the rules that forbid it are, so the file itself may allow it


class Ruling(Struct):
    crawl_delay: float | None
    sitemaps: list[str]
    urls: list[Verdict]
    warnings: list[RobotsWarning]

    def lines(self) -> list[str]:
        rows = [
            f"{'allowed' if each.allowed else 'disallowed':10}  {each.url}  "
            + (f"(line {each.line}: {each.rule})" if each.line else "(no rule applies)")
            + (SIMPLIFIED if each.simplified else "")
            for each in self.urls
        ]
        if self.crawl_delay:
            rows.append(f"Crawl-delay: {self.crawl_delay:g} s")
        rows += [f"Sitemap: {url}" for url in self.sitemaps]
        for warning in self.warnings:
            rows.append(
                f"Warning{f', line {warning.line}' if warning.line else ''}: {warning.message}"
            )
        return rows


def judge(file: Path, urls: list[str], agent: str) -> Ruling:
    if not product_token(agent):
        raise UsageError(f"--agent '{agent}' does not start with a name, such as CCBot")
    sites = [
        origin(parse_target(_PATH_START.split(url.strip(), maxsplit=1)[0]))
        for url in urls
        if not _is_path(url)
    ]
    site = sites[0] if sites else _UNNAMED_SITE
    body = _read(file)
    robots = parse_robots(body[:MAX_BYTES], f"{site}/robots.txt", agent)
    verdicts = [_verdict(robots, url) for url in urls]
    warnings = [*robots.warnings, TOO_LONG] if len(body) > MAX_BYTES else robots.warnings
    return Ruling(robots.crawl_delay, robots.sitemaps, verdicts, warnings)


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError as error:
        is_url = str(file).startswith(("http:", "https:"))
        hint = "; give a saved file, or run `ccbot check` on the site" if is_url else ""
        raise UsageError(f"cannot read {file}: {error.strerror}{hint}") from None


def _is_path(text: str) -> bool:
    return text[:1] in ("/", "")


def _verdict(robots: Robots, typed: str) -> Verdict:
    # Not normalised: whoever tries `/?sid=1` wants to know about exactly that.
    typed = typed.encode(errors="replace").decode().strip()
    prefix = _UNNAMED_SITE if _is_path(typed) else "https://"
    named = typed.lower().startswith(("http:/", "https:/"))
    url = can_ada.parse(typed if named else prefix + typed).href.partition("#")[0]
    line = robots.deciding_line(url)
    number, rule = (line.number, line.text) if line else (None, None)
    return Verdict(typed, robots.allows(url), number, rule, robots.may_forbid_wrongly(url))
