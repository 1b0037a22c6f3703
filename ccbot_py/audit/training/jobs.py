"""What a check and its workers say to each other, as one line of JSON each way.

A worker's first line is its version of datatrove.
"""

from msgspec import Struct

from ccbot_py.audit.reports.model import Sifting


class UrlsJob(Struct, tag=True):
    """The answer has the rules that each URL fails, if it fails any."""

    urls: list[str]


class PageToSift(Struct, tag=True):
    """Where a page's record lies. The answer is a `SiftedPage`."""

    path: str
    offset: int
    length: int
    page_bytes: int = 0


class SiftedPage(Struct):
    characters: int  # of its WET text
    kept_characters: dict[str, int]  # by pipeline
    siftings: dict[str, Sifting]  # without FineWeb's URL and language steps
    extracted: str = ""  # the text whose language counts
