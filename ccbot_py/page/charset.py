"""A body's bytes as text, in a browser's order: byte order mark, header, `<meta>`, a guess."""

from w3lib.encoding import html_to_unicode

from ccbot_py.exchange import Exchange

# Python's codec names against Java's, which Common Crawl writes, where no rule gives them.
_JAVA_NAMES = {
    "big5hkscs": "Big5",
    "cp866": "IBM866",
    "cp874": "x-windows-874",
    "cp932": "Shift_JIS",
    "cp949": "EUC-KR",
    "euc_jp": "EUC-JP",
    "iso2022_jp": "ISO-2022-JP",
    "mac-cyrillic": "x-MacCyrillic",
    "mac-roman": "x-MacRoman",
    "utf-16-be": "UTF-16BE",
    "utf-16-le": "UTF-16LE",
}


def decode_body(exchange: Exchange) -> tuple[str, str]:
    """The name of the Python codec, and the text."""
    body = exchange.body
    if body[-5:].lower() == b"<meta":  # w3lib 2.6 panics on a page that is cut just there
        body += b" "
    return html_to_unicode(exchange.header("content-type"), body, url=exchange.url)


def charset_name(codec: str) -> str:
    by_rule = codec.upper().replace("ISO8859", "ISO-8859").replace("CP125", "windows-125")
    return _JAVA_NAMES.get(codec, by_rule)
