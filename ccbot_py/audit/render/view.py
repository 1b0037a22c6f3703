"""What the browser made of a page."""

from msgspec import Struct


class View(Struct):
    html: str = ""  # the visible part of the page, once its scripts have run
    links: list[str] = []
    withheld: list[str] = []  # requests that may have held content, each with why
    cut_short: bool = False  # one of them was withheld only because a budget had run out
    failure: str = ""
    crashed: bool = False
