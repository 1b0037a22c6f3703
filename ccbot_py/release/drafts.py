"""Files are written aside and moved into place, so that nobody ever reads half of one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock

from ccbot_py.archive.layout import STATE
from ccbot_py.errors import RunError
from ccbot_py.files import move_into_place


class Drafts:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = root
        self.scratch = scratch
        self._numbers = count()
        self._pending: dict[str, Path] = {}

    def temporary(self) -> Path:
        return self.scratch / f"{next(self._numbers)}.tmp"

    def new(self, filename: str) -> Path:
        """Where to write the file that the next `publish` makes `filename`, from the root."""
        self._pending[filename] = self.temporary()
        return self._pending[filename]

    def adopt(self, drafts: dict[str, Path]) -> None:
        """Like `new`, for drafts that some other process has written in `scratch`."""
        self._pending |= drafts

    def publish(self) -> list[str]:
        """Move the drafts into place in the order they were begun, and name them."""
        pending, self._pending = self._pending, {}
        for filename, draft in pending.items():
            (self.root / filename).parent.mkdir(parents=True, exist_ok=True)
            move_into_place(draft, self.root / filename)
        return list(pending)


@contextmanager
def drafting(root: Path) -> Iterator[Drafts]:
    """Wait to be the only one changing the release.

    This is not the crawl's lock: an opt-out must reach the indexes while a crawl is running.
    """
    scratch = root / STATE / "scratch"
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(root / STATE / "release.lock"):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield Drafts(root, scratch)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise RunError(f"cannot write the release in {root}: {error}") from None
