"""What `check` asks the page workers to look for, beside their usual work."""

from msgspec import Struct


class SignalsWanted(Struct, frozen=True):
    forbid_text: tuple[str, ...] = ()
