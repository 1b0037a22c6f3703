"""Chance without state: the same key gives the same dice, on any machine and in any order.

That is what lets the web be made up a page at a time, as the crawler asks for it.
"""

import hashlib
import math
import struct

# Two deals with the same stride would favour the same turns.
GOLDEN_STRIDE, SILVER_STRIDE = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1


def roll(count: int, *key: int | str) -> list[float]:
    """`count` numbers from 0 up to 1."""
    digest = hashlib.shake_128(repr(key).encode()).digest(4 * count)
    return [number / 2**32 for number in struct.unpack(f"<{count}I", digest)]


def deal(turn: int, stride: float, *key: int | str) -> float:
    """Like one die, but successive turns spread evenly between 0 and 1.

    Of any twenty neighbours, about two fall below 0.1. A small web then has the mix that its
    scenario asks for, where free dice would need a huge one.
    """
    return (roll(1, *key)[0] + turn * stride) % 1


def between(low: float, high: float, die: float) -> float:
    """Evenly on a logarithmic scale: 1 to 10 is as likely as 10 to 100."""
    return low * math.pow(high / low, die)
