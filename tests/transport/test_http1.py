import gzip
import random
import zlib
from itertools import pairwise

import brotli
import pytest

from ccbot_py.exchange import FetchError, Request
from ccbot_py.transport.inprocess import respond
from ccbot_py.transport.network.http1 import Http1
from ccbot_py.transport.response import Response
from tests.support.bad_servers import CHUNKED, OK, PAGE, reply, zstd

URL = "http://example.org/"
TEA = b"Content-Length: 3\r\n\r\ntea"


def parse(*pieces, limit=1000):
    wire, response = Http1(), Response(limit)
    wire.expect(response)
    try:
        try:
            for piece in pieces:
                wire.feed(piece)
            wire.end()
            response.cut(FetchError("disconnect"))
        except FetchError as error:
            response.cut(error)
        return response.exchange(Request(URL, "CCBot"), b"")
    except FetchError as error:
        return error.reason


def parse_every_way(data, **options):
    whole = parse(data, **options)
    assert parse(*(data[n : n + 1] for n in range(len(data))), **options) == whole
    return whole


WHOLE = {
    "plain": OK + TEA,
    "bare LF": b"HTTP/1.1 200 OK\nContent-Length: 3\n\ntea",
    "mixed line ends": b"HTTP/1.1 200 OK\r\nContent-Length: 3\n\r\ntea",
    "blank lines first": b"\r\n\r\n" + OK + TEA,
    "early hints": b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 \r\nLink: </a>\r\n\r\n" + OK + TEA,
    "no headers": b"HTTP/1.0 200 OK\r\n\r\ntea",
    "length twice": OK + b"Content-Length: 3\r\n" + TEA,
    "length list": OK + b"Content-Length: 3, 3\r\n\r\ntea",
    "length in words": OK + b"Content-Length: three\r\n\r\ntea",
    "space before colon": OK + b"Content-Length : 3\r\n\r\nteapot",
    "no colon": OK + b"what is this\r\n" + TEA,
    "40 kB header": OK + b"Content-Security-Policy: " + b"x" * 40_000 + b"\r\n" + TEA,
    "500 headers": OK + b"Set-Cookie: a=b\r\n" * 500 + TEA,
    "unknown coding": OK + b"Content-Encoding: UTF-8\r\n" + TEA,
    "chunks": CHUNKED + b"1\r\nt\r\n02 ;x=y\r\nea\r\n0\r\nExpires: 0\r\n\r\n",
    "chunks with LF": CHUNKED + b"3\ntea\n0\n\n",
    "chunks without the last line": CHUNKED + b"3\r\ntea\r\n0\r\n",
    "chunks beat length": OK
    + b"Content-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n3\r\ntea\r\n0\r\n\r\n",
}


@pytest.mark.parametrize("data", WHOLE.values(), ids=WHOLE)
def test_what_a_browser_shows_is_read(data):
    exchange = parse_every_way(data)
    assert (exchange.status, exchange.body, exchange.truncated) == (200, b"tea", None)


@pytest.mark.parametrize(
    ("sent", "kept", "version"),
    [
        (b"HTTP/1.1 200", "HTTP/1.1 200", "http/1.1"),
        (b"HTTP/1.0 200 ", "HTTP/1.0 200 ", "http/1.0"),
        (b"HTTP/1.1 404 P\xe1gina no encontrada", "HTTP/1.1 404 Página no encontrada", "http/1.1"),
        (b"http/1.1  999 No", "HTTP/1.1 999 No", "http/1.1"),
        (b"HTTP/2 200 OK", "HTTP/1.1 200 OK", "http/1.1"),
        (b"HTTP/1.1 200 a\rWARC-Type: x", "HTTP/1.1 200 a WARC-Type: x", "http/1.1"),
    ],
)
def test_status_lines(sent, kept, version):
    exchange = parse_every_way(sent + b"\r\n" + TEA)
    assert (exchange.status_line, exchange.http_version) == (kept, version)


