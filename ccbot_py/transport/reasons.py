"""Every `FetchError.reason` that a transport gives, and what it means."""

REASONS = {
    "dns": "the host name could not be resolved",
    "connect": "no connection could be made",
    "tls-certificate": "the TLS certificate is not valid for this host",
    "tls": "the TLS handshake failed",
    "timeout": "the server took too long",
    "disconnect": "the server hung up before it had sent a response",
    "protocol": "the reply is not valid HTTP, or is past a limit",
    "decoding": "the body is not in the Content-Encoding that it claims",
    "address-refused": "the host is at a private address, which links may not lead to",
    "bad-header": "a header added to the request cannot be sent",
    "unmapped": "the URL is outside every mapped source",
    "crawler-error": "ccbot-py itself failed on this URL",
    "app-error": "the app raised an exception or gave no response",
    "not-archived": "the WARC holds no response for this URL",
    "not-emulated": "the static host would pass this URL to another server",
}

# A folder or a WARC has no answer of its own for the URL.
UNANSWERED = frozenset({"not-archived", "not-emulated"})
# These say nothing about the health of a server, so they are no cause to back off.
NOT_THE_SERVERS_FAULT = UNANSWERED | {"bad-header", "unmapped"}
