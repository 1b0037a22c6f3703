"""Registered domains, by the copy of the Public Suffix List that tldextract bundles."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ccbot_py.urls.parts import is_ip

if TYPE_CHECKING:
    from tldextract import TLDExtract

_CACHED_HOSTS = 1 << 16


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract  # slow to import, and many commands never get here

    return TLDExtract(suffix_list_urls=(), cache_dir=None)


@lru_cache(_CACHED_HOSTS)
def public_suffix(host: str, private: bool = False) -> str | None:
    """`co.uk` for `www.example.co.uk`. With `private`, suffixes such as `github.io` count."""
    if is_ip(host):
        return None
    return _suffix_list().extract_str(host, include_psl_private_domains=private).suffix or None


@lru_cache(_CACHED_HOSTS)
def registered_domain(host: str, private: bool = False) -> str:
    """The suffix and one label more. An address, one label or a bare suffix is its own domain."""
    if is_ip(host) or host.count(".") < 2:
        return host
    suffix_labels = (public_suffix(host, private) or "").count(".") + 1
    return ".".join(host.split(".")[-suffix_labels - 1 :])


def share_a_domain(host: str, other: str, private: bool = False) -> bool:
    if host.split(".")[-2:] != other.split(".")[-2:]:  # this spares most checks the list's loading
        return False
    return registered_domain(host, private) == registered_domain(other, private)


def reverse_host(host: str) -> str:
    """`org.example.www` for `www.example.org`, and back again."""
    return ".".join(reversed(host.split(".")))
