"""The errors that a user is meant to read: one line, an exit status, and never a password."""

import re
import sys
import traceback
from pathlib import Path

# People type passwords with any character in them, so all up to the last @ of a word is hidden.
_CREDENTIALS = re.compile(
    r"""(?<=://) [^\s/:@]+ @
      | (?<=://) (?!(?:localhost|[^\s/:@]*\.[^\s/:@]*|\[[\w:]+\]):\d+(?:[/\s]|$))
                 [^\s/:@]* : [^@]{0,200} (?:@[^\s@]*)*? @ (?![^\s@]*@)
      | (?<![^\s'"(=]) [^\s/\\:@'"(=]+ : (?!//|\\) \S* @""",
    re.VERBOSE,
)


def masked(text: str) -> str:
    """The text without the user and password of any URL in it, however malformed."""
    return _CREDENTIALS.sub("***@", text) if "@" in text else text


class CcbotError(Exception):
    exit_status = 3

    def __init__(self, message: str) -> None:
        super().__init__(masked(message))


class UsageError(CcbotError):
    """Bad usage or input. The message names the value and, if it can, the fix."""

    exit_status = 2


class RunError(CcbotError):
    """The input was fine but the job could not be done."""


def explain_error(error: BaseException) -> str:
    """Its kind and text, and the last place in the user's own code that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(Path(__file__).parent), sys.prefix, sys.base_prefix, "<")
    places = [
        f" ({f.filename}, line {f.lineno})" for f in frames if not f.filename.startswith(ours)
    ]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"
