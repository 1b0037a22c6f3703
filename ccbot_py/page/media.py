"""The media type of a payload, from its first bytes, its declared type and its URL."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from functools import cache, lru_cache
from mimetypes import MimeTypes

import filetype

from ccbot_py.urls.parts import path_and_query

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
PROSE_TYPES = frozenset({"text/plain", "text/markdown"})
# Other files that people read, as against programs.
is_a_document = re.compile(
    r"text/(?:plain|markdown|rtf|vtt|csv|tab-separated-values)|application/(?:pdf|rtf|epub\+zip"
    r"|msword|vnd\.ms-(?:excel|powerpoint)|vnd\..*(?:office|open)document.*)"
).fullmatch
is_text = re.compile(r"text/.*|.*[/+](?:json|xml|javascript)").fullmatch
_UNKNOWN = "application/octet-stream"

# The bytes that text does not hold, by the WHATWG's MIME Sniffing standard.
_BINARY_BYTES = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])
# Compressed data has one such byte in ten. A page may have a stray few.
_BINARY_SHARE = 0.05
_PRINTABLE_SIGNATURES = (b"%PDF-", b"%!PS", b"{\\rtf", b"GIF8")
_starts_as_html = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+"
    rb"<(?:!doctype\s+html|(?:\w++:)?html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
).match
# Tika's test: well-formed XML as far as an <html> in XHTML's namespace.
_XML_ATTRIBUTE = rb"""\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')"""
_XHTML_NAMESPACE = rb"""\s++xmlns\s*+=\s*+["']http://www\.w3\.org/1999/xhtml["']"""
_starts_as_xhtml = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml[^>]*+>)?(?:\s++|<!--.*?-->|<!DOCTYPE[^>]*+>)*+"
    rb"<html(?:%b)*?%b(?:%b)*+\s*+>" % (_XML_ATTRIBUTE, _XHTML_NAMESPACE, _XML_ATTRIBUTE),
    re.DOTALL,
).match
_starts_as_robots = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|#[^\r\n]*+)*+(?:user-agent|sitemap|disallow)\s*:", re.IGNORECASE
).match
_declared_type = re.compile(r"\s*([\w.+-]{1,100}/[\w.+-]{1,100})", re.ASCII).match
_SNIFFED_BYTES = 2048
_ROOT_BYTES = 8192  # an <html> tag can be long
_SIGNATURE_BYTES = 3072  # given more, filetype can recurse too deep on Zstandard's empty frames


def identify(body: bytes, content_type: str | None, url: str) -> str:
    """The bytes outrank the Content-Type header, which outranks the URL's suffix."""
    declared = _declared(content_type)
    if _starts_as_html(body, 0, _SNIFFED_BYTES):
        is_xhtml = is_sent_as_xml(content_type) or _starts_as_xhtml(body, 0, _ROOT_BYTES)
        return "application/xhtml+xml" if is_xhtml else "text/html"
    if found := _by_signature(body):
        # Office documents and e-books are zip files, and their declared type says more.
        packaged = found == "application/zip" and declared.startswith("application/")
        return declared if packaged and declared != _UNKNOWN else found
    if declared != "text/plain" and _starts_as_robots(body, 0, _SNIFFED_BYTES):
        return "text/x-robots"
    if declared in HTML_TYPES and _is_binary(body):
        return _UNKNOWN
    if declared != _UNKNOWN:
        return declared
    suffix = path_and_query(url).partition("?")[0].rpartition(".")[2].lower()
    return _types_by_suffix().get(f".{suffix}", _UNKNOWN if _is_binary(body) else "text/plain")


def is_sent_as_xml(content_type: str | None) -> bool:
    """Only the header makes a browser read a page by the rules of XML."""
    return _declared(content_type).endswith(("/xml", "+xml"))


def _by_signature(body: bytes) -> str | None:
    # Some signatures are two letters, and "BMW" is no bitmap.
    starts_as_text = body[:1].isascii() and not _is_binary(body[:16])
    if starts_as_text and not body.startswith(_PRINTABLE_SIGNATURES):
        return None
    found: str | None = filetype.guess_mime(body[:_SIGNATURE_BYTES])
    return found


def _is_binary(body: bytes) -> bool:
    if body.startswith((BOM_UTF16_BE, BOM_UTF16_LE)):
        return False
    start = body[:_SNIFFED_BYTES]
    binary_bytes = len(start) - len(start.translate(None, _BINARY_BYTES))
    return binary_bytes > _BINARY_SHARE * len(start)


@lru_cache(64)
def _declared(content_type: str | None) -> str:
    match = _declared_type(content_type or "")
    return match[1].lower() if match else _UNKNOWN


@cache
def _types_by_suffix() -> dict[str, str]:
    return MimeTypes().types_map[True]  # Python's own table, so every machine answers alike
