import gzip

import pytest

from ccbot_py.errors import UsageError
from ccbot_py.rank.graph import HostGraph
from ccbot_py.rank.publish import graph_name, write_graph
from ccbot_py.rank.ranks import read_positions

HEADER = "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\t#n_hosts\n"
ROWS = (
    "1\t3.1E7\t2\t0.0125\tcom.example\t40\n"
    "2\t2.9E7\t1\t0.02\tuk.co.shop\t3\n"
    "3\t1.0\t3\t4.2E-9\torg.other\t1\n"
)
CLEAN = HEADER + ROWS
WANTED = ["example.com", "shop.co.uk", "absent.org"]


def lines(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def read(path, content, domains=WANTED):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    positions = read_positions(path, domains)
    return [(positions.of(domain), positions.pagerank_of(domain)) for domain in domains]


def test_graphs_are_named_for_their_months():
    assert graph_name(["CC-MAIN-2026-21", "CC-MAIN-2026-25", "CC-MAIN-2026-30"]) == (
        "cc-main-2026-may-jun-jul"
    )
    assert graph_name(["CC-MAIN-2025-47", "CC-MAIN-2025-51", "CC-MAIN-2026-01"]) == (
        "cc-main-2025-26-nov-dec-jan"
    )


def test_the_published_files(tmp_path):
    graph = HostGraph.from_edges(
        ["a.org", "a.org", "a.org", "www.b.org", "b.org"],
        ["www.b.org", "www.b.org", "a.org", "b.org", "c.com"],
    )
    write_graph(tmp_path, ["CC-MAIN-2026-21"], HostGraph.from_edges([], []))
    ranks = write_graph(tmp_path, ["CC-MAIN-2026-21"], graph)
    folder = tmp_path / "projects/hyperlinkgraph/cc-main-2026-may"

    def part(kind):
        (path,) = lines(folder / f"host/cc-main-2026-may-host-{kind}.paths.gz")
        return lines(tmp_path / path)

    assert part("vertices") == ["0\tcom.c", "1\torg.a", "2\torg.b", "3\torg.b.www"]
    assert part("edges") == ["1\t3", "2\t0", "3\t2"]
    stem = "domain/cc-main-2026-may-domain"
    assert lines(folder / f"{stem}-vertices.txt.gz") == [
        "0\tcom.c\t1",
        "1\torg.a\t1",
        "2\torg.b\t2",
    ]
    assert lines(folder / f"{stem}-edges.txt.gz") == ["1\t2", "2\t0"]
    assert ranks == folder / f"{stem}-ranks.txt.gz"
    assert lines(ranks)[0] + "\n" == HEADER
    rows = [line.split("\t") for line in lines(ranks)[1:]]
    assert sum(float(row.pop(3)) for row in rows) == pytest.approx(1)
    assert rows == [
        ["1", "1.5", "1", "com.c", "1"],
        ["2", "1.0", "2", "org.b", "2"],
        ["3", "0.0", "3", "org.a", "1"],
    ]
    assert len(list(folder.rglob("*.*"))) == 8
    assert read_positions(ranks, ["b.org"]).of("b.org") == 2
    host_ranks = folder / "host/cc-main-2026-may-host-ranks.txt.gz"
    assert read_positions(host_ranks, ["a.org"]).of("a.org") == 4


def test_small_numbers_are_spelled_as_java_does(tmp_path):
    graph = HostGraph.from_edges([], [], [f"h{n}.org" for n in range(2048)])
    ranks = write_graph(tmp_path, ["CC-MAIN-2026-21"], graph)
    assert lines(ranks)[1] == "1\t0.0\t1\t4.8828125E-4\torg.h0\t1"


UNTIDY = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no header": ROWS,
    "BOM and no header": "\ufeff" + ROWS,
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n \n\t\t\t\t\t\n"),
    "title and comments": "Top domains\n# of May\n" + CLEAN + "# the end\n" + HEADER,
    "commas": CLEAN.replace("\t", ","),
    "semicolons": CLEAN.replace("\t", ";").replace("0.0", "0,0"),
    "quotes": "".join('"' + row.replace("\t", '"\t"') + '"\n' for row in CLEAN.splitlines()),
    "padding and capitals": CLEAN.replace("\t", " \t ").upper(),
    "other order": "".join("\t".join(row.split("\t")[::-1]) + "\n" for row in CLEAN.splitlines()),
}


