"""Stand-ins for what `history`, `logs` and `verify-ip` talk to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RANGES = {
    "synctoken": "20260811134000",
    "creationTime": "2026-08-11T13:40:00Z",
    "prefixes": [{"ipv4Prefix": "192.0.2.8/29"}, {"ipv6Prefix": "2001:db8:cc::/56"}],
}


def ranges_file(folder, *more):
    path = folder / "ccbot.json"
    prefixes = RANGES["prefixes"] + [{"ipv4Prefix": each} for each in more]
    path.write_text(json.dumps(RANGES | {"prefixes": prefixes}), encoding="utf-8-sig")
    return str(path)


class StubResolver:
    """DNS from a dict: addresses to names, names to addresses, or either to an exception."""

    def __init__(self, records=()):
        self.records = dict(records)
        self.asked = []

    def names(self, question):
        self.asked.append(question)
        if isinstance(answer := self.records.get(question, []), Exception):
            raise answer
        return answer

    addresses = names


@contextmanager
def answering(answer):
    """A loopback server. `answer(path, headers)` gives the status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.path, self.headers)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            thread.join()
