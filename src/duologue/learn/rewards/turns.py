"""What a reward model reads of a dialogue: the system's view and its moves, turn by turn.

Live and recorded dialogues go through the same code, and neither shows the goal or the verdict.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from duologue.domain.dialogues import Dialogue
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.verdicts import Ending
from duologue.engine.catalog import Catalog
from duologue.engine.features import DIALOGUE_FEATURES, LEAVING, SLOT_FEATURES
from duologue.engine.moves import MAIN_MOVES, SLOT_MOVES
from duologue.engine.observing import Observation, observe, recorded_moves
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.engine.rehearsal import rehearse
from duologue.errors import InputError
from duologue.learn.rollout import Floats
from duologue.learn.supervised import turns_of

_OF_OWN_ACCORD = (None, Ending.GOODBYE, Ending.GAVE_UP)
STATE = DIALOGUE_FEATURES + SLOT_FEATURES
"""How many of a turn's features, from the first, are known before the reply."""
FEATURES = STATE + len(MAIN_MOVES) + len(SLOT_MOVES) * SLOT_FEATURES + 1
"""The last marks the turn that ends a dialogue."""


class Sight(NamedTuple):
    """What the system sees before it replies."""

    state: Floats
    seen: Observation

    @classmethod
    def of(cls, side: Side, rows: Ints) -> "Sight":
        seen = observe(side, rows)
        pooled = np.ones(seen.slots.shape[1], np.float32) @ seen.slots
        return cls(np.concatenate([seen.whole, np.log1p(pooled)], 1), seen)

    def answered(self, side: Side, rows: Ints) -> Floats:
        """The features of a turn whose reply is in: slots are pooled by what was done with them."""
        main, moves = recorded_moves(side, rows)
        # A live reply has taken effect by now and a recorded one has not, so go by the old masks.
        moves *= np.take_along_axis(self.seen.slot_allowed, moves[None], 0)[0]
        chosen = moves[:, None] == np.arange(len(SLOT_MOVES))[:, None]
        pooled = np.log1p(chosen.astype(np.float32) @ self.seen.slots).reshape(len(rows), -1)
        parts = self.state, np.eye(len(MAIN_MOVES))[main], pooled, np.zeros((len(rows), 1))
        return np.concatenate(parts, 1, dtype=np.float32)


@dataclass(frozen=True)
class Episodes:
    """The turns of whole dialogues, end to end."""

    turns: Floats
    lengths: Ints

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, dialogues: Ints) -> "Episodes":
        return Episodes(self.turns[turns_of(self.lengths, dialogues)], self.lengths[dialogues])

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.lengths)

    def cut_short(self, random: np.random.Generator) -> "Episodes":
        """Each dialogue as if it had broken off at some turn."""
        lengths = random.integers(np.maximum(self.lengths - 1, 1)) + 1
        stops = np.cumsum(self.lengths) - self.lengths + lengths
        turns = self.turns[np.arange(len(self.turns)) < stops[self.owners]]
        last = np.cumsum(lengths) - 1
        turns[last, -1], turns[last, LEAVING] = 1, 0
        return Episodes(turns, lengths)

    @classmethod
    def join(cls, parts: Sequence["Episodes"] = ()) -> "Episodes":
        turns = [np.zeros((0, FEATURES), np.float32), *(part.turns for part in parts)]
        lengths = [np.zeros(0, np.int64), *(part.lengths for part in parts)]
        return cls(np.concatenate(turns), np.concatenate(lengths))

    @classmethod
    def recorded(cls, catalog: Catalog, dialogues: Sequence[Dialogue]) -> "Episodes":
        if not catalog.domain.flows:
            raise InputError(f"a learned reward reads acts, and {catalog.domain.name} has no tasks")
        # The engine seats a user with a goal, though no feature comes of it.
        service, task = next(iter(catalog.domain.flows))[0]
        any_goal = Goal((GoalTask(service, task),))
        script = [each if each.goal else replace(each, goal=any_goal) for each in dialogues]
        turns, owners = [cls.join().turns], [cls.join().lengths]
        for cue in rehearse(catalog, script):
            if not cue.is_user:
                sight = Sight.of(cue.side, cue.rows)
                cue.load()
                turns.append(sight.answered(cue.side, cue.rows))
                owners.append(cue.dialogues)
        owner = np.concatenate(owners)
        lengths = np.bincount(owner, minlength=len(dialogues))
        ordered = np.concatenate(turns)[np.argsort(owner, kind="stable")]
        last = np.cumsum(lengths)[lengths > 0] - 1
        ordered[last, -1] = 1
        # People often leave without the goodbye that a simulated user always says.
        left = np.array([each.ending in _OF_OWN_ACCORD for each in dialogues], np.bool_)
        ordered[last, LEAVING] = left[lengths > 0]
        return cls(ordered, lengths)


class Exchange(NamedTuple):
    """One turn of many dialogues, as the parts of a reward are shown it."""

    turns: Floats
    following: Floats
    """The state that each turn led to; zeros after the last."""
    ended: NDArray[np.bool_]
    finished: Episodes
    """Like the transcripts, for the rows that ended."""
    judged: Floats
    """The judge's reward for each turn. No network may be shown it."""
    transcripts: Sequence[Dialogue]

    def at_the_end(self, returns: Floats | Sequence[float]) -> Floats:
        paid = np.zeros(len(self.ended), np.float32)
        paid[self.ended] = returns
        return paid
