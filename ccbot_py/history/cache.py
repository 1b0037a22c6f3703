"""Answers from Common Crawl's servers, kept for a day so that asking again costs them nothing."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from ccbot_py.files import atomic_write

LIFETIME = 86_400.0


class Cache:
    """A folder that cannot be written is no reason to fail: it is then simply no cache."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with suppress(OSError):
            for path in [*folder.glob("*.answer*"), *folder.glob(".*.tmp")]:
                if time.time() - path.stat().st_mtime > LIFETIME:
                    path.unlink()

    def get(self, key: str) -> bytes | None:
        try:
            return self._path(key).read_bytes()
        except OSError:
            return None

    def put(self, key: str, answer: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path(key)) as file:
                file.write(answer)

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.answer"
