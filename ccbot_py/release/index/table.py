"""The URL Index: every CDXJ line as a Parquet row, in Common Crawl's columns."""

import glob
import uuid
from functools import lru_cache

import duckdb
from msgspec import Struct, json

from ccbot_py.archive.layout import SUBSETS
from ccbot_py.release.drafts import Drafts
from ccbot_py.urls.domains import public_suffix, registered_domain, reverse_host
from ccbot_py.urls.parts import host, is_ip, origin

MEMORY_LIMIT = "400MB"
_ROW_GROUP_ROWS = 50_000

_LABELS = ("tld", "2nd_last_part", "3rd_last_part", "4th_last_part", "5th_last_part")
_SUFFIXES = ("registry_suffix", "registered_domain", "private_suffix", "private_domain")
_HOST_COLUMNS = (
    *(f"url_host_{name}" for name in ("name", *_LABELS, *_SUFFIXES, "name_reversed")),
    "url_protocol",
    "url_port",
)
# Each column, and the SQL that makes it from the fields of a CDXJ line.
_COLUMNS = {
    "url_surtkey": "urlkey",
    "url": "url",
    **{name: name for name in _HOST_COLUMNS},
    "url_port": "url_port::INTEGER",
    "url_path": "split_part(url[path_start::INTEGER:], '?', 1)",
    "url_query": "CASE WHEN contains(url, '?') THEN url[instr(url, '?') + 1:] END",
    "fetch_time": "strptime(timestamp, '%Y%m%d%H%M%S')::TIMESTAMP_MS",
    "fetch_status": "status::SMALLINT",
    "fetch_redirect": "redirect",
    "content_digest": "digest",
    "content_mime_type": "mime",
    "content_mime_detected": '"mime-detected"',
    "content_charset": "charset",
    "content_languages": "languages",
    "content_truncated": "truncated",
    "warc_record_id": "unhex(replace(recordid, '-', ''))",
    "warc_filename": "filename",
    "warc_record_offset": '"offset"::INTEGER',
    "warc_record_length": "length::INTEGER",
    "warc_segment": "split_part(filename, '/', 4)",
}
_FIELDS = (
    *("urlkey", "timestamp", "path_start", *_HOST_COLUMNS),
    *("url", "mime", "mime-detected", "status", "digest", "length", "offset", "filename"),
    *("charset", "languages", "truncated", "redirect", "recordid"),
)
_SELECT = ", ".join(f"{sql} AS {name}" for name, sql in _COLUMNS.items())
_TYPES = ", ".join(f"'{name}': 'VARCHAR'" for name in _FIELDS)


class _Place(Struct, gc=False):
    url: str
    filename: str


_decode_place = json.Decoder(_Place).decode


def table_folder(crawl_id: str) -> str:
    return f"cc-index/table/cc-main/warc/crawl={crawl_id}"


class TablePart:
    """The rows of one index shard. They arrive sorted, and stream through DuckDB in that order."""

    def __init__(self, drafts: Drafts, crawl_id: str, number: int) -> None:
        self._drafts = drafts
        self._crawl_id = crawl_id
        self._number = number
        self._rows = {subset: drafts.temporary() for subset in SUBSETS}
        for path in self._rows.values():
            path.touch()

    def add(self, lines: list[bytes]) -> None:
        rows: dict[str, list[bytes]] = {subset: [] for subset in SUBSETS}
        for line in lines:
            key, timestamp, fields = line.split(b" ", 2)
            place = _decode_place(fields)
            rows[place.filename.split("/")[4]].append(
                b'{"urlkey":%b,"timestamp":"%b",%b,%b'
                % (json.encode(key.decode()), timestamp, _host_json(origin(place.url)), fields[1:])
            )
        for subset, path in self._rows.items():
            with path.open("ab") as file:
                file.write(b"".join(rows[subset]))

    def write(self, database: duckdb.DuckDBPyConnection) -> list[str]:
        """Draft one Parquet file a subset, and name them."""
        # The same name each time, so that a new file replaces the old one in a single step.
        name = f"part-{self._number:05d}-{uuid.uuid5(uuid.NAMESPACE_URL, self._crawl_id)}"
        filenames = []
        for subset, rows in self._rows.items():
            filename = f"{table_folder(self._crawl_id)}/subset={subset}/{name}.c000.zstd.parquet"
            database.execute(
                f"COPY (SELECT {_SELECT} FROM read_json($rows, columns={{{_TYPES}}},"
                " format='newline_delimited', hive_partitioning=false)) TO $target"
                f" (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {_ROW_GROUP_ROWS})",
                {"rows": glob.escape(str(rows)), "target": str(self._drafts.new(filename))},
            ).fetchall()
            rows.unlink()
            filenames.append(filename)
        return filenames


@lru_cache(4096)
def _host_json(url_origin: str) -> bytes:
    """The columns that depend only on a URL's origin, as the inside of a JSON object."""
    name = host(url_origin)
    protocol, _, authority = url_origin.partition("://")
    parts: dict[str, str | None] = {"name": name}
    if not is_ip(name):
        parts |= zip(_LABELS, reversed(name.split(".")), strict=False)
        parts |= zip(_SUFFIXES, (*_domain(name, False), *_domain(name, True)), strict=True)
        parts["name_reversed"] = reverse_host(name)
    columns = {f"url_host_{part}": value for part, value in parts.items()} | {
        "url_protocol": protocol,
        "url_port": authority[len(name) + 1 :] or None,
        "path_start": str(len(url_origin) + 1),
    }
    return json.encode(columns)[1:-1]


def _domain(name: str, private: bool) -> tuple[str | None, str | None]:
    # The Public Suffix List's default rule: an unlisted last label, such as `test`, is a suffix.
    suffix = public_suffix(name, private) or name.rpartition(".")[2]
    return suffix, registered_domain(name, private) if suffix != name else None
