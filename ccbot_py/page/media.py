"""The media type of a payload, from its first bytes, its declared type and its URL."""

import re
from functools import cache
from mimetypes import MimeTypes

from ccbot_py.urls.parts import path_and_query

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_UNKNOWN = "application/octet-stream"

_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"%!PS": "application/postscript",
    b"{\\rtf": "application/rtf",
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"\x1f\x8b\x08": "application/gzip",
    b"PK\x03\x04": "application/zip",
}
_signature = re.compile(b"|".join(map(re.escape, _SIGNATURES))).match
_starts_as_html = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
).match
_starts_as_robots = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|#[^\r\n]*+)*+(?:user-agent|sitemap|disallow)\s*:", re.IGNORECASE
).match
_declared_type = re.compile(r"\s*([\w.+-]{1,100}/[\w.+-]{1,100})", re.ASCII).match
_SNIFFED_BYTES = 2048


def identify(body: bytes, content_type: str | None, url: str) -> str:
    """The bytes outrank the Content-Type header, which outranks the URL's suffix."""
    declared = _declared(content_type)
    if _starts_as_html(body, 0, _SNIFFED_BYTES):
        return "application/xhtml+xml" if is_sent_as_xml(content_type) else "text/html"
    if signature := _signature(body):
        found = _SIGNATURES[signature[0]]
        # Office documents and e-books are zip files, and their declared type says more.
        packaged = found == "application/zip" and declared.startswith("application/")
        return declared if packaged and declared != _UNKNOWN else found
    if declared != "text/plain" and _starts_as_robots(body, 0, _SNIFFED_BYTES):
        return "text/x-robots"
    if declared != _UNKNOWN:
        return declared
    suffix = path_and_query(url).partition("?")[0].rpartition(".")[2].lower()
    binary = b"\0" in body[:_SNIFFED_BYTES]
    return _types_by_suffix().get(f".{suffix}", _UNKNOWN if binary else "text/plain")


def is_sent_as_xml(content_type: str | None) -> bool:
    """Only the header makes a browser read a page by the rules of XML."""
    return _declared(content_type).endswith(("/xml", "+xml"))


def _declared(content_type: str | None) -> str:
    match = _declared_type(content_type or "")
    return match[1].lower() if match else _UNKNOWN


@cache
def _types_by_suffix() -> dict[str, str]:
    return MimeTypes().types_map[True]  # Python's own table, so every machine answers alike
