"""`--suggest-robots`: the site's robots.txt, with lines that spend the sample on its content."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from ccbot_py.audit.evidence.evidence import Evidence, bars_site
from ccbot_py.audit.evidence.stored import capture
from ccbot_py.audit.promises.advice import paths_of_pattern, paths_of_url
from ccbot_py.audit.promises.proofs import Grounds
from ccbot_py.audit.reports.files import replace_file
from ccbot_py.audit.sample.choice import Choice, Closer
from ccbot_py.audit.sample.dead_ends import sole_linkers
from ccbot_py.audit.sample.kinds import Captures
from ccbot_py.audit.sample.model import Addition, CaptureKind, Suggestion, share
from ccbot_py.audit.sample.needs import needed_urls
from ccbot_py.audit.sample.patterns import families
from ccbot_py.audit.sample.replay import Replay, read_links, start_urls
from ccbot_py.audit.sample.robots_file import MARK, RobotsFile, Unsuited
from ccbot_py.errors import UsageError
from ccbot_py.files import printable
from ccbot_py.pipeline.plan import Plan
from ccbot_py.transport.sources import portable_source, source_kind
from ccbot_py.urls import parts
from ccbot_py.wording import count

MAX_DOORS = 200  # that are closed one by one


def claim_file(path: Path, plan: Plan) -> None:
    """Before the check: the file is no part of the site, and nobody's own."""
    sources = filter(None, (portable_source(mount.source) for mount in plan.mounts))
    theirs = [Path(each) for each in sources if source_kind(each) == "folder"]
    places = path.resolve(), path.parent.resolve() / path.name  # it may be a symbolic link
    for own in filter(None, [*theirs, plan.robots_file]):
        if any(place.is_relative_to(own.resolve()) for place in places):
            raise UsageError(f"--suggest-robots {path} would change the site; choose another file")
    try:
        old = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise UsageError(f"cannot write to {path}: {error.strerror}") from None
    if old and MARK.encode() not in old:
        raise UsageError(f"{path} exists and is no suggestion of ccbot's; choose another file")


def suggest_robots(grounds: Grounds, captures: Captures, folder: Path, path: Path) -> Suggestion:
    """`folder` is the check's crawl directory."""
    try:
        if not grounds.survey.is_done:
            raise Unsuited("a line can be proved only on a check that has finished")
        body, suggestion = _Suggester(grounds, captures, folder).suggest(path)
    except Unsuited as why:
        return Suggestion(file=str(path), written=False, said=[f"{path} was not written: {why}."])
    replace_file(path, body)
    return suggestion


