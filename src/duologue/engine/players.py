"""The one protocol through which any user meets any system."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from duologue.domain.acts import Act
from duologue.engine.codec import Codec
from duologue.engine.jit import Kernel
from duologue.engine.records import Ints
from duologue.engine.speech import MAX_ACTS
from duologue.engine.views import ERRORED, SPOKEN, TO_SPEAK
from duologue.engine.world import World


class Side:
    """One side's views of a batch of dialogues, and its means of answering."""

    def __init__(self, world: World, views: Any, codec: Codec) -> None:
        self.world, self.views, self.codec = world, views, codec
        self.errors: dict[int, str] = {}
        """By dialogue number."""
        seats = views["seat"]
        self.status: Ints = seats["status"]
        self.numbers: Ints = seats["number"]
        self.turns: Ints = seats["turn"]
        self._heard = seats["heard"]["count"], seats["heard"]["acts"]
        self._said = seats["said"]["count"], seats["said"]["acts"]

    def to_speak(self) -> Ints:
        return np.flatnonzero(self.status == TO_SPEAK)

    def said(self, row: int) -> list[Act]:
        return self._decode(*self._said, row)

    def heard(self, row: int) -> list[Act]:
        return self._decode(*self._heard, row)

    def _decode(self, counts: Ints, acts: Any, row: int) -> list[Act]:
        return [self.codec.decode_act(*fields) for fields in acts[row, : counts[row]].tolist()]

    def say(self, row: int, reply: Iterable[Act]) -> None:
        coded = [self.codec.encode_act(act) for act in reply][: MAX_ACTS + 1]
        counts, acts = self._said
        counts[row], acts[row, : len(coded)], self.status[row] = len(coded), coded, SPOKEN

    def fail(self, row: int, message: str) -> None:
        """End this row's dialogue with an error. The other rows play on."""
        self.errors[int(self.numbers[row])] = message
        self.status[row] = ERRORED


class BatchPlayer(Protocol):
    """An agent that Python runs, on many rows at once."""

    batch_size: int
    """How many dialogues it likes to hold at a time."""

    def reset(self, side: Side, rows: Ints) -> None:
        """These rows have begun new dialogues."""

    def act(self, side: Side, rows: Ints) -> None:
        """Answer for these rows. Those left unanswered come again, while the others play on."""


@dataclass(frozen=True)
class CompiledPlayer:
    """An agent that runs inside the turn loop. Turn 0 is its cue to reset."""

    kernel: Kernel[Any, bool]
    memory: bytes = b""
    """A record with its settings and room for its state; each row gets a copy."""


class Absent:
    """The seat of an agent whose replies the arena's owner puts in itself."""

    batch_size = 1

    def reset(self, side: Side, rows: Ints) -> None: ...
    def act(self, side: Side, rows: Ints) -> None: ...


Player = BatchPlayer | CompiledPlayer
