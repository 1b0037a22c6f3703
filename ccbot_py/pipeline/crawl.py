"""The crawl loop. One turn of it is a round."""

from ccbot_py.crawldb.merge import Merger
from ccbot_py.crawldb.update import update
from ccbot_py.pipeline.executor import Executor
from ccbot_py.pipeline.rounds import Rounds


def crawl_loop(rounds: Rounds, executor: Executor, merger: Merger) -> None:
    """Generate, fetch and update, until no URL is due or a budget is spent."""
    while tasks := rounds.generate():
        with executor.fetch(tasks) as fetching:
            while fetching.wait_for_journals():
                update(merger)  # in a long round; the tasks do not pause for it
        rounds.take_back(fetching.results)
        if not rounds.leaves_update_to_user:
            update(merger)
