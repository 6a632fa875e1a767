"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class UnreachableError(ConnectionError):
    """A bot or a model elsewhere cannot be used. The message names the cause and the remedy."""


def import_extra(module: str, extra: str) -> Any:
    """Import what one of the package's extras brings, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}; in Duologue's folder, run: pip install '.[{extra}]'"
        ) from None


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
