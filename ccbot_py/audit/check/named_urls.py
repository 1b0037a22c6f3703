"""The URLs that a text names in any way, where the crawl follows only links."""

import re
from html import unescape

from ccbot_py.exchange import Exchange
from ccbot_py.page.charset import decode_body
from ccbot_py.urls.normalize import resolve_all

_ENDING = r"\.(?:json|xml|txt|md|html?|csv|pdf|docx|xlsx)"
_URL = re.compile(
    "|".join(
        (
            r"""(?<=\]\()[^\s()]++""",  # in Markdown
            rf"""(?<=["'])(?:https?:/)?/[^"'<>\\\n]{{1,300}}{_ENDING}(?=["'])""",  # with spaces
            r"""https?://[^\s"'<>\\]++""",
            r"""(?<=["'`<>])/[^\s"'`<>\\/][^\s"'`<>\\]*+(?=["'`<>])""",
            r"""(?<=\w=)\.{0,2}/[^\s"'`<>\\/][^\s"'`<>\\]*+""",  # an attribute without quotes
            r"""(?:(?<=\ssrc=["'])|(?<=\sdata=["'])|(?<=-get=["']))[^\s"'<>]++""",
            r"""(?<=["'`])(?:\?\w++=|\.\.?/)[^\s"'`<>\\]*+(?=["'`])""",
            rf"""(?<=["'`=])[\w/.-]{{1,300}}{_ENDING}(?=["'`\s>])""",
        )
    )
)
_SCRIPT = re.compile(r"""<script\s[^<>]*?\bsrc=["']?([^\s"'<>]++)""")
_DATA_FILE = re.compile(rf"""["'`](\.{{0,2}}/[\w/.-]{{1,200}}{_ENDING})["'`?]""")


def urls_in(exchange: Exchange) -> list[str]:
    return _matching(_URL, exchange)


def scripts_in(page: Exchange) -> list[str]:
    return _matching(_SCRIPT, page)


def data_files_in(script: Exchange) -> list[str]:
    """To request its other URLs might change something."""
    return _matching(_DATA_FILE, script)


def _matching(pattern: re.Pattern[str], exchange: Exchange) -> list[str]:
    source = unescape(decode_body(exchange)[1].replace("\\/", "/"))
    source += exchange.header("link") or ""
    named = list(dict.fromkeys(pattern.findall(source)))
    return [url for url in resolve_all(exchange.url, named) if url]
