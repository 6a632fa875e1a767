"""The text of a file that a person saved."""

import re
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from duologue.domain.problems import Problem, fault

# What editors and spreadsheets write. Rarer code pages fit any bytes too, and would often win.
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WINDOWS = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]


class Decoded(NamedTuple):
    text: str
    warnings: list[Problem]


def check_size(path: Path, megabytes: int) -> None:
    """Refuse a file that is missing, or too large to be what it should."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise fault(path, None, f"this {cause}; give the path of a file")
    if (size := path.stat().st_size / 1e6) > megabytes:
        raise fault(path, None, f"{size:,.1f} MB is over the limit of {megabytes} MB; trim it")


def read_text(path: Path, encoding: str | None = None) -> Decoded:
    """Decode a file. Only Unicode can be recognised for sure, so anything else is warned of."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise fault(path, None, f"cannot be read ({error.strerror}); check its rights") from None
    return decode_text(data, path, encoding)


def decode_text(data: bytes, path: Path, encoding: str | None = None) -> Decoded:
    candidates = [encoding] if encoding else _UNICODE + _WINDOWS
    # The library takes symbols such as ✓ for signs of a wrong guess, but valid UTF-8 is no guess.
    matches = from_bytes(data, cp_isolation=candidates, preemptive_behaviour=False, threshold=100)
    utf8 = (m for m in matches if {"ascii", "utf_8"} & set(m.could_be_from_charset))
    best = matches.best() if b"\0" in data else next(utf8, matches.best())  # UTF-16 holds zeros
    if best is None:
        raise fault(path, None, f"this is not {encoding or 'readable'} text; save it as UTF-8")
    text = str(best)
    if encoding or best.encoding in _UNICODE:
        return Decoded(text, [])
    line, sample = next((n, s) for n, s in enumerate(text.splitlines(), 1) if not s.isascii())
    word = next(word for word in re.split(r'[ ,;|"\t]', sample) if not word.isascii())[:40]
    message = f"read as {best.encoding}, which gives {word!r}; if that is wrong, save it as UTF-8"
    return Decoded(text, [Problem(str(path), line, message, fatal=False)])
