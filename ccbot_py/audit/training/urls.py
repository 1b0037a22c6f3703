"""FineWeb's URL filter, without its 4.5 million domains in memory."""

import tarfile
from pathlib import Path

from datatrove.data import Document
from datatrove.pipeline.filters import URLFilter
from datatrove.utils._import_utils import ASSETS_PATH
from tldextract import TLDExtract

_LISTS = "url_filterblacklistsv0_3_0.tar.gz"
_CHUNK_BYTES = 1 << 20


def failed_url_rules(urls: list[str]) -> dict[str, list[str]]:
    """For each URL that fails any."""
    extract = TLDExtract(suffix_list_urls=(), cache_dir=None)  # its bundled list
    names = {url: (extract(url).top_domain_under_public_suffix, extract(url).fqdn) for url in urls}
    listed = _listed({*urls, *(name for pair in names.values() for name in pair)})
    word_filters = [
        URLFilter(use_integrated_lists=False, **{kind: _words(kind)})
        for kind in ("banned_words", "soft_banned_words", "banned_subwords")
    ]
    for word_filter in word_filters:
        word_filter.tldextractor = extract

    failed = {}
    for url, (domain, host) in names.items():
        rules = ["domain"] if domain in listed["domains"] else []
        if host != domain and host in listed["domains"]:
            rules.append("subdomain")
        if url in listed["urls"]:
            rules.append("url")
        for word_filter in word_filters:
            verdict = word_filter.filter(Document("", url, metadata={"url": url}))
            if verdict is not True:
                rules.append(verdict[1])
        if rules:
            failed[url] = rules
    return failed


def _listed(names: set[str]) -> dict[str, set[str]]:
    """Those of the names that each list holds, from one pass through the archive."""
    wanted = {name.encode() for name in names if name}
    found: dict[str, set[str]] = {}
    with tarfile.open(Path(ASSETS_PATH, _LISTS)) as archive:
        for member in archive:
            file, hits = archive.extractfile(member), found.setdefault(member.name, set())
            while file and (chunk := file.read(_CHUNK_BYTES) + file.readline()):
                hits.update(name.decode() for name in wanted.intersection(chunk.split()))
    return found


def _words(kind: str) -> list[str]:
    return Path(ASSETS_PATH, f"{kind}.txt").read_text(encoding="utf-8").splitlines(keepends=True)
