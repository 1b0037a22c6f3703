"""Find and read hosts' files. `_headers` and wildcards are common to Netlify and Cloudflare."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from ccbot_py.errors import UsageError
from ccbot_py.files import open_text
from ccbot_py.transport.hosts.rules import UNREADABLE, Condition, HeaderRule, Pattern, Rules
from ccbot_py.urls.normalize import normalize_escapes

T = TypeVar("T")

SPLAT = "(?P<splat>.*)"
PROJECT_DEPTH = 3  # as far as from docs/.vitepress/dist to its project


def find_config(root: Path, name: str, published: Callable[[Path], str | None]) -> Path | None:
    """The file in the folder, or in the project above that publishes the folder.

    `published` reads from such a file the folder that it names. One that names none is
    believed only right above the folder.
    """
    root = root.absolute()
    if (root / name).is_file():
        return root / name
    for project in root.parents[:PROJECT_DEPTH]:
        if not (project / name).is_file():
            continue
        output = published(project / name)
        if output is None:
            if project == root.parent:
                return project / name
        elif (project / output.lstrip("/")).resolve() == root.resolve():
            return project / name
    return None


def parse_file(path: Path, parse: Callable[[str], T]) -> T:
    with open_text(path) as file:
        text = file.read()
    try:
        return parse(text)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def present(root: Path, *names: str) -> list[str]:
    return [name for name in names if (root / name).exists()]


def rule_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Where each line stands, and its text. Blank lines and comments are left out."""
    if path.is_file():
        with open_text(path) as file:
            for number, line in enumerate(map(str.strip, file), 1):
                if line and not line.startswith("#"):
                    yield f"{path.name}, line {number}", line


def words_of(line: str) -> list[str]:
    return re.split(r"\s#", line)[0].split()


def split_source(source: str) -> tuple[str, list[Condition]]:
    """The path of a rule's source, and the condition that its origin sets, if it has one."""
    found = re.match(r"https?://[^/]+", source)
    if not found:
        return normalize_escapes(source), []
    origin = re.sub(r":[a-z]\w*", "[^.]+", re.escape(found[0].lower())).replace(r"\*", ".*")
    return normalize_escapes(source[found.end() :]), [Condition("origin", origin)]


def wildcard_regex(path: str, placeholder: str) -> str:
    """`*` matches anything and is `:splat`. What `placeholder` finds matches within a segment."""
    names = {"splat"} if "*" in path else set()  # a regex may use each name once

    def group(found: re.Match[str]) -> str:
        name = found[0][1:]
        if name in names:
            return "[^/]+"
        names.add(name)
        return f"(?P<{name}>[^/]+)"

    first, *rest = (re.sub(placeholder, group, re.escape(part)) for part in path.split("*"))
    if not rest:
        return first
    # Atomic groups, so that a pattern with many stars takes no longer than one with few.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return f"{first}{middle}{SPLAT}{rest[-1]}"


def read_headers(path: Path, rules: Rules, pattern_of: Callable[[str], Pattern]) -> None:
    """A `_headers` file: a pattern, then lines of `Name: value` or `! Name`."""
    for where, line in rule_lines(path):
        name, colon, value = line.partition(":")
        if line.startswith(("/", "http://", "https://")):
            rules.headers.append(HeaderRule(pattern_of(line), [], []))
        elif rules.headers and colon:
            add_header(rules, where, name, value)
        elif rules.headers and line.startswith("! "):
            rules.headers[-1].removed.append(line[2:])
        else:
            rules.unchecked.append(f"{where}: {UNREADABLE}")


def add_header(rules: Rules, where: str, name: str, value: str) -> None:
    if name.strip().lower() == "basic-auth":  # Netlify keeps it to itself, and so do we
        rules.unchecked.append(f"{where}: password protection")
    else:
        rules.headers[-1].added.append((name, value))
