"""The one protocol through which any user meets any system."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Utterance
from duologue.engine.codec import Codec
from duologue.engine.jit import Kernel
from duologue.engine.records import Ints
from duologue.engine.speech import MAX_ACTS
from duologue.engine.views import ERRORED, SPOKEN, TO_SPEAK
from duologue.engine.world import World
from duologue.errors import InputError


class Words(Protocol):
    """What carries one arena's utterances as text."""

    def relay(self, side: "Side", rows: Ints) -> list[list[Act]]:
        """Pass on what these rows have said, and return what their listeners understand."""

    def understand(self, side: "Side", row: int, text: str, speaker: Role) -> list[Act]: ...
    def heard_text(self, side: "Side", row: int) -> str: ...
    def context(self, side: "Side", row: int) -> Any: ...

    def clear(self) -> None:
        """Forget every dialogue."""

    def transcript(self, number: int, keep: bool = True) -> list[Utterance]:
        """A recorded dialogue's utterances in order, each with its text."""


class Side:
    """One side's views of a batch of dialogues, and its means of answering."""

    def __init__(self, role: Role, world: World, views: Any, codec: Codec) -> None:
        self.role, self.world, self.views, self.codec = role, world, views, codec
        self.words: Words | None = None
        self.own_words: dict[int, tuple[str, bool]] = {}
        """By row, until it is relayed: the player's text, and whether it gave acts with it."""
        self.kept_notes: dict[int, dict[str, Any]] | None = None
        """By dialogue number, if dialogues are recorded."""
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

    def say(self, row: int, reply: Iterable[Act], text: str = "") -> None:
        """In words, `text` takes the place of the writer's."""
        self.encode(*self._said, row, reply)
        self.status[row] = SPOKEN
        if text and self.words:
            self.own_words[row] = text, True

    def encode(self, counts: Ints, acts: Any, row: int, reply: Iterable[Act]) -> None:
        coded = [self.codec.encode_act(act) for act in reply][: MAX_ACTS + 1]
        counts[row], acts[row, : len(coded)] = len(coded), coded

    def say_text(self, row: int, text: str) -> None:
        """Give words alone. They mean what the reader makes of them."""
        self.say(row, ())
        self.own_words[row] = text, False

    def heard_text(self, row: int) -> str:
        return self._words().heard_text(self, row)

    def understand(self, row: int, text: str, speaker: Role | None = None) -> list[Act]:
        """What these words would be taken for, if this side or `speaker` said them now."""
        return self._words().understand(self, row, text, speaker or self.role)

    def context(self, row: int) -> Any:
        """This side's `language.context.Context`."""
        return self._words().context(self, row)

    def _words(self) -> Words:
        if self.words is None:
            raise InputError(f"this {self.role} speaks in words; pass --text")
        return self.words

    def notes(self, row: int) -> dict[str, Any]:
        """What is put here is saved in the dialogue's `meta`."""
        if self.kept_notes is None:
            return {}
        return self.kept_notes.setdefault(int(self.numbers[row]), {})

    def fail(self, row: int, message: str) -> None:
        """End this row's dialogue with an error. The other rows play on."""
        self.errors[int(self.numbers[row])] = message
        self.status[row] = ERRORED


class BatchPlayer(Protocol):
    """An agent that Python runs, on many rows at once.

    It may have `in_words = True`, if it cannot play without text, and `has_backend = False`, if
    its transactions are made elsewhere, where none can be scripted to fail.
    """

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


def in_words(*players: Player) -> bool:
    return any(getattr(player, "in_words", False) for player in players)
