"""One request after a run, which waits its turn like any other and is not recorded."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from ccbot_py.crawldb.store.manifest import Run
from ccbot_py.exchange import Exchange, FetchError, Request
from ccbot_py.fetch.clock import RealClock
from ccbot_py.fetch.loop import run_on_new_loop
from ccbot_py.fetch.waits import LogName, WaitLog, gather_waits, task_log
from ccbot_py.frontier.politeness import Politeness
from ccbot_py.pipeline.runs import clock_start, wait_log_name
from ccbot_py.pipeline.setup import Setup


def probe(setup: Setup, run: Run, home: Path, url: str, user_agent: str | None) -> Exchange:
    """Raises FetchError."""
    settings, is_live = setup.settings, not setup.router.in_process
    clock, state, name = (
        RealClock(clock_start(run, not is_live)),
        home / "state",
        wait_log_name(run),
    )
    agent = user_agent or setup.identity.user_agent(setup.router.route(url).kind)
    waits = gather_waits(state, name, clock.now(), settings.max_wait) if is_live else {}
    politeness = Politeness(settings, setup.identity.delay, earlier=waits)
    host = politeness.host(url)
    if host.ready_at - clock.now() > max(settings.max_wait, host.pace):
        raise FetchError("host-abandoned", "the host has asked for a long wait")
    time.sleep(max(host.ready_at - clock.now(), 0))

    with ExitStack() as stack:
        log = None
        if is_live:
            log = stack.enter_context(
                closing(WaitLog(LogName(task_log(state, 0), name, set(waits)), clock.now()))
            )
            politeness.start(host)
            log.note(politeness.changed_waits())
        # In a thread, since the caller may have an event loop running.
        thread = ThreadPoolExecutor(1)
        stack.callback(thread.shutdown, wait=False)
        answer = thread.submit(
            run_on_new_loop, _send(setup, Request(url, agent, sent_at=clock.now()))
        ).result()
        if log:
            politeness.answered(host, answer, is_page=False, now=clock.now())
            log.note(politeness.changed_waits())
    if isinstance(answer, FetchError):
        raise answer
    return answer


async def _send(setup: Setup, request: Request) -> Exchange | FetchError:
    router = setup.router_for_task(1)
    try:
        return await router.fetch(request)
    except FetchError as error:
        return error
    finally:
        await router.close()
