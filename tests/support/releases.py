"""Read a release as an outsider would, and run `ccbot serve` on it."""

import gzip
import http.client
import io
import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import duckdb
from warcio.archiveiterator import ArchiveIterator

from tests.support.cli import start_ccbot


def index_lines(root):
    shards = sorted(root.glob("cc-index/collections/*/indexes/cdx-*.gz"))
    return [line for path in shards for line in gzip.decompress(path.read_bytes()).splitlines()]


def index_rows(root):
    parts = (line.decode().split(" ", 2) for line in index_lines(root))
    return [{"urlkey": key, "timestamp": time, **json.loads(rest)} for key, time, rest in parts]


def table_rows(root, select="*", rest=""):
    files = [str(path) for path in sorted(root.glob("cc-index/table/cc-main/warc/*/*/*.parquet"))]
    with duckdb.connect() as database:
        sql = f"SELECT {select} FROM read_parquet(?, hive_partitioning=true) {rest}"
        result = database.execute(sql, [files])
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def headers_at(root, filename, offset, length):
    """The WARC headers of the one whole record that these bytes must be."""
    with (root / filename).open("rb") as file:
        file.seek(int(offset))
        whole = gzip.decompress(file.read(int(length)))
    (headers,) = [record.rec_headers for record in ArchiveIterator(io.BytesIO(whole))]
    return headers


class Server:
    def __init__(self, port, process=None):
        self.process = process
        self.port = port
        self.address = f"http://127.0.0.1:{port}"

    def get(self, path, method="GET", headers=(), **query):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            target = f"{path}?{urlencode(query, doseq=True)}" if query else path
            connection.request(method, target, headers=dict(headers))
            response = connection.getresponse()
            response.body = response.read()
        return response


@contextmanager
def serving(root, prelude=""):
    """`prelude` is Python to run in the server first."""
    args = ["serve", "--port", "0", "--dir", str(root)]
    if prelude:
        command = [sys.executable, "-c", f"{prelude}import ccbot_py.__main__", *args]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
    else:
        process = start_ccbot(*args)
    with process:
        try:
            line = process.stderr.readline()
            port = re.search(r"http://127\.0\.0\.1:(\d+)", line)
            assert port, line + process.stderr.read()
            yield Server(int(port[1]), process)
        finally:
            process.terminate()
