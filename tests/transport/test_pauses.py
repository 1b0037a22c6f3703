"""Time in which the crawler did not run, as after Ctrl-Z, is not the server's to answer for."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import pytest

from ccbot_py.transport.router import Mount
from tests.support.bad_servers import SILENCE, reply, serve, then, tls_context
from tests.support.fetching import SITE, StubNetwork, attempt, local_router, outcome

LIMITS = {"read_timeout": 0.5, "response_timeout": 0.6}
PAUSE = 0.7


def fetch_with_a_pause(router, url, run=asyncio.run):
    """A loop that is held up sees what a stopped process sees: timers that ring late."""

    async def main():
        asyncio.get_running_loop().call_later(0.05, time.sleep, PAUSE)
        try:
            return await attempt(router, url)
        finally:
            await router.close()

    return run(main())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGSTOP")
def test_a_stopped_process_gets_its_answer():
    def script(asked):
        os.kill(child.pid, signal.SIGSTOP)
        time.sleep(PAUSE)
        os.kill(child.pid, signal.SIGCONT)
        time.sleep(0.05)
        yield reply()

    program = f"""import sys
from tests.support.fetching import fetch_all, local_router, outcome
[got] = fetch_all(local_router(**{LIMITS}), sys.argv[1])
print(outcome(got), got.elapsed < {PAUSE})"""
    with serve(script) as server:
        child = subprocess.Popen(
            [sys.executable, "-c", program, server.url], stdout=subprocess.PIPE
        )
        assert child.communicate()[0].split() == [b"whole", b"True"]


def test_a_silent_server_still_times_out_after_a_pause(run):
    with serve(then(SILENCE)) as server:
        error = fetch_with_a_pause(local_router(read_timeout=0.3), server.url, run)
    assert (error.reason, error.detail) == ("timeout", "silent for 0.3 s")


@pytest.mark.parametrize("step", ["resolver", "connector"])
def test_a_pause_while_dialling(run, step):
    async def slowly(*arguments):
        await asyncio.sleep(PAUSE + 0.1)
        return await stub.options[step](*arguments)

    with serve(then(reply())) as server:
        stub = StubNetwork({"a.test": ["127.0.0.1"]}, server.port)
        router = local_router(**LIMITS, **stub.options | {step: slowly})
        assert outcome(fetch_with_a_pause(router, "http://a.test/", run)) == "whole"


def test_a_pause_in_the_tls_handshake(run):
    def hold_up_the_loop_in_mid_handshake(*_):
        loop.call_soon_threadsafe(time.sleep, PAUSE)
        time.sleep(PAUSE + 0.05)

    async def main():
        nonlocal loop
        loop, router = asyncio.get_running_loop(), local_router(insecure=True, **LIMITS)
        got = await attempt(router, server.url)
        await router.close()
        return got

    loop, tls = None, tls_context("127.0.0.1")
    tls.sni_callback = hold_up_the_loop_in_mid_handshake
    with serve(then(reply()), tls=tls) as server:
        assert outcome(run(main())) == "whole"


@pytest.mark.parametrize("slow", ["lifespan", "http"])
def test_a_pause_while_an_app_works(slow):
    async def app(scope, receive, send):
        if scope["type"] == slow:
            await asyncio.sleep(PAUSE + 0.1)
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": b"tea"})

    assert outcome(fetch_with_a_pause(local_router([Mount(SITE, app)], **LIMITS), SITE)) == "whole"
