"""Common Crawl's own clients, unchanged, on a real crawl of the Apache manual."""

import json

import pytest
import surt
from warcio.archiveiterator import ArchiveIterator

from tests.support import needs
from tests.support.cli import ccbot_json
from tests.support.clients import pywb, run_client
from tests.support.releases import Server, headers_at, index_rows, serving, table_rows

SITE = "https://manual.example.org"
KOREAN = f"{SITE}/ko/bind.html"
READ_WITH_DATATROVE = """
import json, sys
from datatrove.pipeline.readers import WarcReader
reader = WarcReader(sys.argv[1], glob_pattern=f"crawl-data/*/segments/*/{sys.argv[2]}/*.gz")
print(json.dumps({doc.metadata["url"]: "주소와 포트" in doc.text for doc in reader.run()}))
"""


class Crawl:
    def __init__(self, root):
        manual = needs.folder(needs.APACHE_DOC)
        self.root = root
        self.funnel = ccbot_json("crawl", manual, "--as", SITE, "-d", root)
        self.id = self.funnel["crawl"]
        self.rows = index_rows(root)
        self.pages = [row for row in self.rows if "/warc/" in row["filename"]]


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return Crawl(tmp_path_factory.mktemp("apache"))


def test_every_line_and_row_leads_to_its_record(crawl):
    assert len(crawl.pages) == crawl.funnel["status"]["success"] > 1000
    table = table_rows(crawl.root)
    assert len(table) == len(crawl.rows)
    by_id = {row["warc_record_id"].hex(): row for row in table}
    for line in crawl.rows:
        place = (line["filename"], int(line["offset"]), int(line["length"]))
        headers = headers_at(crawl.root, *place)
        assert headers["WARC-Record-ID"] == f"<urn:uuid:{line['recordid']}>"
        assert headers["WARC-Payload-Digest"] == f"sha1:{line['digest']}"
        row = by_id[line["recordid"].replace("-", "")]
        assert (row["warc_filename"], row["warc_record_offset"], row["warc_record_length"]) == place
        assert headers["WARC-Target-URI"] == line["url"] == row["url"]
        assert surt.surt(line["url"]) == line["urlkey"] == row["url_surtkey"]


def test_duckdb_reads_charsets_and_languages(crawl):
    def counts(column):
        rows = table_rows(
            crawl.root, f"{column} AS k, count(*) AS n", "WHERE subset='warc' GROUP BY k"
        )
        return {row["k"]: row["n"] for row in rows}

    assert {"UTF-8", "EUC-KR"} <= set(counts("content_charset"))
    pytest.importorskip("pycld2")
    main_languages = counts("split_part(content_languages, ',', 1)")
    assert all(main_languages[code] >= 10 for code in ("eng", "fra", "jpn", "kor", "tur"))


def test_cdx_toolkit(crawl, tmp_path):
    env = {"CDXT_DEFAULT_MIN_RETRY_INTERVAL": "0", "CDXT_MAX_ERRORS": "0", "NO_PROXY": "127.0.0.1"}
    with serving(crawl.root) as server:

        def cdxt(*args):
            # Never --cc or --crawl: either would send it to the real Common Crawl.
            source = f"{server.address}/{crawl.id}-index"
            return run_client("cdxt", "--source", source, *args, env=env, cwd=tmp_path)

        lines = cdxt("iter", "--jsonl", "*.example.org").splitlines()
        assert [json.loads(line)["url"] for line in lines] == [row["url"] for row in crawl.rows]
        assert cdxt("iter", "absent.example.org/*") == ""
        assert KOREAN in cdxt("--get", "iter", KOREAN)
        assert abs(int(cdxt("size", f"{SITE}/*")) - len(crawl.rows)) <= 3000
        cdxt("warc", "--warc-download-prefix", server.address, f"{SITE}/ko/ssl/*")
    (extract,) = tmp_path.glob("*.warc.gz")
    with extract.open("rb") as file:
        _, *saved = [
            (record.rec_headers["WARC-Target-URI"], record.content_stream().read())
            for record in ArchiveIterator(file)
        ]
    assert len(saved) >= 5
    for url, body in saved:
        assert body == (needs.APACHE_DOC / url.removeprefix(f"{SITE}/")).read_bytes()


def test_pywb_queries_and_replays_the_tree_in_place(crawl, tmp_path):
    (row,) = (row for row in crawl.pages if row["url"] == KOREAN)
    with pywb(crawl.root, tmp_path) as port:
        found = Server(port).get(f"/{crawl.id}-index", url=f"{SITE}/ko/*", output="json")
        replay = Server(port).get(f"/{crawl.id}/{row['timestamp']}id_/{KOREAN}")
    expected = [
        row["url"] for row in crawl.rows if row["urlkey"].startswith("org,example,manual)/ko/")
    ]
    assert [json.loads(line)["url"] for line in found.body.splitlines()] == expected
    assert replay.body == (needs.APACHE_DOC / "ko/bind.html").read_bytes()


@pytest.mark.parametrize("kind", ["warc", "wet"])
def test_datatrove(crawl, kind):
    output = run_client("python", "-c", READ_WITH_DATATROVE, crawl.root, kind)
    has_korean_title = json.loads(output)
    assert has_korean_title[KOREAN]
    # It guesses charsets and sniffs text for itself, and skips a page where that fails.
    html = {row["url"] for row in crawl.pages if row["mime-detected"] == "text/html"}
    assert set(has_korean_title) <= html
    assert len(has_korean_title) >= 0.98 * len(html)
