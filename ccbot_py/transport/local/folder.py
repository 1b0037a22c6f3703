"""A build folder, served as a static host would serve it."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from ccbot_py.errors import RunError, UsageError
from ccbot_py.exchange import Exchange, Request
from ccbot_py.transport.codings import encoded_limit
from ccbot_py.transport.inprocess import respond
from ccbot_py.transport.local.files import Entry, Files, media_type
from ccbot_py.transport.local.held import Held
from ccbot_py.transport.local.netlify import RULE_FILES, NetlifyRules
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import normalize

_INDEXES = ("index.html", "index.htm")
_NOT_FOUND = b"<!doctype html><title>404 Not Found</title><h1>404 Not Found</h1>\n"


class StaticHost(NamedTuple):
    charset: str = ""  # added to the type of text files, where it overrides <meta charset>
    strips_slash: bool = False  # whether /about/ leads to /about when there is an about.html
    hidden: tuple[str, ...] = ()


STATIC_HOSTS = {
    None: StaticHost(),
    "github-pages": StaticHost("; charset=utf-8"),
    "netlify": StaticHost("; charset=UTF-8", strips_slash=True, hidden=RULE_FILES),
}


class _Answer(NamedTuple):
    status: int
    file: Entry | None = None
    location: str = ""


class Folder:
    def __init__(self, root: Path, prefix: str, static_host: str | None = None) -> None:
        if static_host not in STATIC_HOSTS:
            raise UsageError(f"unknown static host '{static_host}'; use netlify or github-pages")
        try:
            names = os.listdir(root)
        except OSError as error:
            raise UsageError(f"cannot read the folder {root}: {error.strerror}") from None
        self._prefix, self._host = prefix, STATIC_HOSTS[static_host]
        self.note = f"{root} is served as {static_host} would serve it." if static_host else ""
        self._files = Files(str(root), self._host.hidden)
        self._rules = NetlifyRules(root) if static_host == "netlify" else None
        self.unchecked = self._rules.unchecked if self._rules else []  # rules that we do not apply
        if static_host == "github-pages" and ".nojekyll" not in names:
            self.unchecked += [
                f"{name}: Jekyll leaves it out if Pages builds from a branch; add a .nojekyll file"
                for name in sorted(names)
                if name.startswith("_")
            ]

    def pages(self) -> dict[str, list[str]]:
        """The URL of each HTML file, with every URL that serves it (`/a/`, `/a/index.html`)."""
        return {held.url: held.urls for held in self.contents() if "html" in held.media_type}

    def contents(self) -> list[Held]:
        """Every file that the host would serve."""
        contents = []
        for *folders, name in sorted(self._files.walk()):
            paths = [[*folders, name]]
            if self._index(folders) == self._files.file(paths[0]):
                paths.insert(0, [*folders, ""])
            if name.endswith(".html"):
                paths.append([*folders, name.removesuffix(".html")])
            escaped = (quote(os.fsencode("/".join(path)), "/!$&'()*+,;=:@") for path in paths)
            if urls := [url for path in escaped if (url := normalize(self._prefix + path))]:
                contents.append(Held(urls[0], urls, media_type(name)))
        return contents

    async def fetch(self, request: Request) -> Exchange:
        path, mark, query = request.url[len(self._prefix) - 1 :].partition("?")
        answer = self._look_up(path, mark + query)
        if self._rules:
            answer = self._apply_rules(self._rules, request.url, path, query, answer)
        if answer.status == 404 and not answer.file:
            answer = _Answer(404, self._files.file(["404.html"]))
        try:
            headers, body = self._content(answer, request.content_limit)
        except PermissionError:
            return respond(request, 403, [], b"")
        except FileNotFoundError:
            return respond(request, 404, [], b"")
        except OSError as error:
            raise RunError(f"cannot read {error.filename}: {error.strerror}") from None
        if self._rules:
            headers |= self._rules.headers(path)
        return respond(request, answer.status, list(headers.items()), body)

    async def close(self) -> None:
        pass

    def _index(self, folders: list[str]) -> Entry | None:
        return next(filter(None, (self._files.file([*folders, name]) for name in _INDEXES)), None)

    def _look_up(self, path: str, query: str = "") -> _Answer:
        *folders, name = (unquote(part, errors="surrogateescape") for part in path[1:].split("/"))
        if name:
            file = self._files.file([*folders, name]) or self._files.file(
                [*folders, f"{name}.html"]
            )
            if not file and self._index([*folders, name]):
                return _Answer(301, location=f"{self._prefix}{path[1:]}/{query}")
        else:
            twin = folders and self._files.file([*folders[:-1], f"{folders[-1]}.html"])
            if twin and self._host.strips_slash:
                return _Answer(301, location=f"{self._prefix}{path[1:-1]}{query}")
            file = self._index(folders)
        return _Answer(200 if file else 404, file)

    def _apply_rules(
        self, rules: NetlifyRules, url: str, path: str, query: str, plain: _Answer
    ) -> _Answer:
        found = rules.redirect(parts.origin(url), path, query, shadowed=plain.status != 404)
        if not found:
            return plain
        status, target = found
        if 300 <= status < 400:
            local = target.startswith("/") and not target.startswith("//")
            base = parts.path_and_query(self._prefix)[:-1] if local else ""
            return _Answer(status, location=base + target)
        path = target.partition("?")[0].rstrip("/")
        file = self._look_up(path or "/").file or self._look_up(f"{path}/").file
        return _Answer(status if file or status != 200 else 404, file)

    def _content(self, answer: _Answer, limit: int) -> tuple[dict[str, str], bytes]:
        if answer.location:
            return {"Location": answer.location, "Content-Length": "0"}, b""
        if not answer.file:
            return {"Content-Type": "text/html"}, _NOT_FOUND if answer.status == 404 else b""
        with open(answer.file.path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            body = file.read(min(size, encoded_limit(limit) + 1))
        kind = media_type(answer.file.name)
        charset = self._host.charset if kind.startswith("text/") else ""
        return {"Content-Type": kind + charset, "Content-Length": str(size)}, body
