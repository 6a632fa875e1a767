"""A bot's finished dialogues, kept as they end, so that an interrupted run can go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import numbered_lines
from duologue.domain.problems import counted
from duologue.errors import InputError, check_format
from duologue.files import PathLike, atomic_file, blaming

FORMAT = 1


class _Header(msgspec.Struct):
    format: int
    run: object = None


class Journal:
    def __init__(self, path: Path, kept: dict[int, Dialogue]) -> None:
        self._path, self.kept, self.count = path, kept, len(kept)

    def add(self, dialogue: Dialogue) -> None:
        """One that ended in an error is left to be played again."""
        if not dialogue.error:
            with blaming(self._path), self._path.open("ab") as file:
                file.write(msgspec.json.encode(dialogue) + b"\n")
            self.count += 1


@contextmanager
def open_journal(save: PathLike, run: str, force: bool) -> Iterator[Journal]:
    """`run` names all that decides the dialogues. The journal goes once the block has succeeded."""
    path, header = Path(f"{save}.partial"), _Header(FORMAT, run)
    kept = _read(path, header) if path.exists() and not force else {}
    warn = logging.getLogger("duologue").warning
    if kept:
        warn("Resuming after %s; --force starts afresh.", counted("dialogue", len(kept)))
    with atomic_file(path) as scratch:
        scratch.write_bytes(msgspec.json.Encoder().encode_lines([header, *kept.values()]))
    journal = Journal(path, kept)
    try:
        yield journal
    except BaseException:
        if journal.count:
            done = counted("finished dialogue", journal.count)
            first = f"once {save} is moved away, " if Path(save).exists() else ""
            warn("Kept %s in %s; %sthe same command, without --force, resumes.", done, path, first)
        else:
            path.unlink()
        raise
    path.unlink()


def _read(path: Path, header: _Header) -> dict[int, Dialogue]:
    lines, kept = (line for _, line in numbered_lines(path)), {}
    try:
        found = msgspec.json.decode(line, type=_Header) if (line := next(lines, b"")) else header
        check_format(found.format, FORMAT)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"cannot resume {path}: {error}; --force drops it") from None
    if found != header:
        remedy = "repeat that run's command to finish it, or pass --force to drop it"
        raise InputError(f"{path} holds an unfinished run with other settings; {remedy}")
    for line in lines:
        with suppress(ValueError, msgspec.DecodeError):  # a line cut short by the kill
            dialogue = msgspec.json.decode(line, type=Dialogue)
            kept[int(dialogue.id)] = dialogue
    return kept
