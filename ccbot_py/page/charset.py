"""A body's bytes as text, in a browser's order: byte order mark, header, `<meta>`, a guess."""

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from ccbot_py.exchange import Exchange
from ccbot_py.page.media import is_sent_as_xml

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
    content_type = exchange.header("content-type")
    codec = http_content_type_encoding(content_type) or _declared_in(body, content_type)
    if not codec and _is_mostly_utf8(body):
        codec = "utf-8"
    # A byte order mark outranks the codec. With neither, w3lib guesses as Firefox does.
    return html_to_unicode(codec and f"text/html; charset={codec}", body, url=exchange.url)


def _declared_in(body: bytes, content_type: str | None) -> str | None:
    """w3lib takes the first declaration, but in HTML a `<meta>` outranks `<?xml`."""
    if body.startswith(b"<?xml") and not is_sent_as_xml(content_type):
        in_meta = html_body_declared_encoding(body.removeprefix(b"<?xml"))
        if in_meta:
            return in_meta
    return html_body_declared_encoding(body)


def _is_mostly_utf8(body: bytes) -> bool:
    """Detectors rule UTF-8 out at its first bad byte, as in a teaser that was cut by length.

    Text in another charset seldom forms a UTF-8 character, so there the bad bytes far outnumber
    the good characters.
    """
    text = body.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= bad > 0


def charset_name(codec: str) -> str:
    by_rule = codec.upper().replace("ISO8859", "ISO-8859").replace("CP125", "windows-125")
    return _JAVA_NAMES.get(codec, by_rule)
