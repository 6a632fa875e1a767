"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


def choices(wrong: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones.

    >>> choices("hotl", ["hotel", "taxi"])
    "did you mean 'hotel'?"
    >>> choices("bus", ["hotel", "taxi"])
    'use one of: hotel, taxi'
    """
    names = list(known)
    if close := get_close_matches(wrong.casefold(), names, n=1):
        return f"did you mean {close[0]!r}?"
    if not names:
        return "there are none to choose from"
    return "use one of: " + ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
