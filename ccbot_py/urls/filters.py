"""URL filters: which links are not worth a request."""

import re
from typing import Protocol

from ccbot_py.urls.parts import path_and_query

_SUFFIXES_BY_KIND = {
    "image": "apng avif bmp eps gif heic ico jfif jpeg jpg png psd svg svgz tif tiff webp wmf",
    "audio": "aac aif aiff flac m4a mid midi mp3 oga ogg opus wav wma",
    "video": "3gp avi flv m4v mkv mov mp4 mpeg mpg ogv swf webm wmv",
    "font": "eot otf ttc ttf woff woff2",
    "archive": "7z bz2 cab gz iso jar rar sit tar tbz2 tgz txz xz zip zst",
    "program": "apk deb dll dmg exe msi rpm",
    "style or script": "css js mjs",
}
_SUFFIXES = frozenset(" ".join(_SUFFIXES_BY_KIND.values()).split())
# One segment three times with another between each: the mark of a relative link that loops.
_LOOP = re.compile(r"(/[^/]++)/[^/]++\1/[^/]++\1/")


class UrlFilter(Protocol):
    def refusal(self, url: str) -> str | None:
        """A short reason code if the normalised URL is not to be crawled, else None."""


class StockFilter:
    """Nutch's stock suffix and trap rules. URLs with queries pass, as they do at Common Crawl."""

    def refusal(self, url: str) -> str | None:
        path = path_and_query(url).partition("?")[0]
        if path.rpartition(".")[2].lower() in _SUFFIXES:
            return "suffix"
        if path.count("/") > 5 and _LOOP.search(path):
            return "trap"
        return None
