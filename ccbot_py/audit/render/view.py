"""What the browser made of a page."""

from msgspec import Struct


class View(Struct):
    html: str = ""  # the visible part of the page, once its scripts have run
    links: list[str] = []
    withheld: list[str] = []  # requests that may have held content, each with why
    failure: str = ""
    crashed: bool = False
