"""Tell apart the things that a user can name as the source of a site."""

import os
import re
from pathlib import Path
from typing import Literal

from ccbot_py.errors import UsageError
from ccbot_py.urls.normalize import normalize, parse_target
from ccbot_py.urls.parts import host, is_loopback

Kind = Literal["url", "folder", "app", "warc"]

WARC_SUFFIXES = (".warc", ".warc.gz")

_has_scheme = re.compile(r"[a-z][a-z0-9+.-]+:/", re.IGNORECASE).match
_is_app_name = re.compile(r"(?:[^@:]+\.py|[^\W\d][\w.]*):[^\W\d][\w.]*(?:\(\))?").fullmatch
_looks_like_path = re.compile(r"[./\\~]|[A-Za-z]:[/\\]|[^.:/\\]+[/\\]").match


def source_kind(text: str) -> Kind:
    if _has_scheme(text) and text[1] != ":":
        return "url"
    if os.path.isdir(text):
        return "warc" if is_crawl_directory(Path(text)) else "folder"
    if text.lower().endswith(WARC_SUFFIXES):
        return "warc"
    if _is_app_name(text):
        return "app"
    return "folder" if _looks_like_path(text) and not text.startswith("localhost/") else "url"


def is_source(text: str) -> bool:
    """Whether a target is a folder, `module:app` or a WARC, and not a URL or a host name."""
    return source_kind(text) != "url"


def is_crawl_directory(folder: Path) -> bool:
    """A release, or a folder of WARC files such as one of its segments; never a site."""
    if (folder / "index.html").exists():
        return False
    patterns = ("crawl-data/*/segments", "segments/*/warc", "warc/*.warc.gz", "*.warc", "*.warc.gz")
    return any(any(folder.glob(pattern)) for pattern in patterns)


def server_url(text: str) -> str:
    """A URL source in normal form, without credentials or query, and ending in a slash."""
    url = normalize(text) if _has_scheme(text) else _bare_server(re.sub("^[^/]*@", "", text))
    if not url:
        shown = re.sub(r"^(\w+://)?.*@", r"\1", text)
        raise UsageError(
            f"the source '{shown}' is not a folder, module:app, a WARC file or an http(s) URL"
        )
    return url.partition("?")[0].removesuffix("/") + "/"


def _bare_server(text: str) -> str | None:
    try:
        url = parse_target(text)
    except UsageError:
        return None
    return normalize(f"http://{text}") if is_loopback(host(url)) else url  # dev servers lack TLS


def portable_source(source: object) -> str | None:
    """A name for the source that holds no secret and can be stored; None for an object."""
    if not isinstance(source, str | os.PathLike):
        return None
    text = os.fspath(source)
    kind = source_kind(text)
    if kind == "url":
        return server_url(text)
    if kind != "app":
        return os.path.abspath(text)
    module, _, name = text.rpartition(":")
    return f"{os.path.abspath(module)}:{name}" if module.endswith(".py") else text
