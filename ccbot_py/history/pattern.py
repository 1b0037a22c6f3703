"""What `history` is asked about: a page, a site or a part of one, or a domain."""

from typing import Literal

from msgspec import Struct

from ccbot_py.errors import UsageError
from ccbot_py.urls import parts
from ccbot_py.urls.normalize import parse_target
from ccbot_py.urls.surt import surt


class Pattern(Struct, frozen=True):
    url: str  # the page; for the other kinds, the top of what is covered
    match_type: Literal["exact", "prefix", "domain"]  # as the CDX server names them

    @property
    def query(self) -> dict[str, str]:
        url = parts.origin(self.url) if self.match_type == "domain" else self.url
        return {"url": url, "matchType": self.match_type}

    def covers(self, url: str) -> bool:
        key, own = surt(url), surt(self.url)
        if self.match_type == "exact":
            return key == own
        if self.match_type == "domain":
            host = own.partition(")")[0]
            return key.startswith((f"{host})", f"{host},"))
        # A key loses its final slash, yet /docs/* is not to cover /docs-old.
        return f"{key}/".startswith(own.removesuffix("/") + "/" * self.url.endswith("/"))

    def __str__(self) -> str:
        if self.match_type == "domain":
            return f"*.{parts.host(self.url)}"
        return self.url + "*" * (self.match_type == "prefix")


def parse_pattern(text: str) -> Pattern:
    text = text.strip()
    name = text.removeprefix("https://").removeprefix("http://")
    if name.startswith("*."):
        url = parse_target(name[2:].removesuffix("*"))
        if parts.path_and_query(url) != "/":
            raise UsageError(f"'{text}' has a path; a domain is written like *.example.org")
        return Pattern(url, "domain")
    url = parse_target(text.removesuffix("*"))
    whole_site = "/" not in name and parts.path_and_query(url) == "/"
    return Pattern(url, "prefix" if whole_site or text.endswith("*") else "exact")
