"""How a batch is shared among the workers."""

import asyncio

from ccbot_py.archive.stored import StoredResponse
from ccbot_py.archive.tasks import EXTRACT
from ccbot_py.archive.workers import Workers
from tests.support.captures import exchange


def test_one_large_batch_is_shared_by_size_and_keeps_its_order():
    paragraphs = [50_000, *[4_000] * 10]
    pages = [
        StoredResponse(exchange(f"<title>{number}</title>" + "<p>An ordinary page.</p>" * count))
        for number, count in enumerate(paragraphs)
    ]

    async def run():
        workers = Workers(2)
        try:
            work = await workers.submit_task(EXTRACT, pages)
            shares = [sum(len(part.items) for part in each.pending) for each in workers._workers]
            return shares, await work
        finally:
            await workers.close()

    shares, results = asyncio.run(run())
    assert shares == [1, 10]
    assert [each.title for each in results] == [str(number) for number in range(len(pages))]
