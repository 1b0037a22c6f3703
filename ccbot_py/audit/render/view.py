"""What the browser made of a page."""

from enum import IntEnum

from msgspec import Struct

LATE_SECONDS = 30  # that are skipped before a second look at a page that has timers


class Missing(IntEnum):
    """What a page asked for and did not get. The later, the likelier that it held text."""

    NOTHING = 0
    SCRIPT = 1  # of another origin, or one that is not there; most are analytics
    DATA = 2  # by POST or a socket, from another origin, or answered with an error
    OWN = 3  # a script or data that the site has for a visitor, and that we did not fetch


class View(Struct):
    html: str = ""  # the visible part of the page, once its scripts have run
    links: list[str] = []
    withheld: list[str] = []  # requests that may have held content, each with why
    missing: Missing = Missing.NOTHING  # the gravest of them
    later_html: str = ""  # the same as `html` once its slow timers have run too, if it has any
    is_waiting: bool = False  # for a timer that is slower still, or what a slow one asked for
    failure: str = ""
    crashed: bool = False
