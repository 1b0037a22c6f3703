"""The host that serves a folder: the one that was named, or the one that its files point to."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ccbot_py.errors import UsageError
from ccbot_py.transport.hosts import cloudflare, netlify, vercel
from ccbot_py.transport.hosts.config import present
from ccbot_py.transport.hosts.host import ADD_SLASH, EXACT, INDEX, StaticHost


def _github_pages(root: Path) -> StaticHost:
    host = StaticHost("GitHub Pages", charset="utf-8")
    names = os.listdir(root)
    if ".nojekyll" not in names:
        host.rules.unchecked += [
            f"{name}: Jekyll leaves it out if Pages builds from a branch; add a .nojekyll file"
            for name in sorted(names)
            if name.startswith("_")
        ]
    return host


def _plain(root: Path) -> StaticHost:
    return StaticHost("a plain file server", lookups=(EXACT, INDEX, ADD_SLASH))


HOSTS: dict[str, Callable[[Path], StaticHost]] = {
    "netlify": netlify.read,
    "vercel": vercel.read,
    "cloudflare-pages": cloudflare.read,
    "github-pages": _github_pages,
    "plain": _plain,
}


def choose_host(root: Path, name: str | None) -> tuple[StaticHost, str]:
    """The host with the folder's rules, and a note that says so. It is empty if none is known."""
    if name and name not in HOSTS:
        raise UsageError(f"unknown static host '{name}'; use one of {', '.join(HOSTS)}")
    signs = [] if name else list(_signs(root))
    if not (name or signs):
        return StaticHost(), ""
    host = HOSTS[name or signs[0][0]](root)
    used = dict.fromkeys([file for _, file in signs[:1]] + host.files)
    note = f"The folder {root.name} is served as {host.name} would serve it"
    note += f", going by {' and '.join(used)}." if used else "."
    if unused := [file for other, file in signs if other != signs[0][0] and file not in used]:
        note += f" Not used: {', '.join(unused)}."
    if signs:
        note += " --host names another host."
    return host, note


def _signs(root: Path) -> Iterator[tuple[str, str]]:
    """Each host that a file points to, with that file. The surest come first."""
    for name in present(root, "_routes.json", "_worker.js"):
        yield "cloudflare-pages", name
    for host, path in (
        ("cloudflare-pages", cloudflare.find_wrangler_config(root)),
        ("netlify", netlify.find_toml(root)),
        ("vercel", vercel.find_json(root)),
    ):
        if path:
            yield host, path.name
    for name in present(root, "_redirects", "_headers"):  # Cloudflare Pages has them too
        yield "netlify", name
    # Not .nojekyll, which site generators write whatever the host.
    for name in present(root, "CNAME"):
        yield "github-pages", name
