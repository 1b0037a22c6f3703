"""Office documents and e-books, which are zip files of XML."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from zipfile import ZipFile

# The files that have what the author wrote, and no picture, style or template.
is_authored = re.compile(
    r"word/(?:document\d*|footnotes|endnotes)\.xml|ppt/(?:slides|notesSlides)/\w+\.xml"
    r"|xl/(?:sharedStrings|worksheets/\w+)\.xml|content\.xml|(?!__MACOSX/).*\.x?html?"
).fullmatch
_TEXTS, _SHEETS = "xl/sharedStrings.xml", "xl/worksheets/"
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LONGEST = 32  # bytes of a cell, about those of its markup; the list has all of its text
_CELL = re.compile(rb'<c [^<>]{0,200}?t="s"[^<>]{0,200}+>\s*+<v>(\d{1,9})</v>')
_TAG = re.compile(rb"<[^<>]*+>")


def authored_size(body: bytes) -> int:
    """In bytes as packed, which is known without unpacking."""
    with ZipFile(io.BytesIO(body)) as archive:
        return sum(each.compress_size for each in archive.infolist() if is_authored(each.filename))


def files_in(archive: ZipFile, is_wanted: Callable[[str], object]) -> Iterator[bytes]:
    """A spreadsheet lists each text once, and its cells hold only their numbers.

    So a first name and the surname beside it may stand far apart, until the cells are filled.
    """
    listed = archive.read(_TEXTS) if _TEXTS in archive.namelist() else b""
    texts = [_TAG.sub(b"", each)[:_LONGEST] for each in listed.split(b"</si>")]

    def filled(cell: re.Match[bytes]) -> bytes:
        number = int(cell[1])
        return texts[number] if number < len(texts) else cell[0]

    for member in archive.infolist():
        if not is_wanted(member.filename):
            continue
        data = archive.read(member)
        if is_authored(member.filename) and b"\0" in data and not data.startswith(_UTF16):
            raise ValueError(f"{member.filename} is no markup, as in a book with DRM")
        if member.filename.startswith(_SHEETS):
            data = _CELL.sub(filled, data).replace(b"</c>", b" ")
        yield data
