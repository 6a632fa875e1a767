"""Stepping the engine through recorded dialogues.

Before each recorded utterance, its speaker's view is just what it would be in live play. So the
features that a learner is taught from, and those that it later plays from, are made by one code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from duologue.domain.acts import Act
from duologue.domain.dialogues import Dialogue
from duologue.engine.arena import Arena, memory_rows
from duologue.engine.backend import take_effect
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.encoding import EventFields, encode_goal, encode_turns, event_array
from duologue.engine.events import SCOPE, TASK_LINK, USER_SAID, Event
from duologue.engine.jit import Kernel
from duologue.engine.loop import Batch, GivenGoals, UserKernel, agent_signature
from duologue.engine.players import Absent, BatchPlayer, CompiledPlayer, Player, Side
from duologue.engine.records import Ints, Rows
from duologue.engine.replay import load_event
from duologue.engine.views import ERRORED, SPOKEN, TO_SPEAK, UserView
from duologue.engine.world import World
from duologue.errors import InputError

ROWS = 512


@dataclass(frozen=True)
class Cue:
    """One side is about to speak its recorded part in some rows."""

    is_user: bool
    side: Side
    rows: Ints
    dialogues: Ints
    """For each of the rows, an index into the dialogues given."""
    turn: int
    starting: bool
    """These rows' first cue for this side. A stateful reader resets them."""
    _script: GivenGoals
    _batch: Batch

    def load(self) -> None:
        """Put the recorded acts in the side's `said`."""
        _load_turn(self._script, self._batch, self.rows, self.is_user, False)


def rehearse(catalog: Catalog, dialogues: Sequence[Dialogue], seed: int = 0) -> Iterator[Cue]:
    """Every dialogue needs a goal. Turns past a goodbye or the domain's limit are left out."""
    codec = Codec(catalog)
    script = _encode(codec, dialogues)
    lengths = np.array([len(dialogue.turns) for dialogue in dialogues])
    # Where the system opens, the user's first turn is no choice of its own.
    silent = np.array([not each.turns or _is_empty(each) for each in dialogues])
    conditions = Conditions(codec=codec, seed=seed, given=script)
    arena = Arena(conditions, Absent(), Absent(), rows=ROWS, capacity=ROWS)
    for start in range(0, len(dialogues), ROWS):
        arena.job.next, arena.job.stop = start, min(start + ROWS, len(dialogues))
        arena.advance()
        for turn in range(catalog.domain.max_turns):
            # These people went on, whatever our users would have done.
            arena.users.views["patience"], arena.users.views["refused"] = 1 << 30, False
            for side in (arena.users, arena.systems):
                rows, is_user = side.to_speak(), side is arena.users
                over = lengths[side.numbers[rows]] <= turn
                side.status[rows[over]], rows = ERRORED, rows[~over]
                late = silent[side.numbers[rows]] & is_user
                for starting, cued in ((True, turn == late), (False, turn > late)):
                    if len(chosen := rows[cued]):
                        fields = chosen, side.numbers[chosen], turn, starting, script, arena.batch
                        yield Cue(is_user, side, *fields)
                _load_turn(script, arena.batch, rows, is_user, True)
                arena.advance()


def _is_empty(dialogue: Dialogue) -> bool:
    first = dialogue.turns[0].user
    return not (first.acts or first.text)


def _encode(codec: Codec, dialogues: Sequence[Dialogue]) -> GivenGoals:
    log: list[EventFields] = []
    starts = []
    for dialogue in dialogues:
        starts.append(len(log))
        try:
            assert dialogue.goal is not None
            log += [*encode_goal(codec, dialogue.goal), *encode_turns(codec, dialogue)]
        except InputError as error:
            raise InputError(f"dialogue {dialogue.id}: {error}") from None
    return GivenGoals(event_array(log), np.array(starts, np.int64))


@Kernel
def _load_turn(script: GivenGoals, batch: Batch, rows: Ints, is_user: bool, final: bool) -> None:
    events: Rows[Event] = script.events
    for row in rows:
        user, system = batch.users[row], batch.systems[row]
        seat, backend = user.seat if is_user else system.seat, system.backend
        seat.said.count = backend.call_count = 0
        index = script.starts[seat.number] + 1
        while index < len(events) and events[index].kind != SCOPE:
            event = events[index]
            own = event.kind > TASK_LINK and (event.kind == USER_SAID) == is_user
            if own and event.turn == seat.turn:
                load_event(event, user, system)
            index += 1
        if final:
            for call in range(backend.call_count):
                if backend.calls[call].ok:
                    take_effect(backend, backend.calls[call], seat.turn)
        seat.status = SPOKEN if final else TO_SPEAK


class PromptedUser:
    """A compiled user that speaks only when Python asks, so that its view can be read first."""

    batch_size = ROWS

    def __init__(self, user: CompiledPlayer) -> None:
        self._user, self._memory = user, memory_rows(user, 0)

    def reset(self, side: Side, rows: Ints) -> None:
        if len(self._memory) != len(side.views):
            self._memory = memory_rows(self._user, len(side.views))
        self._memory[rows] = memory_rows(self._user, 1)

    def act(self, side: Side, rows: Ints) -> None:
        data = side.world, side.views, rows, self._memory
        if _speak.signature is None:
            kernel = numba.types.FunctionType(agent_signature(UserView))
            _speak.signature = (*map(numba.typeof, data), kernel)
        _speak(*data, self._user.kernel.pointer)
        side.status[rows] = SPOKEN


def prompted(user: Player) -> BatchPlayer:
    return PromptedUser(user) if isinstance(user, CompiledPlayer) else user


def predict_user_turns(
    catalog: Catalog, dialogues: Sequence[Dialogue], user: Player, seed: int = 0
) -> list[dict[int, list[Act]]]:
    """What the user would say at each turn of each dialogue, given the recorded turns before it."""
    predictions: list[dict[int, list[Act]]] = [{} for _ in dialogues]
    speaker = prompted(user)
    for cue in rehearse(catalog, dialogues, seed):
        if not cue.is_user:
            continue
        side, rows = cue.side, cue.rows
        if cue.starting:
            speaker.reset(side, rows)
        while len(waiting := rows[side.status[rows] == TO_SPEAK]):
            speaker.act(side, waiting)
        if side.errors:
            raise InputError(f"the user failed: {side.errors[min(side.errors)]}")
        side.views["patience"] = 1 << 30
        for row, index in zip(rows.tolist(), cue.dialogues.tolist(), strict=True):
            predictions[index][cue.turn] = side.said(row)
    return predictions


@Kernel
def _speak(world: World, views: Rows[UserView], rows: Ints, memory: Any, user: UserKernel) -> None:
    for row in rows:
        user(world, views[row], memory[row])
