"""An .xlsx file lists each text once, and its cells hold only the numbers of their texts.

So a first name and the surname beside it may stand far apart in the file.
"""

import re
from zipfile import ZipFile

_TEXTS, _SHEETS = "xl/sharedStrings.xml", "xl/worksheets/"
_LONGEST = 80  # bytes of a text, or a small file could grow huge; the list has all of it
_CELL = re.compile(rb'( t="s"[^<>]{0,200}+>\s*+<v>)(\d{1,9})')
_TAG = re.compile(rb"<[^<>]*+>")


def with_cells_in_place(archive: ZipFile) -> list[bytes]:
    """The files of any zip file."""
    listed = archive.read(_TEXTS) if _TEXTS in archive.namelist() else b""
    texts = [_TAG.sub(b"", each)[:_LONGEST] for each in listed.split(b"</si>")]

    def filled(cell: re.Match[bytes]) -> bytes:
        number = int(cell[2])
        return cell[1] + texts[number] if number < len(texts) else cell[0]

    files = []
    for member in archive.infolist():
        data = archive.read(member)
        if member.filename.startswith(_SHEETS):
            data = _CELL.sub(filled, data).replace(b"</c>", b" ")
        files.append(data)
    return files
