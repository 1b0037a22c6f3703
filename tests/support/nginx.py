"""A real nginx on loopback, in a folder of its own."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support.needs import program

CONFIG = """
daemon off; master_process off; {user}
pid {home}/nginx.pid; error_log {home}/error.log;
events {{ worker_connections 4096; }}
http {{
    types {{ text/html html; text/css css; text/plain txt; text/xml xml; image/svg+xml svg; }}
    default_type application/octet-stream;
    log_format timed '$msec $request_time $host $server_protocol $status $request_uri';
    access_log {home}/access.log timed;
    client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
    uwsgi_temp_path {home}; scgi_temp_path {home};
    {servers}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def nginx(home, servers, port):
    """Run the `server { ... }` blocks in `servers`; `port` on 127.0.0.1 is one that they use."""
    binary = program("nginx")
    home.mkdir(parents=True, exist_ok=True)
    user = "user root;" if os.geteuid() == 0 else ""
    config = home / "nginx.conf"
    config.write_text(CONFIG.format(home=home, servers=servers, user=user), encoding="utf-8")
    process = subprocess.Popen([binary, "-c", config, "-e", home / "error.log"])
    try:
        while True:
            assert process.poll() is None, (home / "error.log").read_text(encoding="utf-8")
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield home / "access.log"
    finally:
        process.terminate()
        process.wait()
