"""Derive the WAT, the WET and the index lines of WARC files that were written without them."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import cycle, groupby, islice
from pathlib import Path

from ccbot_py.archive.derived import Derived, derive
from ccbot_py.archive.layout import DERIVED, SUBSETS
from ccbot_py.archive.reader import captures, stored_exchange
from ccbot_py.archive.records import Record
from ccbot_py.archive.segment import DerivedFiles, Output
from ccbot_py.errors import RunError
from ccbot_py.page.parse import add_languages, parse_page, read_head
from ccbot_py.release.drafts import Drafts
from ccbot_py.release.inventory import Serial

MAX_WORKERS = 8
BYTES_A_WORKER = 1_000_000  # of WARC; for less, starting a process costs more than it saves
_BATCH_BYTES = 256 * 1024
# Not multiprocessing, which would run the calling script again in each child.
_WORKER = "import sys; sys.path.append(sys.argv[1]); import ccbot_py.release.derive as d; d.work()"

Batch = list[tuple[Derived, int, int]]  # with the offsets of the request and of the response


def derive_serial(drafts: Drafts, serial: Serial) -> None:
    with ExitStack() as stack:
        # The index lines are published last, so their presence means that all is done.
        outputs = [Output(drafts.new(serial.path(kind)), serial.path(kind)) for kind in DERIVED]
        for output in outputs:
            stack.push(output.file)
        files = DerivedFiles(*outputs)
        _, (warcinfo, *_) = next(captures(drafts.root / serial.path("warc")))
        files.begin(serial.crawl_id, warcinfo)
        for subset in SUBSETS:
            filename = serial.path(subset)
            for batch in stack.enter_context(closing(_on_every_core(drafts.root / filename))):
                for derived, request_offset, offset in batch:
                    files.add(derived, filename, request_offset, offset)
    drafts.publish()


def _on_every_core(path: Path) -> Generator[Batch, None, None]:
    """Each worker reads the whole file, which is cheap, and parses only its share of it."""
    count = min(os.cpu_count() or 1, MAX_WORKERS, path.stat().st_size // BYTES_A_WORKER)
    if count < 2:
        yield from _share(path, 0, 1)
        return
    package_parent = Path(__file__).parents[2]
    command = [sys.executable, "-P", "-c", _WORKER, str(package_parent), str(path), str(count)]
    with ExitStack() as stack:
        pipes = []
        for number in range(count):
            worker = subprocess.Popen([*command, str(number)], stdout=subprocess.PIPE)
            stack.enter_context(worker)
            stack.callback(worker.kill)
            assert worker.stdout
            pipes.append(worker.stdout)
        for pipe in cycle(pipes):
            try:
                reply = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                raise RunError("a worker process died; run the same command again") from None
            if isinstance(reply, RunError):
                raise reply
            if reply is None:
                return
            yield reply


def work() -> None:
    """A worker process. Its next write ends it if its parent has died."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    path, count, number = Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
    with suppress(BrokenPipeError):
        try:
            for batch in _share(path, number, count):
                _send(batch)
            _send(None)
        except RunError as error:
            _send(error)
    os._exit(0)


def _send(reply: Batch | RunError | None) -> None:
    sys.stdout.buffer.write(pickle.dumps(reply))
    sys.stdout.buffer.flush()


def _share(path: Path, number: int, count: int) -> Iterator[Batch]:
    """Every `count`th batch of the file, from batch `number` on."""
    batches = groupby(islice(captures(path), 1, None), lambda each: each[0] // _BATCH_BYTES)
    for _, batch in islice(batches, number, None, count):
        yield [
            (_derive(path.parent.name, records), offset, offset + len(records[0].member))
            for offset, records in batch
        ]


def _derive(subset: str, records: list[Record]) -> Derived:
    exchange = stored_exchange(records[1])
    page = parse_page(exchange, full=True, max_links=0) if subset == "warc" else read_head(exchange)
    add_languages(page, exchange.url)
    return derive(subset, records, exchange, page)