class _Suggester:
    """The file is for the origin at which the first start page ends up."""

    def __init__(self, grounds: Grounds, captures: Captures, folder: Path) -> None:
        self._grounds, self._captures, self._folder = grounds, captures, folder
        self._evidence = evidence = grounds.evidence
        self._origin = _main_origin(evidence)
        self._file = self._read_file()
        allowed = [entry.url for entry in grounds.ledger if entry.is_allowed]
        allowed += [url for url in evidence.requests if evidence.allows(url)]
        self._origins = set(filter(self._shares_the_file, set(map(parts.origin, allowed))))
        self._open = [url for url in allowed if parts.origin(url) in self._origins]
        self._closer = Closer(self._file, self._open)
        self._forbidden = set(filter(evidence.expectations.forbidding, self._open))
        self._needed = set(needed_urls(grounds, captures)) - self._forbidden
        linkers = set(sole_linkers(folder, captures, self._needed))
        self._needed |= linkers - self._forbidden - self._doors()
        platforms = evidence.facts.platforms
        self._platforms = [each for each in platforms if parts.origin(each.folder) in self._origins]

    def suggest(self, path: Path) -> tuple[bytes, Suggestion]:
        needed = self._needed
        spare = [url for url in self._open if url in self._captures.by_url and url not in needed]
        candidates = families(spare, needed, self._top(), self._platforms)
        added = list(self._forbidden_patterns())
        forced = [path for each in added for path in each.paths]

        # A line that closes a needed URL is never taken, so the replay may rely on those.
        closable = (set(self._open) - needed) | self._closer.closed_by(forced)
        links = read_links(self._evidence, self._folder, self._grounds.ledger.by_url)
        replay = Replay(start_urls(self._evidence), links, closable)
        choice = Choice(self._captures, self._closer, replay)
        before, reached_before = choice.counts(), choice.reached
        choice.force(forced)
        remarks = list(self._cost_of_forbidding(reached_before - choice.reached))
        if self._evidence.expectations.forbid:
            added += self._close_doors(choice)
        added += choice.take_the_best(candidates, needed)
        after = choice.counts()

        body = self._file.written(added)
        remarks += self._read_back(body, choice)
        remarks += self._limits(reached_before - choice.reached)
        return body, Suggestion(
            file=str(path),
            written=True,
            said=self._before_and_after(path, added, before, after) + remarks,
            added=added,
            captures_before=before[0],
            captures_after=after[0],
            content_before=before[1],
            content_after=after[1],
        )

    def _read_file(self) -> RobotsFile:
        evidence, home = self._evidence, self._origin + "/"
        row = evidence.robots_file(home)
        if not row or bars_site(row) or evidence.signals(row.url).stop:
            raise Unsuited("the site's robots.txt could not be read")
        if row.http_status in (401, 403):
            raise Unsuited(f"robots.txt answered {row.http_status}; give a copy with --robots")
        if row.http_status != 200 and not self._grounds.router.covers(home):
            raise Unsuited("robots.txt lies above this site's path; give a copy with --robots")
        body = b""
        if row.text:
            saved = capture(self._folder, row)
            body = saved.body if saved else row.text.encode()
        return RobotsFile(body, home + "robots.txt", evidence.agent)

    def _shares_the_file(self, origin: str) -> bool:
        """One file mostly answers over http and https, and with and without `www.`."""
        homes = self._origin + "/", origin + "/"
        ours, theirs = map(self._evidence.robots_file, homes)
        if ours and theirs and ours.url == theirs.url:
            return True
        is_twin = len({parts.site(parts.host(home)) for home in homes}) == 1
        return bool(is_twin and ours and (theirs is None or theirs.text == ours.text))

    def _top(self) -> str:
        """The folder that holds all that was checked."""
        ours = (url for url in self._evidence.outcomes if parts.origin(url) in self._origins)
        folders = {parts.path_and_query(url).partition("?")[0].rpartition("/")[0] for url in ours}
        return posixpath.commonpath([each + "/" for each in folders] or ["/"]).rstrip("/") + "/"

    def _forbidden_patterns(self) -> Iterator[Addition]:
        for glob in self._evidence.expectations.forbid:
            if any(parts.origin(glob.on(origin)) == origin for origin in self._origins):
                paths = paths_of_pattern(glob, self._origin)
                if self._file.has_lines(paths):
                    continue
                closed = sorted(self._closer.closed_by(paths) & self._needed)
                if pages := [url for url in closed if url not in self._evidence.requests]:
                    raise Unsuited(f"the line for --forbid {glob.pattern} would close {pages[0]}")
                yield Addition(f"--forbid {printable(glob.pattern)}", paths)

    def _close_doors(self, choice: Choice) -> list[Addition]:
        """A platform's all at once where that loses nothing, and the others one by one."""
        of_platforms = [path for each in self._platforms for path in each.disallow_paths()]
        of_platforms = [path for path in of_platforms if not self._file.has_lines([path])]
        paths = [path for path in of_platforms if choice.attempt([path], self._needed)]
        doors = self._doors()
        if len(paths) < len(of_platforms):
            for each in self._platforms:
                doors.update(url for page in self._forbidden for url in each.doors(page))
        rules = self._file.rules_with(paths)
        for url in sorted(filter(rules.allows, doors), key=lambda url: (len(url), url))[:MAX_DOORS]:
            own = paths_of_url(url)
            if choice.attempt(own, self._needed):
                paths += own
        return [Addition("Other doors to the forbidden pages", paths)] if paths else []

    def _doors(self) -> set[str]:
        """The URLs under which the check found the text of a forbidden page."""
        copies = (copy.url for copy in self._grounds.survey.copies)
        return {url for url in copies if parts.origin(url) in self._origins}

    def _cost_of_forbidding(self, lost: set[str]) -> Iterator[str]:
        kind_of = self._captures.kind_of
        if pages := [url for url in lost - self._forbidden if kind_of(url) is CaptureKind.CONTENT]:
            yield (
                f"Only forbidden pages lead to {count(len(pages), 'page')}, such as {min(pages)}. "
                "To keep them, link to them from elsewhere or list them in a sitemap."
            )

    def _read_back(self, body: bytes, choice: Choice) -> Iterator[str]:
        """The lines were tried one by one. This reads the whole file, as the crawler will."""
        allows = self._file.rules_of(body).allows
        for url in self._open if choice.closed else ():
            if url not in choice.closed and not allows(url):
                raise Unsuited(f"the lines together would close {url}")
        if urls := list(filter(allows, self._forbidden | self._doors())):
            yield (
                f"The file leaves {count(len(urls), 'URL')} with forbidden text open, such as "
                f"{min(urls)}. An Allow line opens it, or closing it would lose other pages."
            )

    def _limits(self, spared: set[str]) -> Iterator[str]:
        if unread := len(spared & self._captures.unread):
            yield (
                f"The lines close {count(unread, 'query variant')} that the check did not fetch, "
                "and judged by others with the same values. "
                "To read them all, add --set sample_variants=false."
            )
        if any(parts.origin(url) not in self._origins for url in self._captures.by_url):
            yield "The other hosts have files of their own. Check each by itself."

    def _before_and_after(
        self, path: Path, added: list[Addition], before: tuple[int, int], after: tuple[int, int]
    ) -> list[str]:
        address = f"{self._origin}/robots.txt"
        if not added:
            captures, content = before
            if 3 * content < 2 * captures:
                said = f"No line could be proved to lose nothing, so {path} adds none to {address}."
            else:
                said = f"{address} needs nothing more, so {path} adds no line to it."
            return [said, f"Before and after: {_counted(*before)}"]
        lines = count(sum(len(each.paths) for each in added), "Disallow line")
        return [
            f"{path} is {address} with {lines} added for {self._evidence.agent}. "
            "Publish it whole, since the lines below need the group that it puts them in.",
            f"Before: {_counted(*before)}",
            f"After: {_counted(*after)}",
        ]


def _main_origin(evidence: Evidence) -> str:
    seed = next(iter(evidence.seeds))
    fetched = [url for url in evidence.chain(seed) if url in evidence.outcomes]
    return parts.origin(fetched[-1] if fetched else seed)


def _counted(captures: int, content: int) -> str:
    return f"{count(captures, 'capture')}, {content:,} with content ({share(content, captures)})."
