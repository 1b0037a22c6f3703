"""The lines of robots.txt that would keep a promise."""

from ccbot_py.audit.evidence.evidence import Evidence
from ccbot_py.audit.evidence.globs import Glob
from ccbot_py.urls import parts
from ccbot_py.wording import shorten

_MAX_PATHS = 10
_MAX_CARRIED_LINES = 30


def close_pattern(evidence: Evidence, glob: Glob, url: str) -> str:
    """`url` is one that the pattern matches and robots.txt allows."""
    return _advice(evidence, url, paths_of_pattern(glob, parts.origin(url)))


def paths_of_pattern(glob: Glob, origin: str) -> list[str]:
    path = parts.path_and_query(glob.on(origin)).replace(" ", "%20")
    return [path.rstrip("*")] if path.endswith("*") else _just(path)


def close_urls(evidence: Evidence, urls: list[str]) -> str | None:
    """For other doors to a text. A platform's are closed all at once."""
    if not urls:
        return None
    platforms = [each for each in evidence.facts.platforms if any(map(each.is_tool, urls))]
    doors = [path for each in platforms for path in each.disallow_paths()]
    others: list[str] = []
    for url in urls:
        if not any(each.is_tool(url) for each in platforms):
            others += paths_of_url(url)
    return _advice(evidence, urls[0], list(dict.fromkeys(doors + others[:_MAX_PATHS])))


def paths_of_url(url: str) -> list[str]:
    return _just(parts.path_and_query(url))


def _just(path: str) -> list[str]:
    """A link may add a query, and a rule without an end would close longer paths too."""
    if "?" in path:
        return [path]
    if path.endswith("/"):
        return [path + "$", path + "?", path + "index"]
    return [path + "$", path + "?"]


def _advice(evidence: Evidence, url: str, paths: list[str]) -> str:
    robots = evidence.robots(url)
    lines = [f"User-agent: {evidence.agent}", *(f"Disallow: {path}" for path in paths)]
    advice = "Add these lines to the end of robots.txt"
    allowing = robots.deciding_line(url)
    if allowing and len(allowing.text.partition(":")[2].strip()) >= len(paths[0]):
        advice = f"Remove line {allowing.number} ({shorten(allowing.text)}) from robots.txt"
        advice += ", and add these lines to its end"
    else:
        allowing = None
    general = evidence.robots(url, "*")
    if general.rules and robots.rules and general.rules.lines() == robots.rules.lines():
        # A crawler that has a group of its own no longer reads the one for *.
        carried = [line.text for line in general.rules.lines() if line != allowing]
        if len(carried) > _MAX_CARRIED_LINES:
            advice += ", with a copy of the rules for *"
        elif carried:
            advice += " (they repeat the rules for *, which this group replaces)"
            lines += carried
    if robots.crawl_delay and robots.crawl_delay == general.crawl_delay:
        lines.append(f"Crawl-delay: {robots.crawl_delay:g}")
    return "\n".join([advice + ":", *lines])
