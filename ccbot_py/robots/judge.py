"""A saved robots.txt file against URLs that a person typed."""

import re
from pathlib import Path

import can_ada
from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.robots.rules import Robots, RobotsWarning, parse_robots, product_token
from ccbot_py.urls.normalize import parse_target
from ccbot_py.urls.parts import origin

MAX_BYTES = 5 * 1024 * 1024  # what the fetcher keeps of any response
_UNNAMED_SITE = "https://example.org"  # where bare paths live if no URL names a site
_PATH_START = re.compile(r"(?<=[^:/])/(?!/)")  # a path may be too long to crawl, yet be judged


class Verdict(Struct):
    url: str
    allowed: bool
    line: int | None
    rule: str | None


class Ruling(Struct):
    crawl_delay: float | None
    sitemaps: list[str]
    urls: list[Verdict]
    warnings: list[RobotsWarning]

    def lines(self) -> list[str]:
        rows = [
            f"{'allowed' if each.allowed else 'disallowed':10}  {each.url}  "
            + (f"(line {each.line}: {each.rule})" if each.line else "(no rule applies)")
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
    robots = parse_robots(_read(file), f"{site}/robots.txt", agent)
    verdicts = [_verdict(robots, url) for url in urls]
    return Ruling(robots.crawl_delay, robots.sitemaps, verdicts, robots.warnings)


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_BYTES)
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
    return Verdict(
        typed, robots.allows(url), line.number if line else None, line.text if line else None
    )
