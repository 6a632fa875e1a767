"""What an import wrote, and what it left out."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")
Skipper = Callable[[str, str], None]
"""Notes a record of one file that was skipped, and the reason."""

_EXAMPLES = 2


class Skip(Struct, frozen=True):
    file: str
    record: str
    """Empty where the whole file is meant."""
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.record}" if self.record else self.file


class ImportSummary(Struct, kw_only=True):
    format: str
    folder: str
    services: dict[str, int | None] = {}
    """The rows in each service's table; `None` where it has no table."""
    goals: dict[str, int] = {}
    """By split, how many goals the statistics were counted from."""
    dialogues: dict[str, int] = {}
    """By split, how many were written."""
    split_services: dict[str, list[str]] = {}
    """By split, the services that its dialogues are about."""
    skipped: list[Skip] = []

    def skip(self, file: str, record: str, reason: str) -> None:
        self.skipped.append(Skip(file, record, reason))

    def decode(self, raw: Raw | bytes, shape: type[T], file: str, record: str) -> T | None:
        """One dialogue of a corpus, or None if it had to be skipped."""
        try:
            return msgspec.json.decode(raw, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            self.skip(file, f"{record} ({error})", "malformed dialogues")
            return None

    def unseen(self) -> list[str]:
        """A line for each held-out split with services that the train split lacks."""
        seen = self.split_services.get("train")
        return [
            f"in {split} but not in train: {', '.join(new)}"
            for split, held in self.split_services.items()
            if seen and (new := [s for s in held if s not in seen])
        ]

    def __str__(self) -> str:
        services = (
            f"{name} ({'no table' if rows is None else f'{rows:,}'})"
            for name, rows in self.services.items()
        )
        tasks = [
            f"  services (rows): {', '.join(services)}",
            f"  goals counted:   {_by_split(self.goals)}",
        ]
        lines = [
            f"Imported {self.format} into {self.folder}",
            *(tasks if self.services else ()),
            f"  dialogues:       {_by_split(self.dialogues)}",
            *(f"  {line}" for line in self.unseen()),
        ]
        by_reason = defaultdict(list)
        for skip in self.skipped:
            by_reason[skip.reason].append(skip)
        for reason, skips in by_reason.items():
            lines.append(f"Skipped {len(skips):,}: {reason}")
            lines += [f"  {skip}" for skip in skips[:_EXAMPLES]]
            if len(skips) > _EXAMPLES:
                lines.append(f"  and {len(skips) - _EXAMPLES:,} more")
        return "\n".join(lines)


def _by_split(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {split}" for split, count in counts.items()) or "none"
