"""The text of a file that a person saved."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from duologue.domain.problems import Problem, fault
from duologue.files import PathLike, checked_path

MAX_LINE_BYTES = 16 << 20

# What editors and spreadsheets write. Rarer code pages fit any bytes too, and would often win.
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]


class Decoded(NamedTuple):
    text: str
    warnings: list[Problem]


def typed_path(path: PathLike) -> Path:
    """With `~` for the home folder. `Path.expanduser` would fail on a name such as `~old.csv`."""
    return checked_path(os.path.expanduser(path))  # noqa: PTH111


def check_size(path: Path, megabytes: int) -> None:
    """Refuse a file that is missing, or too large to be what it should."""
    if not checked_path(path).is_file():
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
    used = encoding or _encoding_of(data)
    try:
        text = data.decode(used).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        cause = f"this is not {encoding or 'readable'} text"
        raise fault(path, None, f"{cause}; save it as UTF-8") from None
    if encoding or used in _UNICODE or not (sign := re.search(r"[^\0-\x7f]", text)):
        return Decoded(text, [])
    around = re.split(r'[\s,;|"]', text[max(sign.start() - 20, 0) : sign.end() + 20], flags=re.A)
    word = next(word for word in around if not word.isascii())
    message = f"read as {used}, which gives {word!r}; if that is wrong, save it as UTF-8"
    line = len(text[: sign.end()].splitlines())
    return Decoded(text, [Problem(str(path), line, message, fatal=False)])


def _encoding_of(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # most files, which need not wait for its models
        return "utf-8"
    from chardet import detect

    known = _UNICODE + _WINDOWS
    found = detect(data, max_bytes=len(data) + 1, include_encodings=known, compat_names=False)
    return found["encoding"] or "utf-8"
