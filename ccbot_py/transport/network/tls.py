"""TLS settings, and the names that a WARC gives to what was negotiated."""

import re
import ssl
from collections.abc import Sequence

# What CCBot and browsers offer below TLS 1.3. Python's own list leaves out servers that they can
# reach, and has DHE, which an old server would choose with a group too small for OpenSSL.
_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:kRSA+AES:!AESCCM:!aNULL:!DSS:!PSK"
_OP_LEGACY_SERVER_CONNECT = 0x4  # in `ssl` from Python 3.12
_OPENSSL_NAME = re.compile(r"(?:(\w*DHE-\w+)-)?(?:AES(\d+)(-GCM)?-(\w+)|CHACHA20-POLY1305)")


def client_context(
    insecure: bool = False, protocols: Sequence[str] = ("http/1.1",)
) -> ssl.SSLContext:
    """The TLS settings of every connection that the product makes."""
    # Not create_default_context(): from Python 3.13 it refuses many company proxies' certificates.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_ciphers(_CIPHERS)
    # As in CCBot's Java: a server need not know RFC 5746, nor say close_notify before it closes.
    context.options |= _OP_LEGACY_SERVER_CONNECT | getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    context.set_alpn_protocols(protocols)
    if insecure:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    else:
        import certifi

        context.load_default_certs()
        context.load_verify_locations(certifi.where())  # some Pythons come without a system store
    return context


def iana_name(cipher: str) -> str:
    """The standard name of a cipher suite. OpenSSL has names of its own below TLS 1.3."""
    found = _OPENSSL_NAME.fullmatch(cipher)
    if not found:
        return cipher
    key_exchange, bits, gcm, digest = found.groups()
    bulk = f"AES_{bits}_{'GCM' if gcm else 'CBC'}_{digest}" if bits else "CHACHA20_POLY1305_SHA256"
    return f"TLS_{(key_exchange or 'RSA').replace('-', '_')}_WITH_{bulk}"
