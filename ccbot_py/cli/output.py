"""Results on stdout, and remarks on stderr."""

import sys
from collections.abc import Iterable

from ccbot_py.errors import masked
from ccbot_py.files import printable


def show(as_json: bool, value: object, lines: Iterable[str]) -> None:
    """Print `value` as JSON, or else the lines that say the same."""
    if as_json:
        print_json(value)
    else:
        for line in lines:
            print(printable(line))


def print_json(value: object) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(value)))  # in ASCII, which no terminal can misread


def remark(text: str) -> None:
    print(f"ccbot: {printable(masked(text))}", file=sys.stderr)
