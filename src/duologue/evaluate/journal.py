"""A bot's finished dialogues, kept as they end, so that an interrupted run can go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import numbered_lines
from duologue.domain.problems import counted
from duologue.errors import InputError
from duologue.files import PathLike, atomic_file


class Journal:
    def __init__(self, file: BinaryIO, kept: dict[int, Dialogue]) -> None:
        self._file, self.kept, self.count = file, kept, len(kept)

    def add(self, dialogue: Dialogue) -> None:
        """One that ended in an error is left to be played again."""
        if not dialogue.error:
            self._file.write(msgspec.json.encode(dialogue) + b"\n")
            self._file.flush()
            self.count += 1


@contextmanager
def open_journal(save: PathLike, run: str, force: bool) -> Iterator[Journal]:
    """`run` names all that decides the dialogues. The journal goes once the block has succeeded."""
    path, header = Path(f"{save}.partial"), msgspec.json.encode({"format": 1, "run": run})
    kept = _read(path, header) if path.exists() and not force else {}
    warn = logging.getLogger("duologue").warning
    if kept:
        warn("Resuming after %s; --force starts afresh.", counted("dialogue", len(kept)))
    with atomic_file(path) as scratch:
        scratch.write_bytes(b"\n".join([header, *map(msgspec.json.encode, kept.values()), b""]))
    with path.open("ab") as file:
        journal = Journal(file, kept)
        try:
            yield journal
        except BaseException:
            if journal.count:
                done = counted("finished dialogue", journal.count)
                warn("Kept %s in %s; the same command, without --force, resumes.", done, path)
            else:
                path.unlink()
            raise
    path.unlink()


def _read(path: Path, header: bytes) -> dict[int, Dialogue]:
    lines, kept = (line for _, line in numbered_lines(path)), {}
    if next(lines, header) != header:
        remedy = "repeat that run's command to finish it, or pass --force to drop it"
        raise InputError(f"{path} holds an unfinished run with other settings; {remedy}")
    for line in lines:
        with suppress(ValueError, msgspec.DecodeError):  # a line cut short by the kill
            dialogue = msgspec.json.decode(line, type=Dialogue)
            kept[int(dialogue.id)] = dialogue
    return kept
