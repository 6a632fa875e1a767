"""What a command hands back."""

from enum import IntEnum
from typing import NamedTuple


class Exit(IntEnum):
    OK = 0
    MISSED_GATE = 1
    BAD_INPUT = 2
    UNREACHABLE = 3
    INTERRUPTED = 130


class Reply(NamedTuple):
    result: object
    """Shown by its function in `views`, or as JSON."""
    status: Exit = Exit.OK
    message: str = ""
    """Why the status is not OK, for standard error."""
    written: tuple[str | None, ...] = ()
    """The files that were asked for."""
