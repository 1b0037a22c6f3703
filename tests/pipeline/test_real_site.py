"""Debian's PostgreSQL manual behind a real nginx, beside wget and two WARC checkers."""

import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import trustme
from warcio import ArchiveIterator

from tests.support import needs
from tests.support.cli import ccbot, ccbot_json
from tests.support.nginx import free_port, nginx
from tests.support.webs import crawl


def html_digests(root):
    """By path, from the WARCs themselves."""
    digests = {}
    for path in root.glob("crawl-data/*/segments/*/warc/*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                header = record.rec_headers.get_header
                if header("WARC-Identified-Payload-Type", "").endswith(("html", "xhtml+xml")):
                    name = header("WARC-Target-URI").split("/", 3)[3]
                    assert name not in digests
                    digests[name] = header("WARC-Payload-Digest")
    return digests


def check_warcs(root):
    tools = Path(sys.executable).parent
    files = list(root.glob("crawl-data/*/segments/*/*/*.warc.gz"))
    assert len(files) == 3
    subprocess.run([tools / "warcio", "check", *files], check=True)
    for file in files:
        subprocess.run([tools / "fastwarc", "check", "-q", "-p", file], check=True)


def test_the_manual_over_http_over_h2_and_as_a_folder(tmp_path, monkeypatch):
    manual, wget = needs.folder(needs.POSTGRES_DOC), needs.program("wget")
    authority, plain, secure = trustme.CA(), free_port(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "key")
    servers = f"""server {{ listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl http2;
        ssl_certificate {tmp_path}/key; ssl_certificate_key {tmp_path}/key;
        gzip on; root {manual}; }}"""
    with nginx(tmp_path / "nginx", servers, plain) as log:
        mirror = [wget, "-qr", "-l", "inf", "-nH", "--no-proxy", "-P", tmp_path / "wget"]
        subprocess.run([*mirror, f"http://127.0.0.1:{plain}/"])
        expected = {path.name for path in (tmp_path / "wget").glob("*.html")}
        assert len(expected) > 1000

        https = f"https://localhost:{secure}"
        refused = ccbot("crawl", https, "-d", tmp_path / "untrusted", status=3)
        assert "--insecure" in refused.stderr
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        for name, seed, version in (
            ("http", f"http://127.0.0.1:{plain}", "1.1"),
            ("h2", https, "2.0"),
        ):
            log.write_bytes(b"")
            ccbot_json("crawl", seed, "-d", tmp_path / name, "--only-warc")
            lines = [line.split() for line in log.read_text(encoding="utf-8").splitlines()]
            assert set(Counter(line[-1] for line in lines).values()) == {1}
            assert {line[3] for line in lines} == {f"HTTP/{version}"}
            assert set(html_digests(tmp_path / name)) - {""} == expected
            check_warcs(tmp_path / name)

    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a socket"))
    result = crawl(manual, as_="https://example.org", dir=tmp_path / "folder")
    assert result.virtual_clock
    assert html_digests(tmp_path / "folder") == html_digests(tmp_path / "http")
    assert html_digests(tmp_path / "h2") == html_digests(tmp_path / "http")
