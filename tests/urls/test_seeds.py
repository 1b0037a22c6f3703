import pytest

from ccbot_py.errors import UsageError
from ccbot_py.urls.seeds import Seed, read_seeds

A, B = "https://a.test/", "https://b.test/x,y;z"


@pytest.fixture
def read(tmp_path):
    def read(content, name="seeds.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_seeds(path))

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n\ufeff{B}\r\n",
        f"{A}\r{B}\r",
        f"# mine\n  {A}  # home\n\t\n{B}#part\n",
        f"URL\n{A}\n{B}\n",
        "a.test\nb.test/x,y;z\n",
        f"\"{A}\"\n'{B}'\n",
        f"<{A}>\n“{B}”\n",
        f'{A},,\n,,\n"{B}",,\n',
        f'Title,Page URL,Clicks\n"Home, sweet",{A},3\nOther,"{B}",4\n',
        f'Address;Status Code\n{A};200\n"{B}";200\n',
        f'sep=;\nurl;note\n{A};"see\nhttps://c.test/\ntoo"\n"{B}";\n',
        f"id\turl\n1\t{A}\n2\t{B}\n",
        f"{A}\tHome page\n{B}\tsource=list\n",
    ],
)
def test_ways_to_save_the_same_list(read, text):
    assert read(text) == [Seed(A), Seed(B)]


def test_a_csv_file_needs_no_header(read):
    assert read(f'{A},Home page\n"{B}",Other\n', "seeds.csv") == [Seed(A), Seed(B)]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\tnutch.score=2.5\tnutch.fetchInterval=60\n",
        f"{A}  nutch.fetchInterval=60 nutch.score=2.5 # spaces\n",
        f"{A},nutch.score=2.5,nutch.fetchInterval=60\n",
        f"{A};nutch.score=2.5;nutch.fetchInterval=60\n",
        f"url,nutch.score,nutch.fetchInterval\n{A},2.5,60\n",
    ],
)
def test_settings(read, text):
    assert read(text) == [Seed(A, 2.5, 60)]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("ftp://a.test/", "'ftp://a.test/' is not"),
        (f'"{A}', "a quote is never closed"),
        ("url", "'url' is not"),
        (f"{A} {B}", "one URL a line"),
        (f"{A},{B}", "one URL a line"),
        (f"{A}\t{B}", "one URL a line"),
        (f"{A}\tnutch.score=1,5", "nutch.score must be a number"),
        (f"{A}\tnutch.score=nan", "nutch.score must be a number"),
        (f"{A}\tnutch.score=", "nutch.score must be a number"),
        (f"{A}\tnutch.scor=1", "unknown setting 'nutch.scor'"),
        pytest.param(A + "a" * 5000, "longer than 4096", id="long"),
    ],
)
def test_errors_name_the_file_and_line(read, line, complaint):
    with pytest.raises(UsageError, match=rf"seeds\.txt, line 3: .*{complaint}"):
        read(f"{A}\n\n{line}\n")


def test_another_encoding_is_refused_by_name(read):
    with pytest.raises(UsageError, match="save it as UTF-8"):
        read(A.encode("utf-16"))


@pytest.mark.parametrize(
    "line",
    [
        "https://ann:hunter2@b.test/",
        "ann:hunter2@b.test",
        '"https://ann:hunter2@b.test/",a note',
        "https://ann:hunter2/x@b.test/",
        "https://ann:123/hunter2@b.test/ another",
        f"https://ann:hunter2{'x' * 190}/@b.test/",
        f"{A} https://ann:hunter2{'x' * 100}@b.test/",
    ],
)
def test_a_password_is_neither_dropped_nor_shown(read, line):
    with pytest.raises(UsageError, match="line 2") as raised:
        read(f"{A}\n{line}\n")
    assert "hunter2" not in str(raised.value)


def test_an_at_sign_in_a_path_is_no_password(read):
    assert read("https://a.test/@ann\n") == [Seed("https://a.test/@ann")]