@pytest.mark.parametrize("text", UNTIDY.values(), ids=UNTIDY)
def test_untidy_saves_read_like_the_clean_file(tmp_path, text):
    assert read(tmp_path / "ranks.txt", text) == [(1, 2), (2, 1), (4, 4)]


def test_gzip_and_an_awkward_name(tmp_path):
    (tmp_path / "it's 1.txt.gz").write_bytes(b"another file")
    content = gzip.compress(CLEAN.encode())
    assert read(tmp_path / "it's [1].txt.gz", content) == [(1, 2), (2, 1), (4, 4)]
    assert read(tmp_path / "ranks.gz", content, domains=[]) == []


def test_in_host_ranks_a_domain_stands_where_its_best_host_does(tmp_path):
    names = ["com.examples", "com.example.www", "uk.co.shop.a.b", "com.example", "uk.co.x"]
    text = "".join(f"{n}\t1.0\t{6 - n}\t0.1\t{name}\n" for n, name in enumerate(names, 1))
    assert read(tmp_path / "ranks.txt", text) == [(2, 2), (3, 3), (6, 6)]


MANY = gzip.compress(
    (HEADER + "".join(f"{n}\t1\t{n}\t1\tcom.d{n}\t1\n" for n in range(1, 9999))).encode()
)
FAULTS = {
    "empty": ("r.txt", "", "not a ranks file"),
    "vertices": ("r.txt", "0\tcom.example\t3\n", "not a ranks file"),
    "header alone": ("r.txt", HEADER, "no rows"),
    "word": ("r.txt", CLEAN + "\nfour\t1\t4\t1\torg.x\t1\n", "line 6: #harmonicc_pos is 'four'"),
    "fraction": (
        "r.txt",
        CLEAN + "1.234\t1\t4\t1\torg.x\t1\n",
        "line 5: #harmonicc_pos is '1.234'",
    ),
    "error cell": ("r.txt", CLEAN + "#REF!\t1\t4\t1\torg.x\t1\n", "line 5: .*#REF!"),
    "zero": ("r.txt", CLEAN + "4\t1\t0\t1\torg.x\t1\n", "line 5: .* #pr_pos is '0'"),
    "short row": ("r.txt", CLEAN + "4\t1.0\t4", "line 5: .* #host_rev is ''"),
    "UTF-16": ("r.txt", CLEAN.encode("utf-16"), "UTF-8"),
    "not gzip": ("r.gz", CLEAN, "Not a gzipped file"),
    "half a download": ("r.gz", MANY[: len(MANY) // 2], "cannot read"),
}


@pytest.mark.parametrize(("name", "content", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path / name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        read_positions(tmp_path / "none.txt", WANTED)


def test_a_file_read_in_pieces_gives_each_domain_its_best_host(tmp_path, monkeypatch):
    monkeypatch.setattr("ccbot_py.rank.ranksfile.PIECE_BYTES", 100)
    rows = [f"{n}\t1.0\t{41 - n}\t0.1\torg.d{n % 2}.h{n}\n" for n in range(1, 41)]
    header = "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\n"
    (tmp_path / "ranks.txt").write_text(header + "".join(rows), encoding="utf-8")
    positions = read_positions(tmp_path / "ranks.txt", ["d0.org", "d1.org"])
    assert positions.known == {"d0.org": (2, 1), "d1.org": (1, 2)}
    assert positions.of("other.org") == 41
