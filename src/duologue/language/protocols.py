"""What it takes to word acts, and to read them. Both work on batches, for networks' sake."""

from collections.abc import Sequence
from random import Random
from typing import Protocol

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Utterance
from duologue.language.context import Context


class Writer(Protocol):
    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        """Each has the same acts in the same order, with spans for the values in its text."""


class Reader(Protocol):
    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        """Acts of the domain, with values in its own spelling. Unreadable text is `unclear`."""
