"""We reach the TLS servers that CCBot's Java reaches."""

import ssl
import urllib.request

import pytest

from ccbot_py.transport.network.tls import client_context
from tests.support.bad_servers import CLOSE, OK, PAGE, reply, serve, then, tls_context
from tests.support.fetching import fetch_all, local_router, outcome


def test_a_server_without_secure_renegotiation_is_not_refused():
    incoming = ssl.MemoryBIO()
    client = client_context().wrap_bio(incoming, ssl.MemoryBIO(), server_hostname="a.test")
    with pytest.raises(ssl.SSLWantReadError):
        client.do_handshake()
    # A TLS 1.2 ServerHello with no extension at all, and so without that of RFC 5746.
    hello = b"\x03\x03" + bytes(32) + b"\x00" + b"\xc0\x2f" + b"\x00"
    message = b"\x02" + len(hello).to_bytes(3) + hello
    incoming.write(b"\x16\x03\x03" + len(message).to_bytes(2) + message)
    with pytest.raises(ssl.SSLWantReadError):  # it goes on to wait for the certificate
        client.do_handshake()


def test_dhe_is_not_offered_so_a_small_group_cannot_fail_the_handshake():
    assert not [each for each in client_context().get_ciphers() if each["kea"] == "kx-dhe"]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize(
    ("sent", "expected"),
    [(OK + b"\r\n" + PAGE, "whole"), (reply()[:-5], "cut:disconnect"), (b"", "disconnect")],
    ids=["until-close", "too-short", "nothing"],
)
def test_a_close_without_close_notify_is_a_plain_close(run, version, sent, expected):
    tls = tls_context("127.0.0.1")
    tls.maximum_version = version
    with serve(then(sent, CLOSE), tls=tls) as server:
        assert outcome(*fetch_all(local_router(insecure=True), server.url, run=run)) == expected


def test_the_same_context_serves_urllib_and_is_not_strict(trusted_authority):
    context = client_context()
    assert not context.verify_flags & ssl.VERIFY_X509_STRICT
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    opener = urllib.request.build_opener(*handlers)
    with serve(then(reply()), tls=tls_context("127.0.0.1")) as server:
        assert opener.open(server.url).read() == PAGE
    with (
        serve(then(reply()), tls=tls_context("other.test")) as server,
        pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"),
    ):
        opener.open(server.url)
