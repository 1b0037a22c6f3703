import base64
import csv
import io

import lxml.html
import pytest
from matplotlib.image import imread

from ccbot_py.errors import RunError
from ccbot_py.funnel.counts import Funnel
from ccbot_py.funnel.plots import STATUS_COLOURS
from ccbot_py.funnel.published import COMMON_CRAWL
from ccbot_py.funnel.stats import status_table, write_files, write_stats
from ccbot_py.funnel.tables import csv_files

SMALL = Funnel(
    "CC-MAIN-2026-30",
    fetch_list=4,
    fetch_total=4,
    status={"success": 3, "failed": 1},
    reasons={"success": {"ok": 3}, "failed": {"<b>odd</b>": 1}},
)


def test_common_crawls_counters_give_its_published_rows():
    files = {name: text.splitlines() for name, text in csv_files([COMMON_CRAWL]).items()}
    crawl = "CC-MAIN-2026-47"
    statuses, states = files.pop("fetch_status_percentage.csv"), files.pop("crawldb_status.csv")
    assert files == {
        "metrics.csv": [
            "crawl,fetch denied,fetch failed,fetch list,fetch notmodified,fetch redirect,"
            "fetch skipped,fetch success,fetch total,pages released",
            f"{crawl},197938303,188041094,3249229031,14357704,285029265,567418523,2221861231,"
            "3474646120,0",
        ],
        "url_protocols_percentage.csv": ["crawl,http,https", f"{crawl},135958440.0,2059599939.0"],
        "http_protocol_version.csv": [
            "crawl,h2,http/1.0,http/1.1",
            f"{crawl},2104654943,1223186,527624149",
        ],
        "tls_protocol_version.csv": [
            "crawl,(no SSL/TLS),TLSv1.2,TLSv1.3",
            f"{crawl},194942742,209410856,2229148680",
        ],
        "ip_address_version.csv": ["crawl,IPv4,IPv6", f"{crawl},1756651434,876850844"],
    }
    assert statuses[0] == ",crawl,size,percentage,type"
    assert [(row[4], round(float(row[3]), 2)) for row in csv.reader(statuses[1:])] == [
        ("success", 63.94),
        ("notmodified", 0.41),
        ("redirect", 8.2),
        ("failed", 5.41),
        ("denied", 5.7),
        ("skipped", 16.33),
    ]
    assert states[:2] == [",crawl,date,type,size", f"0,{crawl},2026-11-16,unfetched,4131172635.0"]
    assert sum(float(row[4]) for row in csv.reader(states[1:])) == 23_717_087_416


def test_the_table_sets_our_shares_beside_theirs():
    lines = status_table([SMALL, Funnel("CC-MAIN-2026-31")]).text().splitlines()
    assert [" ".join(line.split()) for line in lines[1:5]] == [
        "crawl total success notmodified redirect failed denied skipped",
        "CC-MAIN-2026-30 4 75.0% 0.0% 0.0% 25.0% 0.0% 0.0%",
        "CC-MAIN-2026-31 0 0.0% 0.0% 0.0% 0.0% 0.0% 0.0%",
        "Common Crawl 63.9% 0.4% 8.2% 5.4% 5.7% 16.3%",
    ]


def test_the_page_stands_alone_and_the_picture_shows_the_shares(tmp_path):
    page = lxml.html.parse(write_stats(tmp_path, [Funnel("CC-MAIN-2026-26"), SMALL]))
    names = {path.stem for path in tmp_path.glob("*.csv")}
    assert len(names) == 7
    assert (
        set(page.xpath("//figure/@id")) == {path.stem for path in tmp_path.glob("*.png")} == names
    )
    assert all(url.startswith("data:") for url in page.xpath("//@src | //@href"))
    assert "<b>odd</b>" in page.xpath("//td/text()")

    (source,) = page.xpath("//figure[@id='fetch_status_percentage']/img/@src")
    pixels = imread(io.BytesIO(base64.b64decode(source.partition(",")[2])))
    ours = (pixels[:, : pixels.shape[1] * 2 // 3, :3] * 255).round()
    area = {
        status: (ours == list(bytes.fromhex(colour[1:]))).all(axis=2).sum()
        for status, colour in STATUS_COLOURS.items()
    }
    assert area["success"] / area["failed"] == pytest.approx(3, rel=0.1)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "stats").write_text("a file of the user's", encoding="utf-8")
    with pytest.raises(RunError, match="cannot write to"):
        write_files(tmp_path / "stats", {"metrics.csv": ""})
