import gc
import os
import shutil
import tempfile
from contextlib import suppress

import pytest
from hypothesis import settings

from ccbot_py.children import usable_cores
from tests.support.covered import let_children_save

# The same examples on every machine, and no judging by the clock.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A developer's own settings must not reach the crawls under test.
for name in [name for name in os.environ if name.startswith("CCBOT_")]:
    del os.environ[name]

gc.set_threshold(500_000)  # a crawl makes millions of objects, and hardly any cycles
let_children_save()
# On Linux, a process that wakes then waits for its turn, and leaves the running one its caches.
with suppress(AttributeError, OSError):
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))

MEMORY_FOLDER, ROOM = "/dev/shm", 4 * 10**9
# These take long or often wait. Several at once would leave a core idle, and so would one at the
# end. So each has its place among the files, from 0 for the first to 1 for the last.
PLACES = {
    **{"cluster": 0, "real_cms": 0.02, "properties": 0.09, "bad_servers_crawl": 0.14},
    **{"failing_and_resuming": 0.165, "pauses": 0.18, "crashes": 0.195, "course": 0.235},
    **{"render": 0.34, "beside_scrapy": 0.45, "rate_limits": 0.53, "labs": 0.56},
    **{"resuming": 0.62, "docs": 0.66, "clients": 0.7, "simulate": 0.72, "network": 0.8},
}
SLOW_FIXTURES = {"tmp_path", "tmp_path_factory", "browser"}


def pytest_configure():
    """Temporary files stay in memory where there is room, unless TMPDIR names another place."""
    if "TMPDIR" in os.environ or not os.access(MEMORY_FOLDER, os.W_OK):
        return
    runs_programs = not os.statvfs(MEMORY_FOLDER).f_flag & os.ST_NOEXEC
    if runs_programs and shutil.disk_usage(MEMORY_FOLDER).free > ROOM:
        tempfile.tempdir = os.environ["TMPDIR"] = MEMORY_FOLDER


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """Only a power cut could show the difference, and a small crawl waits twenty times.

    A `ccbot` that runs in a process of its own still waits.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # which also fails for a closed file
        yield


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import launched  # only the tests of pages need Playwright

    with launched() as running:
        yield running


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, since many tests wait for a server, a browser or a host's turn."""
    return usable_cores() + 1


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests of pure functions")


def is_slow(item):
    """Most tests that crawl, or start a program, ask for a folder or a browser."""
    return SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        items[:] = [item for item in items if not is_slow(item)]
    files = list(dict.fromkeys(item.path for item in items))
    places = {
        path: PLACES.get(path.stem.removeprefix("test_"), number / len(files))
        for number, path in enumerate(files)
    }
    items.sort(key=lambda item: (places[item.path], item.path))


def pytest_collection_finish():
    gc.freeze()  # or the collector would search every module and test again and again
    # Programs that the tests start get the system's allocator, since some have their memory judged.
    if "malloc" in os.environ.get("LD_PRELOAD", ""):
        os.environ["TEST_ALLOCATOR"] = os.environ.pop("LD_PRELOAD")
