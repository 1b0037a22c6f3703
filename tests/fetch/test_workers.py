"""Workers that overrun or die are replaced, and no capture is lost."""

import asyncio
import os

import pytest

from ccbot_py.archive.capture import Job
from ccbot_py.archive.workers import Workers
from ccbot_py.page.guard import Caution
from tests.support.captures import capture
from tests.support.slow_pages import PAGES

JOB = Job("1788858000000.0", 0, True, 10_000)
ORDINARY = "<a href=/first>x</a>" + "<p>An ordinary page.</p>" * 10_000


def work(captures, meddle=lambda workers: None):
    async def run():
        workers = Workers(1)
        try:
            result = await workers.submit(JOB, captures)
            meddle(workers)
            return await result
        finally:
            await workers.close()

    return asyncio.run(run())


@pytest.mark.parametrize("name", ["nested", "reopened_formatting"])  # time, and memory
def test_a_page_that_chokes_the_parser_is_done_again_with_care(name):
    captures = [capture(ORDINARY), capture("<a href=/first>x</a>" + PAGES[name]())]
    results = work(captures)
    assert [(each.archived, len(each.links)) for each in results] == [(True, 1)] * 2
    assert [each.caution for each in captures] == [Caution.CHECK] * 2


def test_a_killed_worker_is_replaced():
    [result] = work([capture(ORDINARY)], lambda workers: os.kill(workers._workers[0].child.pid, 9))
    assert result.archived
