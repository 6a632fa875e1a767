"""Dialogue files: JSON Lines, gzipped when the name ends in `.gz`."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path

import msgspec

from duologue.domain.dialogues import FORMAT, Dialogue
from duologue.errors import InputError, check_format
from duologue.files import PathLike, atomic_file

MAX_LINE_BYTES = 16 << 20


class _Versioned(msgspec.Struct):
    format: int = FORMAT


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that hold anything, read one at a time."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(f"{path}:{number}: a line may hold {MAX_LINE_BYTES >> 20} MB")
                if content := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield number, content
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None


def read_dialogues(path: PathLike) -> Iterator[Dialogue]:
    decoder = msgspec.json.Decoder(Dialogue, strict=False)  # exporters write 3 as 3.0 or "3"
    for number, line in numbered_lines(Path(path)):
        try:
            try:
                dialogue = decoder.decode(line)
            except msgspec.ValidationError:
                check_format(msgspec.json.decode(line, type=_Versioned).format, FORMAT)
                raise
            check_format(dialogue.format, FORMAT)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}:{number}: {error}; each line must be one dialogue, as JSON in UTF-8"
            ) from None
        yield dialogue


@contextmanager
def line_writer(path: PathLike) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that adds one line. The file appears when the block succeeds."""
    with atomic_file(Path(path)) as scratch, scratch.open("wb") as raw:
        file: BufferedIOBase = raw
        if scratch.suffix.lower() == ".gz":
            # With no name or time in the header, equal dialogues give equal bytes.
            file = gzip.GzipFile("", "wb", compresslevel=3, fileobj=raw, mtime=0)
        with file:
            yield lambda line: file.write(line + b"\n")


@contextmanager
def dialogue_writer(path: PathLike) -> Iterator[Callable[[Dialogue], object]]:
    encoder = msgspec.json.Encoder()
    with line_writer(path) as write:
        yield lambda dialogue: write(encoder.encode(dialogue))


def write_dialogues(path: PathLike, dialogues: Iterable[Dialogue]) -> int:
    """Write them all, and say how many there were."""
    count = 0
    with dialogue_writer(path) as write:
        for dialogue in dialogues:
            write(dialogue)
            count += 1
    return count