def test_headers_keep_their_order_case_and_bytes():
    head = (
        b"HTTP/1.1 204 \r\nset-cookie: a=\xe9\xa0\r\n\xe2\x80\x9cX\xe2\x80\x9d: 1\r\n"
        b"Set-Cookie: b\r\nFolded: one\r\n\t two\r\nEmpty:\r\nForged: a\rb\0c\x85d\r\n\r\n"
    )
    assert parse_every_way(head).headers == [
        ("set-cookie", "a=\xe9\xa0"),
        ("\xe2\x80\x9cX\xe2\x80\x9d", "1"),
        ("Set-Cookie", "b"),
        ("Folded", "one two"),
        ("Empty", ""),
        ("Forged", "a b c\x85d"),
    ]


@pytest.mark.parametrize(
    ("data", "reusable"),
    [
        (OK + TEA, True),
        (WHOLE["chunks"], True),
        (b"HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n", True),
        (b"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" + TEA, True),
        (b"HTTP/1.0 200 OK\r\n" + TEA, False),
        (OK + b"Connection: TE, Close\r\n" + TEA, False),
        (OK + TEA + OK + TEA, False),
    ],
)
def test_when_a_connection_may_be_reused(data, reusable):
    wire, response = Http1(), Response(1000)
    wire.expect(response)
    wire.feed(data)
    assert (response.done, wire.reusable) == (True, reusable)


def test_any_damage_and_any_split_give_one_result():
    rng = random.Random(1)
    samples = [data for data in WHOLE.values() if len(data) < 200]
    samples.append(reply(gzip.compress(PAGE, mtime=0), "Content-Encoding: gzip"))
    for _ in range(10_000):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(3)] = rng.choices(
                b"\r\n\r\n :;,01f\0\xb2\xff", k=rng.randrange(3)
            )
        data, limit = bytes(data[: rng.randrange(400)]), rng.choice([2, 3, 1000])
        cuts = [0, *sorted(rng.choices(range(len(data) + 1), k=4)), len(data)]
        pieces = [data[start:end] for start, end in pairwise(cuts)]
        assert parse(*pieces, limit=limit) == parse(data, limit=limit), pieces


ENCODERS = {
    "identity": bytes,
    "gzip": gzip.compress,
    "X-GZIP": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda body: zlib.compress(body, wbits=-15),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
    "zstd, identity,gzip": lambda body: gzip.compress(zstd.compress(body)),
}


def decoded(coding, body, limit=1 << 20, status=200):
    return respond(
        Request(URL, "", content_limit=limit), status, [("content-encoding", coding)], body
    )


@pytest.mark.parametrize("coding", ENCODERS)
@pytest.mark.parametrize(
    "body", [b"tea " * 100_000, random.Random(0).randbytes(400_000)], ids=["text", "noise"]
)
def test_only_a_body_past_the_limit_is_truncated(coding, body):
    encoded = ENCODERS[coding](body)
    fits, longer = decoded(coding, encoded, len(body)), decoded(coding, encoded, len(body) - 1)
    assert (fits.body, fits.truncated) == (body, None)
    assert (longer.body, longer.truncated) == (body[:-1], "length")


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
def test_a_cut_stream_gives_its_beginning(coding):
    body = random.Random(0).randbytes(300_000).hex().encode()
    encoded = ENCODERS[coding](body)
    exchange = decoded(coding, encoded[: len(encoded) // 2])
    assert exchange.truncated == "disconnect"
    assert len(exchange.body) > 100_000
    assert body.startswith(exchange.body)


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_frames_are_joined_and_trailing_rubbish_is_ignored(coding):
    exchange = decoded(coding, ENCODERS[coding](b"tea") + ENCODERS[coding](b"pot") + b"\n<!-- -->")
    assert (exchange.body, exchange.truncated) == (b"teapot", None)


def test_an_empty_body_needs_no_decoding():
    assert decoded("gzip", b"").truncated is None


def test_a_redirect_survives_its_body():
    assert decoded("gzip", b"Moved", status=301).status == 301
    assert parse(b"HTTP/1.1 301 Moved\r\nContent-Length: 9\r\n\r\n").status == 301
