"""Sort more lines than fit in memory: sorted runs on disk, then a merge."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ccbot_py.errors import RunError

RUN_BYTES = 128 * 1024 * 1024
MAX_OPEN_RUNS = 64


def sorted_lines(paths: Iterable[Path], temporary: Callable[[], Path]) -> Iterator[bytes]:
    """The lines of all the files, in byte order. `temporary` names a new scratch file."""
    runs: list[Path] = []
    lines: list[bytes] = []
    size = 0
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.readlines(RUN_BYTES // 8):
                if not chunk[-1].endswith(b"\n"):
                    raise RunError(f"{path} is cut short; run ccbot release to write it again")
                lines += chunk
                size += sum(map(len, chunk))
                if size >= RUN_BYTES:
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
