"""Dialogue files: JSON Lines, gzipped when the name ends in `.gz`."""

import codecs
import gzip
import logging
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import msgspec

from duologue.domain.dialogues import FORMAT, Dialogue
from duologue.domain.text_files import MAX_LINE_BYTES
from duologue.errors import InputError, check_format
from duologue.files import PathLike, atomic_file, checked_path
from duologue.memory import collecting_seldom

MAX_EMPTY_LINES = 100_000
"""In a row. A small gzip file can hold billions."""
MAX_HELD_MEGABYTES = 500
"""Of JSON, for work that keeps a file's dialogues in memory."""
_BUFFER = 1 << 18


class _Versioned(msgspec.Struct):
    format: int = FORMAT


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that hold anything, read one at a time."""
    last, path = 0, checked_path(path)
    try:
        opened = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb", buffering=0)  # noqa: SIM115
        with BufferedReader(opened, _BUFFER) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
                if len(line) == MAX_LINE_BYTES:
                    cause = f"a line may hold {MAX_LINE_BYTES >> 20} MB"
                    raise InputError(f"{path}:{number}: {cause}; put each record on its own")
                if content := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield (last := number), content
                elif number - last > MAX_EMPTY_LINES:
                    cause = f"over {MAX_EMPTY_LINES:,} empty lines start here"
                    raise InputError(f"{path}:{last + 1}: {cause}; remove them")
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None


def read_dialogues(path: PathLike) -> Iterator[Dialogue]:
    """One at a time, from a file of any size."""
    return _decoded(path, numbered_lines(Path(path)))


def hold_dialogues(path: PathLike, *, sample: bool = True) -> list[Dialogue]:
    """All at once. A file too large for that gives an even `sample`, or else is refused."""
    kept: list[tuple[int, bytes]] = []
    size, step = 0, 1
    for index, numbered in enumerate(numbered_lines(Path(path))):
        if index % step == 0:
            kept.append(numbered)
            if (size := size + len(numbered[1])) > MAX_HELD_MEGABYTES * 1e6:
                if not sample:
                    raise InputError(
                        f"{path} holds over {MAX_HELD_MEGABYTES} MB of dialogues, the most that "
                        "can be scored at once; keep a part of its lines"
                    )
                kept, step = kept[::2], step * 2
                size = sum(len(line) for _, line in kept)
    if step > 1:
        message = "%s holds over %s MB, so only one dialogue in %d is used."
        logging.getLogger("duologue").warning(message, path, MAX_HELD_MEGABYTES, step)
    kept.reverse()
    with collecting_seldom():  # each line is let go as it is decoded
        return list(_decoded(path, (kept.pop() for _ in range(len(kept)))))


def _decoded(path: PathLike, lines: Iterable[tuple[int, bytes]]) -> Iterator[Dialogue]:
    decoder = msgspec.json.Decoder(Dialogue, strict=False)  # exporters write 3 as 3.0 or "3"
    for number, line in lines:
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
