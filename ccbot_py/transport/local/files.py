"""The files of a built site, found the same way on every system."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

# Folders that link to each other have no end of paths, so those through many links have a limit.
NEAR_LINKS = 2
MAX_FAR_NAMES = 20_000

# Not `mimetypes`, whose answers differ from one machine and Python version to the next.
_SUFFIXES = {
    "text/html": "html htm shtml",
    "application/xhtml+xml": "xhtml xht",
    "text/plain": "txt text",
    "text/markdown": "md markdown",
    "text/css": "css",
    "text/csv": "csv",
    "text/calendar": "ics",
    "text/javascript": "js mjs",
    "application/xml": "xml xsl xsd",
    "application/rss+xml": "rss",
    "application/atom+xml": "atom",
    "application/json": "json map",
    "application/manifest+json": "webmanifest",
    "application/pdf": "pdf",
    "application/epub+zip": "epub",
    "application/gzip": "gz",
    "application/zip": "zip",
    "application/wasm": "wasm",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpg jpeg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/x-icon": "ico",
    "font/woff": "woff",
    "font/woff2": "woff2",
    "audio/mpeg": "mp3",
    "video/mp4": "mp4",
    "video/webm": "webm",
}
_MEDIA_TYPES = {suffix: kind for kind, names in _SUFFIXES.items() for suffix in names.split()}


def media_type(name: str) -> str:
    return _MEDIA_TYPES.get(os.path.splitext(name)[1][1:].lower(), "application/octet-stream")


Names = tuple[str, ...]


class Entry(NamedTuple):
    name: str
    path: str  # with links resolved
    is_folder: bool


class Files:
    """Names are looked up in listings and never handed to the system.

    So case matters as the host says, and no spelling of `..`, a drive or a device leads anywhere.
    """

    def __init__(self, root: str, hides: Callable[[str], object], ignores_case: bool) -> None:
        self._root = Entry("", os.path.realpath(root), True)
        self._inside = os.path.join(self._root.path, "")
        self._hides = hides  # takes a path from its first slash; a folder's ends in one
        self._ignores_case = ignores_case
        self._listings: dict[str, dict[str, Entry]] = {}
        self._links_out: dict[str, list[Entry]] = {}  # of each folder that has been listed
        self._unreadable: set[str] = set()
        self._by_lower_case: dict[str, dict[str, Entry]] = {}

    def file(self, names: Sequence[str]) -> Entry | None:
        entry: Entry | None = self._root
        for name in names:
            entry = self._child(entry, name) if entry and entry.is_folder else None
        return entry if entry and not entry.is_folder else None

    def walk(self) -> Iterator[tuple[str, ...]]:
        """Every path to a file, also through links to folders, such as `latest` to `v2`."""
        for names, folder, is_walked in self._folders():
            for name, entry in self._listing(folder).items() if is_walked else ():
                if not entry.is_folder:
                    yield (*names, name)

    def gaps(self) -> Iterator[tuple[Names, Entry, str]]:
        """Every path at which the walk stops short, with why."""
        for names, folder, is_walked in self._folders():
            if not is_walked:
                yield names, folder, "too many symbolic links lead here; use fewer"
            elif folder.path in self._unreadable:
                yield names, folder, "we may not read this folder; change its permissions"
            else:
                why = "we do not follow a symbolic link out of the folder; copy its target in"
                for entry in self._links_out[folder.path]:
                    yield (*names, entry.name), entry, why

    def _folders(self) -> Iterator[tuple[Names, Entry, bool]]:
        """Each path to a folder, and whether it is walked. No path takes the same link twice."""
        pending: deque[tuple[Names, Entry, Names]] = deque([((), self._root, ())])
        far_names = 0
        while pending:
            names, folder, links = pending.popleft()
            listing, is_far = self._listing(folder), len(links) > NEAR_LINKS
            far_names += len(listing) if is_far else 0
            if is_far and far_names > MAX_FAR_NAMES:
                yield names, folder, False
                continue
            for name, entry in sorted(each for each in listing.items() if each[1].is_folder):
                place = os.path.join(folder.path, name)
                if entry.path == place:
                    pending.append(((*names, name), entry, links))
                elif place not in links:
                    pending.append(((*names, name), entry, (*links, place)))
            yield names, folder, True

    def _child(self, folder: Entry, name: str) -> Entry | None:
        listing = self._listing(folder)
        if name in listing or not self._ignores_case:
            return listing.get(name)
        if folder.path not in self._by_lower_case:
            self._by_lower_case[folder.path] = {
                each.lower(): listing[each] for each in sorted(listing)
            }
        return self._by_lower_case[folder.path].get(name.lower())

    def _listing(self, folder: Entry) -> dict[str, Entry]:
        if folder.path not in self._listings:
            try:
                with os.scandir(folder.path) as found:
                    entries = [entry for each in found if (entry := self._entry(each))]
            except PermissionError:
                entries = []
                self._unreadable.add(folder.path)
            except FileNotFoundError:
                entries = []
            self._listings[folder.path] = {each.name: each for each in entries if self._holds(each)}
            self._links_out[folder.path] = [each for each in entries if not self._holds(each)]
        return self._listings[folder.path]

    def _holds(self, entry: Entry) -> bool:
        return (entry.path + os.sep).startswith(self._inside)

    def _entry(self, found: os.DirEntry[str]) -> Entry | None:
        path = found.path
        # A Windows junction is a link that only passes for a folder.
        if found.is_symlink() or found.is_dir():
            path = os.path.realpath(path)
            if not os.path.exists(path):
                return None
        if not (found.is_dir() or found.is_file()):
            return None
        place = found.path.removeprefix(self._root.path).replace(os.sep, "/")
        if self._hides(f"{place}/" if found.is_dir() else place):
            return None
        return Entry(found.name, path, found.is_dir())
