"""What has been played: results as arrays, and transcripts made from the events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from duologue.domain.dialogues import FORMAT, Dialogue, Utterance
from duologue.domain.verdicts import Ending
from duologue.engine.codec import Codec
from duologue.engine.codes import CRASHED, NOTHING
from duologue.engine.decoding import (
    Decoded,
    act_decoder,
    decode_goal,
    decode_turns,
    decode_verdict,
    put_in_words,
)
from duologue.engine.encoding import EventFields
from duologue.engine.events import Event
from duologue.engine.records import as_tuples

_ENDINGS = list(Ending)


@dataclass(frozen=True)
class Played:
    """A run of finished dialogues. Making transcripts is slow, so it waits until asked for."""

    results: Any
    codec: Codec
    errors: dict[int, str]
    events: Any
    notes: dict[int, dict[str, Any]]
    words: dict[int, list[Utterance]]
    """Like the errors and the notes, by dialogue number."""

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *np.cumsum(self.results["logged"]).tolist()]

    @cached_property
    def _decoded(self) -> Decoded:
        return act_decoder(self.codec)

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Dialogue]:
        return map(self.dialogue, range(len(self)))

    def dialogue(self, index: int) -> Dialogue:
        number, outcome, ending, turns, *_, fault = self.results[index].item()
        log = as_tuples(Event, self.events[self._starts[index] : self._starts[index + 1]])
        words = self.words.get(number, ())
        made = transcript(self.codec, self._decoded, log, number, turns, ending, words)
        made.verdict = decode_verdict(self.codec.catalog, outcome, fault)
        made.error, made.meta = self.errors.get(number, ""), dict(self.notes.get(number, {}))
        return made


def transcript(
    codec: Codec,
    decoded: Decoded,
    log: Sequence[EventFields],
    number: int,
    turns: int,
    ending: int,
    words: Sequence[Utterance],
) -> Dialogue:
    """The turn in which a dialogue crashed is kept too."""
    goal = decode_goal(codec, log)
    played = decode_turns(codec, decoded, log, goal, turns + (ending == CRASHED))
    put_in_words(played, words)
    ended = None if ending == NOTHING else _ENDINGS[ending]
    return Dialogue(format=FORMAT, id=str(number), goal=goal, turns=played, ending=ended)
