import tracemalloc
from contextlib import ExitStack

import pytest

from ccbot_py.exchange import FetchError
from ccbot_py.transport.reasons import REASONS
from tests.support.bad_servers import BAD_SERVERS, bomb
from tests.support.fetching import fetch_all, local_router, outcome

LIMIT = 256 * 1024
SLOW = [name for name, bad in BAD_SERVERS.items() if bad.outcome in ("timeout", "cut:time")]


def meet(names, run, **options):
    with ExitStack() as stack:
        urls = [stack.enter_context(BAD_SERVERS[name].serve()).url for name in names]
        router = local_router(**options)
        results = fetch_all(router, *urls, run=run, together=True, content_limit=LIMIT)
    assert dict(zip(names, map(outcome, results), strict=True)) == {
        name: BAD_SERVERS[name].outcome for name in names
    }
    for result in results:
        if isinstance(result, FetchError):
            assert result.reason in REASONS
            assert result.detail
        elif result.truncated == "length":
            assert len(result.body) == LIMIT


def test_each_ends_in_its_outcome_without_help_from_a_timeout(run, trusted_authority, caplog):
    meet([name for name in BAD_SERVERS if name not in SLOW], run, read_timeout=60)
    assert not caplog.records


def test_slow_servers_run_into_a_timeout(run, caplog):
    meet(SLOW, run, read_timeout=1, response_timeout=1.5)
    assert not caplog.records


@pytest.mark.parametrize(
    "name", [name for name in BAD_SERVERS if name.endswith(("-bomb", "endless-body", "-headers"))]
)
def test_memory_stays_near_the_limit(name):
    for coding in ("gzip", "deflate", "br", "zstd"):
        bomb(coding)
    with BAD_SERVERS[name].serve() as server:
        tracemalloc.start()
        try:
            [result] = fetch_all(local_router(insecure=True), server.url, content_limit=LIMIT)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert outcome(result) == BAD_SERVERS[name].outcome
    assert peak < 10 << 20
