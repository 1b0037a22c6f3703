"""Servers that misbehave, each with a name and the outcome that it must lead to.

A script is a generator of bytes for one request. The connection closes when it yields CLOSE.
"""

import gzip
import socket
import socketserver
import ssl
import struct
import sys
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import count, repeat
from typing import NamedTuple

import brotli
import hpack
import trustme

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CLOSE, RESET, SILENCE = object(), object(), object()
PAGE = b"<!doctype html><title>Tea</title><p>Green tea."
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, PUSH, PING, GOAWAY, WINDOW, CONTINUATION = range(10)
MEGABYTE = bytes(1 << 20)


def reply(body=PAGE, *headers, status="200 OK", kind="text/html"):
    lines = [f"HTTP/1.1 {status}", f"Content-Type: {kind}", f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, *headers, "", ""]).encode("latin-1") + body


def frame(kind, stream=0, payload=b"", flags=0):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def h2_head(stream, *headers, status="200", flags=4):
    fields = [(":status", status), ("content-type", "text/html"), *headers]
    never_indexed = [(name, value, True) for name, value in fields]
    return frame(HEADERS, stream, hpack.Encoder().encode(never_indexed, huffman=False), flags)


def h2_reply(stream, body=PAGE, *headers, status="200"):
    return h2_head(stream, *headers, status=status) + frame(DATA, stream, body, flags=1)


def goaway(last_stream, code=0):
    return frame(GOAWAY, 0, struct.pack("!II", last_stream, code))


@cache
def authority():
    return trustme.CA()


