"""What `check` asks the page workers to look for, beside their usual work."""

import zlib

from msgspec import Struct


class SignalsWanted(Struct, frozen=True):
    forbid_text: tuple[str, ...] = ()

    @property
    def key(self) -> int:
        """Stored signals carry it, to show that they answer this question and not another."""
        return zlib.crc32("\0".join(self.forbid_text).encode(errors="replace"))
