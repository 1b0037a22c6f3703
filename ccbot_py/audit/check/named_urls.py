"""The URLs that a text names in any way, where the crawl follows only links."""

import re
from html import unescape
from urllib.parse import unquote

from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.page.signals.documents import readable_text
from ccbot_py.urls.normalize import resolve, resolve_all

_ENDING = r"\.(?:(?:geo)?json|xml|txt|md|html?|csv|pdf|docx|xlsx)"
_START = r"""(?:(?<=[("'`<>= ])|(?=http))"""  # of each form; to test it first is far quicker
_FORMS = "|".join(
    (
        r"""(?<=\]\()[^\s()]++""",  # in Markdown
        r"""(?<= std:doc -1 )\S++""",  # in Sphinx's objects.inv
        r"""(?<=\]: )[\w./-]*[./][^\s()]++""",
        rf"""(?<=["'])(?:https?:/)?/[^"'<>\\\n]{{1,300}}{_ENDING}(?=["'])""",  # with spaces
        r"""https?://[^\s"'<>\\]++""",
        r"""(?<=["'`>])/[^\s"'`<>\\/][^\s"'`<>\\]*+(?=["'`<>])""",
        r"""(?<=<)/[^\s"'`<>\\]++(?=>;)""",  # in a Link header
        r"""(?<=\w=)\.{0,2}/[^\s"'`<>\\/][^\s"'`<>\\]*+""",  # an attribute without quotes
        r"""(?:(?<=\ssrc=["'])|(?<=\sdata=["'])|(?<=-get=["']))[^\s"'<>]++""",
        r"""(?<=["'`])(?:\?\w++=|\.\.?/)[^\s"'`<>\\]*+(?=["'`])""",
        rf"""(?<=["'`=])[\w/.-]{{1,300}}{_ENDING}(?=["'`\s>])""",
    )
)
_URL = re.compile(f"{_START}(?:{_FORMS})")
_FILE_IN_A_QUERY = re.compile(
    rf"[?&]\w++=((?:/|%2F|\.\.|http)[^&]*{_ENDING})(?=&|$)"
)  # of a viewer
_SCRIPT = re.compile(r"""<script\s[^<>]*?\bsrc=["']?([^\s"'<>]++)""")
_IMPORT = re.compile(r"""(?:\bimport|\bfrom|\.register)[\s(]*+["'`]([\w./-]{1,300}\.m?js)["'`]""")
_HREF = re.compile(r"""\s(?:href|src|content)=["']?([^\s"'<>]++)""")
_FILE = rf"""\s*["'`]([\w:/.-]{{1,300}}{_ENDING})["'`]"""
# A file that a script only reads, with a plain fetch() or a library's getter.
_READ_FILE = re.compile(rf"(?:fetch(?=\([^,)]{{0,310}}\))|\.get|getJSON|\.json|\.csv)\({_FILE}")
# One that it reads unless the options around it say otherwise, or that Workbox precaches.
_FILE_WITH_OPTIONS = re.compile(rf"""(?:fetch\(|url"?:|ajax:){_FILE}""")
_SENDING_METHOD = r"\b(?:method|type)\W{1,5}(?:post|put|patch|delete)\b"
_sends = re.compile(_SENDING_METHOD, re.IGNORECASE).search
_OPTIONS = 300  # characters, before and after the file
# Where a form, a button or a script sends something.
_FOR_SENDING = re.compile(
    r"""(?i)<form\s[^<>]*?method=["']?post[^<>]*+>"""
    r"""|\s(?:formaction|(?:data-)?hx-(?:post|put|patch|delete))=["']?[^\s"'<>]*+"""
    r"""|\.(?:post|put|patch|delete)\(\s*["'`][^\s"'`]*+"""
    rf"""|fetch\(\s*["'`][^\s"'`]*+["'`]\s*,(?=\s*+[^{{]|[^;]{{0,{_OPTIONS}}}?{_SENDING_METHOD})"""
)


def urls_in(exchange: Exchange, media_type: str) -> list[str]:
    source = _FOR_SENDING.sub("", readable_text(exchange, media_type))
    if exchange.url.endswith(".csv"):
        source = '"' + re.sub(r"[,;\r\n]", '"', source) + '"'
    urls = _matching(_URL, f"{source}\n{exchange.header('link') or ''}", exchange.url)
    shown = [(url, file) for url in urls for file in _FILE_IN_A_QUERY.findall(url)]
    return urls + list(filter(None, (resolve(url, unquote(file)) for url, file in shown)))


def references_in(page: Exchange) -> list[str]:
    """What its tags and headers name, and nothing that only a script uses."""
    in_headers = "\n".join(value for name, value in page.headers if name.lower() == "link")
    return _matching(_HREF, decode_body(page)[1], page.url) + _matching(_URL, in_headers, page.url)


def scripts_in(page: Exchange) -> list[str]:
    return _matching(_SCRIPT, decode_body(page)[1], page.url)


def scripts_named_in(exchange: Exchange) -> list[str]:
    """Modules that it imports, and its service worker."""
    return _matching(_IMPORT, decode_body(exchange)[1], exchange.url)


def data_files_in(script: Exchange, page: str) -> list[str]:
    """To request its other URLs might change something. `page` is one that loads it."""
    source = decode_body(script)[1].replace("\\/", "/")
    names = _READ_FILE.findall(source)
    for found in _FILE_WITH_OPTIONS.finditer(source):
        before = source[max(found.start() - _OPTIONS, 0) : found.start()].rpartition(";")[2]
        after = source[found.end() : found.end() + _OPTIONS].partition(";")[0]
        if not _sends(before + after):
            names.append(found[1])
    return [url for url in resolve_all(page, list(dict.fromkeys(names))) if url]


def _matching(pattern: re.Pattern[str], source: str, base: str) -> list[str]:
    named = dict.fromkeys(pattern.findall(unescape(source.replace("\\/", "/"))))
    return [url for url in resolve_all(base, list(named)) if url]
