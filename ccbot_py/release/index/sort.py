"""Sort more lines than fit in memory: sorted runs on disk, then a merge."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from ccbot_py.errors import RunError

RUN_BYTES = 128 * 1024 * 1024
SMALL_RUN_BYTES = 16 * 1024 * 1024
MAX_OPEN_RUNS = 64


def sorted_lines(paths: Iterable[Path], temporary: Callable[[], Path]) -> Iterator[bytes]:
    """The lines of all the files, in byte order. `temporary` names a new scratch file."""
    return _sort(chain.from_iterable(map(_whole_lines, paths)), temporary, RUN_BYTES)


def sort_in_little_memory(lines: Iterable[bytes]) -> Iterator[bytes]:
    """For readers, which write nothing in the crawl directory. Each line ends in a line feed."""
    try:
        with TemporaryDirectory(prefix="ccbot-sort-") as folder:
            names = (Path(folder, str(number)) for number in count())
            yield from _sort(lines, lambda: next(names), SMALL_RUN_BYTES)
    except OSError as error:
        raise RunError(f"cannot sort the index lines in {gettempdir()}: {error}") from None


def _whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.readlines(SMALL_RUN_BYTES):
            if not chunk[-1].endswith(b"\n"):
                raise RunError(f"{path} is cut short; run ccbot release to write it again")
            yield from chunk


def _sort(
    unsorted: Iterable[bytes], temporary: Callable[[], Path], run_bytes: int
) -> Iterator[bytes]:
    runs: list[Path] = []
    lines: list[bytes] = []
    size = 0
    for line in unsorted:
        lines.append(line)
        size += len(line)
        if size >= run_bytes:
            lines.sort()
            runs.append(_write(lines, temporary()))
            lines, size = [], 0
    while len(runs) > MAX_OPEN_RUNS:
        merged = heapq.merge(*map(_consume, runs[:MAX_OPEN_RUNS]))
        runs = [*runs[MAX_OPEN_RUNS:], _write(merged, temporary())]
    lines.sort()
    return iter(heapq.merge(lines, *map(_consume, runs)))


def _write(lines: Iterable[bytes], path: Path) -> Path:
    with path.open("wb") as file:
        file.writelines(lines)
    return path


def _consume(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file
    path.unlink()
