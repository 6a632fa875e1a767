"""Files of choices between two dialogues: JSON Lines, one choice a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import numbered_lines
from duologue.errors import InputError, check_format, choices
from duologue.files import PathLike, atomic_file

FORMAT = 1
SHARES = {"a": 1.0, "b": 0.0, "tie": 0.5, "skip": None}
"""For each answer, how much of the preference goes to the first dialogue."""


class Choice(msgspec.Struct, kw_only=True, omit_defaults=True):
    format: int
    a: Dialogue
    b: Dialogue
    better: str
    """`a`, `b`, `tie`, or `skip` where the two cannot be compared."""
    meta: dict[str, Any] = {}
    """Such as who chose, and when."""

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)
        self.better = self.better.strip().lower()
        if self.better not in SHARES:
            raise InputError(f"`better` cannot be {self.better!r}; {choices('', SHARES)}")


def read_choices(path: PathLike) -> Iterator[Choice]:
    decoder = msgspec.json.Decoder(Choice, strict=False)  # exporters write 3 as 3.0 or "3"
    for number, line in numbered_lines(Path(path)):
        try:
            yield decoder.decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}:{number}: {error}; each line must be one choice, as JSON in UTF-8, with "
                "`format`, the dialogues `a` and `b`, and `better`"
            ) from None


def write_choices(path: PathLike, made: Iterable[Choice]) -> None:
    """Write the whole file, in place of any that is there."""
    with atomic_file(Path(path)) as scratch:
        scratch.write_bytes(msgspec.json.Encoder().encode_lines(made))
