"""A password goes to its server, and nowhere else."""

import gzip

import pytest

from ccbot_py import UsageError
from ccbot_py.errors import masked
from tests.support.cli import ccbot
from tests.support.webs import Reply, Web, crawl, page, states

TOKEN = "bWU6c2VzYW1l"  # me:sesame


def locked_web():
    def reply(sent):
        return page("/1") if sent.get("Authorization") == f"Basic {TOKEN}" else Reply(401)

    return Web(fallback=lambda url: reply)


@pytest.mark.parametrize(
    "arguments",
    [
        ["http://me:ses/ame@localhost/"],
        ["http://me:ses#ame@localhost/"],
        ["http://me:ses?ame@localhost/"],
        ["http://me:ses ame@localhost:x/"],
        ["http://me:s@ses/ame@localhost/"],
        ["http://me:123/sesame@localhost/"],
        ["me:sesame@localhost"],
        ["http://me:sesame@localhost:99999/"],
        ["ftp://sesame@localhost/"],
        ["--map", "http://me:sesame@localhost/"],
        [".", "--as", "http://me:sesame@localhost/?a"],
        ["--seeds", "http://me:sesame@localhost/"],
    ],
)
def test_no_error_shows_a_password(tmp_path, arguments):
    error = ccbot("crawl", *arguments, cwd=tmp_path, status=2).stderr
    assert "***@localhost" in error
    assert "ses" not in error


def test_nor_does_the_parser_of_the_command_line(tmp_path):
    error = ccbot("update", "http://me:sesame@localhost/", cwd=tmp_path, status=2).stderr
    assert "(http://***@localhost/)" in error


@pytest.mark.parametrize(
    "text",
    [
        "https://social.example/@tea is gone; write to me@example.org",
        "http://localhost:3000/@vite/client",
        "http://127.0.0.1:3000 has no /node_modules/@tea",
        r"C:\Users\me@example.org\site: no such folder",
        "/home/me@example.org/app.py:app",
    ],
)
def test_other_at_signs_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize("as_", [None, "https://tea.example"])
def test_a_password_is_sent_never_stored_and_asked_for_again(tmp_path, as_):
    web = locked_web()
    with web.serve() as at:
        target = at("a").replace("//", "//me:sesame@")
        assert crawl(target, as_=as_, dir=tmp_path, rounds=1).status["success"] == 1
        with pytest.raises(UsageError, match=r"password.*give it again"):
            crawl(dir=tmp_path)
        assert crawl(target, as_=as_, dir=tmp_path).status["success"] == 1
    assert set(states(tmp_path).values()) == {"db_fetched"}
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert b"sesame" not in data
        assert TOKEN.encode() not in data


def test_naming_the_site_without_a_password_ends_the_asking(tmp_path):
    with Web(fallback=lambda url: page()).serve() as at:
        crawl(at("a").replace("//", "//me:sesame@"), dir=tmp_path)
        crawl(at("a"), dir=tmp_path)
        assert crawl(dir=tmp_path, refetch=True).status["success"] == 1