def tls_context(*names, protocols=("http/1.1",), issuer=None, **certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (issuer or authority()).issue_cert(*names, **certificate).configure_cert(context)
    context.set_alpn_protocols(protocols)
    return context


class Asked(NamedTuple):
    path: str
    head: bytes
    connection: int  # counted from 0
    stream: int = 0  # HTTP/2 only


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        server, peer, number = self.server, self.request, next(self.server.numbers)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.open.add(number)
        with suppress(OSError):
            if server.greeting is not None:
                self.play(peer, server.greeting)
            elif server.tls:
                with server.tls.wrap_socket(peer, server_side=True) as secured:
                    self.converse(secured, number, secured.selected_alpn_protocol() == "h2")
            else:
                self.converse(peer, number, False)
        server.open.discard(number)

    def converse(self, peer, number, h2):
        with peer.makefile("rb") as reader:
            if h2:
                peer.sendall(frame(SETTINGS))
            for asked in (_h2_requests if h2 else _requests)(reader, number):
                self.server.asked.append(asked)
                if not self.play(peer, self.server.script(asked)):
                    break

    def play(self, peer, steps):
        for step in steps:
            if step is RESET:
                time.sleep(0.05)  # a reset may discard what the client has not yet read
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                peer.close()
            while step is SILENCE and peer.recv(65536):
                pass
            if not isinstance(step, bytes):
                return False
            peer.sendall(step)
        return True


def _requests(reader, number):
    while head := reader.readline():
        while (line := reader.readline()).strip():
            head += line
        yield Asked(head.split()[1].decode(), head + line, number)


def _h2_requests(reader, number):
    decoder = hpack.Decoder()
    reader.read(24)
    while start := reader.read(9):
        payload = reader.read(int.from_bytes(start[:3]))
        if start[3] == HEADERS:
            fields = dict(decoder.decode(payload))
            head = "".join(f"{name}: {value}\r\n" for name, value in fields.items()).encode()
            yield Asked(fields[":path"], head, number, int.from_bytes(start[5:]))


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, block_on_close, request_queue_size = True, False, 512

    def run(self):
        with suppress(OSError):  # until the listening socket is shut
            while True:
                self.process_request(*self.get_request())


@contextmanager
def serve(script, host="127.0.0.1", tls=None, greeting=None):
    """Yields the server, with its `url`, `port`, what it was `asked` and its `open` connections."""
    server = _Server((host, 0), _Handler)
    server.script, server.tls, server.greeting = script, tls, greeting
    server.asked, server.open, server.numbers = [], set(), count()
    server.port = server.server_address[1]
    server.url = f"http{'s' if tls or greeting is not None else ''}://{host}:{server.port}/"
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield server
    finally:
        with suppress(OSError):
            server.socket.shutdown(socket.SHUT_RDWR)
        server.server_close()


@cache
def bomb(coding):
    """At least 128 MiB of zeros, in a few kilobytes."""
    if coding == "br":
        packer = brotli.Compressor(quality=2)
        return b"".join(packer.process(MEGABYTE) for _ in range(128)) + packer.finish()
    if coding == "zstd":
        packer = zstd.ZstdCompressor()
        return b"".join(packer.compress(MEGABYTE) for _ in range(128)) + packer.flush()
    packer = zlib.compressobj(9, wbits=31 if coding == "gzip" else 15)
    first, again = (packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return first + again * 1000


def then(*steps):
    return lambda asked: steps


def endless(start, piece, pause=0.0):
    def script(asked):
        yield start
        for each in repeat(piece):
            yield each
            if pause:
                time.sleep(pause)

    return script


def h2_flood(piece, after_head=False):
    def script(asked):
        start = h2_head(asked.stream) if after_head else b""
        return endless(start, piece(asked.stream) * 50)(asked)

    return script


def coded(coding, body):
    return lambda asked: [reply(body(), f"Content-Encoding: {coding}")]


def _h2_reset(stream, code=2):
    return frame(RST_STREAM, stream, code.to_bytes(4))


def _h2_begun(stream):
    return h2_head(stream) + frame(DATA, stream, PAGE)


def _hpack_bomb(asked):
    # One large entry in the table, then thousands of one-byte references to it.
    block = hpack.Encoder().encode([(":status", "200"), ("x", "y" * 4000)]) + b"\xbe" * 10_000
    return [frame(HEADERS, asked.stream, block, flags=4)]


class BadServer(NamedTuple):
    outcome: str  # a FetchError's reason, "whole", or "cut:" and the reason for truncation
    script: object = then(reply())
    h2: bool = False
    tls: object = None  # makes the server's TLS context, given its host
    greeting: tuple | None = None  # played in place of a TLS handshake

    def serve(self, host="127.0.0.1"):
        """Only pages misbehave, so that a crawl gets past robots.txt."""

        def script(asked):
            if asked.path != "/robots.txt":
                return self.script(asked)
            if asked.stream:
                return [h2_reply(asked.stream, b"", status="404")]
            return [reply(b"", status="404 Not Found")]

        tls = tls_context(host, protocols=["h2"]) if self.h2 else self.tls and self.tls(host)
        return serve(script, host, tls, self.greeting)


def _expired(host):
    return tls_context(host, not_before=datetime(2001, 1, 1), not_after=datetime(2002, 1, 1))


def _no_shared_cipher(host):
    context = tls_context(host)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AESCCM")
    return context


_GZIP_START = gzip.compress(b"")[:10]
_GZIPPED = OK + b"Content-Encoding: gzip\r\n\r\n"
_ANNOUNCED = OK + b"Content-Length: 100000\r\n\r\n"

BAD_SERVERS = {
    "gzip-bomb": BadServer("cut:length", coded("gzip", lambda: bomb("gzip"))),
    "deflate-bomb": BadServer("cut:length", coded("deflate", lambda: bomb("deflate"))),
    "br-bomb": BadServer("cut:length", coded("br", lambda: bomb("br"))),
    "zstd-bomb": BadServer("cut:length", coded("zstd", lambda: bomb("zstd"))),
    "stacked-bomb": BadServer(
        "cut:length", coded("gzip, br", lambda: brotli.compress(bomb("gzip"), quality=2))
    ),
    "hundred-codings": BadServer("decoding", coded("gzip," * 100, lambda: gzip.compress(PAGE))),
    "mislabelled-gzip": BadServer("decoding", coded("gzip", lambda: PAGE)),
    "endless-empty-gzip-blocks": BadServer(
        "decoding", endless(_GZIPPED + _GZIP_START, b"\0\0\0\xff\xff" * 20_000)
    ),
    "endless-empty-gzip-members": BadServer(
        "decoding", endless(_GZIPPED, gzip.compress(b"") * 5000)
    ),
    "endless-body": BadServer("cut:length", endless(OK + b"\r\n", b"tea " * 20_000)),
    "endless-chunks": BadServer(
        "cut:length", endless(CHUNKED, b"10000\r\n" + b"tea " * 0x4000 + b"\r\n")
    ),
    "endless-one-byte-chunks": BadServer("cut:disconnect", endless(CHUNKED, b"1\r\nx\r\n" * 5000)),
    "dripping-body": BadServer("cut:time", endless(_ANNOUNCED, b"x", 0.05)),
    "stalled-body": BadServer("cut:time", then(_ANNOUNCED + PAGE, SILENCE)),
    "never-starting-body": BadServer("timeout", then(_ANNOUNCED, SILENCE)),
    "cut-body": BadServer("cut:disconnect", then(_ANNOUNCED + PAGE, CLOSE)),
    "reset-body": BadServer("cut:disconnect", then(OK + b"\r\n" + PAGE, RESET)),
    "no-body": BadServer("disconnect", then(_ANNOUNCED, CLOSE)),
    "silent": BadServer("timeout", then(SILENCE)),
    "hangs-up": BadServer("disconnect", then(CLOSE)),
    "cut-head": BadServer("disconnect", then(OK, CLOSE)),
    "dripping-head": BadServer("timeout", endless(OK, b"X: y\r\n", 0.05)),
    "endless-headers": BadServer("protocol", endless(OK, b"X: y\r\n" * 1000)),
    "endless-header-line": BadServer("protocol", endless(OK + b"X: ", b"y" * 10_000)),
    "endless-blank-lines": BadServer("protocol", endless(b"", b"\r\n" * 10_000)),
    "endless-1xx": BadServer("protocol", endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 100)),
    "endless-trailers": BadServer(
        "cut:disconnect", endless(CHUNKED + b"1\r\nx\r\n0\r\n", b"X: y\r\n" * 1000)
    ),
    "not-http": BadServer("protocol", then(b"SSH-2.0-OpenSSH_9.2\r\n", SILENCE)),
    "switches-protocols": BadServer("protocol", then(b"HTTP/1.1 101 Switching\r\n\r\n", SILENCE)),
    "length-too-short": BadServer("whole", then(OK + b"Content-Length: 20\r\n\r\n" + PAGE)),
    "length-negative": BadServer("whole", then(OK + b"Content-Length: -1\r\n\r\n" + PAGE, CLOSE)),
    "length-of-9000-digits": BadServer(
        "whole", then(OK + b"Content-Length: " + b"9" * 9000 + b"\r\n\r\n" + PAGE, CLOSE)
    ),
    "lengths-disagree": BadServer("protocol", then(reply(PAGE, "Content-Length: 3"))),
    "chunked-in-name-only": BadServer("protocol", then(CHUNKED + PAGE + b"\n", CLOSE)),
    "chunk-overruns": BadServer(
        "cut:disconnect", then(CHUNKED + b"3\r\n" + PAGE + b"\r\n0\r\n\r\n")
    ),
    "chunk-size-negative": BadServer("protocol", then(CHUNKED + b"-5\r\n" + PAGE)),
    "endless-chunk-line": BadServer("protocol", endless(CHUNKED + b"5;", b"x" * 1000)),
    "tls-self-signed": BadServer(
        "tls-certificate", tls=lambda host: tls_context(host, issuer=trustme.CA())
    ),
    "tls-wrong-name": BadServer("tls-certificate", tls=lambda host: tls_context("other.test")),
    "tls-expired": BadServer("tls-certificate", tls=_expired),
    "tls-no-shared-cipher": BadServer("tls", tls=_no_shared_cipher),
    "tls-plain-http": BadServer("tls", greeting=(reply(), SILENCE)),
    "tls-hangs-up": BadServer("tls", greeting=(CLOSE,)),
    "tls-silent": BadServer("timeout", greeting=(SILENCE,)),
    "h2-speaks-http1": BadServer("protocol", then(reply(), SILENCE), h2=True),
    "h2-reset": BadServer("disconnect", lambda a: [_h2_reset(a.stream)], h2=True),
    "h2-refuses-all": BadServer("disconnect", lambda a: [_h2_reset(a.stream, 7)], h2=True),
    "h2-reset-in-body": BadServer(
        "cut:disconnect", lambda a: [_h2_begun(a.stream), _h2_reset(a.stream)], h2=True
    ),
    "h2-closes-in-body": BadServer(
        "cut:disconnect", lambda a: [_h2_begun(a.stream), CLOSE], h2=True
    ),
    "h2-goaway": BadServer("disconnect", then(goaway(0, 11), SILENCE), h2=True),
    "h2-bad-status": BadServer("protocol", lambda a: [h2_reply(a.stream, status="2oo")], h2=True),
    "h2-hpack-bomb": BadServer("protocol", _hpack_bomb, h2=True),
    "h2-endless-body": BadServer(
        "cut:length", h2_flood(lambda s: frame(DATA, s, b"tea " * 4096), True), h2=True
    ),
    "h2-one-byte-frames": BadServer(
        "cut:disconnect", h2_flood(lambda s: frame(DATA, s, b"x") * 20, True), h2=True
    ),
    "h2-ping-flood": BadServer("protocol", h2_flood(lambda s: frame(PING, 0, bytes(8))), h2=True),
    "h2-settings-flood": BadServer("protocol", h2_flood(lambda s: frame(SETTINGS)), h2=True),
    "h2-reset-flood": BadServer("protocol", h2_flood(lambda s: _h2_reset(s + 2)), h2=True),
    "h2-unknown-frame-flood": BadServer("protocol", h2_flood(lambda s: frame(99)), h2=True),
    "h2-empty-data-flood": BadServer("protocol", h2_flood(lambda s: frame(DATA, s), True), h2=True),
    "h2-1xx-flood": BadServer("protocol", h2_flood(lambda s: h2_head(s, status="103")), h2=True),
    "h2-continuation-flood": BadServer(
        "protocol",
        lambda a: endless(h2_head(a.stream, flags=0), frame(CONTINUATION, a.stream, bytes(9000)))(
            a
        ),
        h2=True,
    ),
    "h2-pushes": BadServer(
        "protocol", lambda a: [frame(PUSH, a.stream, (2).to_bytes(4), 4)], h2=True
    ),
}
