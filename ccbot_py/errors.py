"""The errors that a user is meant to read: one line, and an exit status."""


class CcbotError(Exception):
    exit_status = 3


class UsageError(CcbotError):
    """Bad usage or input. The message names the value and, if it can, the fix."""

    exit_status = 2


class RunError(CcbotError):
    """The input was fine but the job could not be done."""
