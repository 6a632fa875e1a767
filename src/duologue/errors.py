"""The errors that a user can mend."""

import errno
import re
import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any

_REMEDIES = {
    errno.ENOSPC: "free some space, or write to another disk",
    errno.EDQUOT: "free some space, or write to another disk",
    errno.EFBIG: "raise the limit on a file's size, or write to another disk",
    errno.EACCES: "change its permissions, or choose another path",
    errno.EPERM: "change its permissions, or choose another path",
    errno.EEXIST: "a folder is needed there, so choose another path",
    errno.EROFS: "choose a path that can be written",
}


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class UnreachableError(ConnectionError):
    """A bot or a model elsewhere cannot be used. The message names the cause and the remedy."""


def explained(error: OSError) -> str:
    """With its place and a remedy.

    >>> explained(OSError(errno.ENOSPC, "No space left on device", "a.csv"))
    'a.csv: no space left on device; free some space, or write to another disk'
    """
    place = f"{error.filename}: " if error.filename else ""
    remedy = _REMEDIES.get(error.errno or 0, "check the path, and try again")
    return f"{place}{error.strerror.lower() if error.strerror else error}; {remedy}"


def check_format(found: object, known: int) -> None:
    """Refuse what was stored in another version of its format."""
    if found != known:
        hint = ", so upgrade Duologue" if isinstance(found, int) and found > known else ""
        raise InputError(f"this version of Duologue reads format {known}, not {found}{hint}")


def import_extra(module: str, extra: str) -> Any:
    """Import what one of the package's extras brings, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the [{extra}] extra; run: {_install_line(extra)}"
        ) from None


def _install_line(extra: str) -> str:
    """It names this Python and the extra's packages, so it holds wherever Duologue came from."""
    from importlib.metadata import distribution

    installed = distribution("duologue")
    matches = (re.fullmatch(rf"(.+?) *; extra == .{extra}.", x) for x in installed.requires or ())
    command = [sys.executable, "-m", "pip", "install"]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        command = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*command, *(match[1] for match in matches if match)])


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
