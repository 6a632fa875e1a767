"""The batched edge between the engine and a system's network: arrays out, moves in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.engine.bits import members
from duologue.engine.codes import NOTHING
from duologue.engine.features import (
    DIALOGUE_FEATURES,
    SLOT_FEATURES,
    describe,
    describe_candidates,
    expressible,
)
from duologue.engine.jit import Kernel
from duologue.engine.judge import Result, judge
from duologue.engine.loop import Batch
from duologue.engine.moves import (
    CLOSE,
    MAIN_MOVES,
    MAKE_OFFER,
    MAKE_PROPOSAL,
    REFUSE,
    SLOT_MOVES,
    TRANSACT,
    perform,
    recognise,
)
from duologue.engine.players import Side
from duologue.engine.records import Ints, Rows, blank
from duologue.engine.views import SPOKEN, SystemView
from duologue.engine.world import World

INSIGHTS = 6
"""How many things a critic may know that the policy may not."""


class Observation(NamedTuple):
    """Moves come first in the masks, where a softmax over so few of them vectorises."""

    slots: NDArray[np.float32]
    """`[dialogue, slot, feature]`, padded with zeros."""
    whole: NDArray[np.float32]
    """`[dialogue, feature]`"""
    service: Ints
    main_allowed: NDArray[np.bool_]
    """`[move, dialogue]`"""
    slot_allowed: NDArray[np.bool_]
    """`[move, dialogue, slot]`"""

    def take(self, rows: Ints) -> "Observation":
        masks = self.main_allowed[:, rows], self.slot_allowed[:, rows]
        return Observation(self.slots[rows], self.whole[rows], self.service[rows], *masks)


def widest_service(world: World) -> int:
    services: Any = world.schema.services
    return int(services["slot_count"].max())


def observe(side: Side, rows: Ints) -> Observation:
    count, width = len(rows), widest_service(side.world)
    observation = Observation(
        np.zeros((count, width, SLOT_FEATURES), np.float32),
        np.zeros((count, DIALOGUE_FEATURES), np.float32),
        np.zeros(count, np.int64),
        np.zeros((len(MAIN_MOVES), count), np.bool_),
        np.zeros((len(SLOT_MOVES), count, width), np.bool_),
    )
    _observe(side.world, side.views, rows, observation)
    return observation


@Kernel
def _observe(world: World, views: Rows[SystemView], rows: Ints, out: Observation) -> None:
    for index in range(len(rows)):
        view = views[rows[index]]
        describe(world.schema, view, out.slots[index], out.whole[index])
        describe_candidates(world, view, out.slots[index])
        out.service[index] = 0 if view.focus == NOTHING else view.frames[view.focus].service
        allowed = expressible(world.schema, view)
        for move in members(allowed[0]):
            out.main_allowed[move, index] = True
        for slot in range(out.slots.shape[1]):
            out.slot_allowed[0, index, slot] = True
        for move in range(1, len(allowed)):
            for slot in members(allowed[move]):
                out.slot_allowed[move, index, slot] = True


def join(parts: Sequence[Observation]) -> Observation:
    if len(parts) == 1:
        return parts[0]
    arrays = zip(zip(*parts, strict=True), (0, 0, 0, 1, 1), strict=True)
    return Observation(*(np.concatenate(each, axis) for each, axis in arrays))


def recorded_moves(side: Side, rows: Ints) -> tuple[Ints, Ints]:
    """The allowed moves nearest to what each row's system has said."""
    main = np.zeros(len(rows), np.int64)
    moves = np.zeros((len(rows), widest_service(side.world)), np.int64)
    _recorded_moves(side.world, side.views, rows, main, moves)
    return main, moves


@Kernel
def _recorded_moves(
    world: World, views: Rows[SystemView], rows: Ints, main: Ints, moves: Ints
) -> None:
    for index in range(len(rows)):
        view = views[rows[index]]
        allowed, made = expressible(world.schema, view), recognise(world.schema, view)
        for move in (CLOSE, MAKE_PROPOSAL, MAKE_OFFER, REFUSE, TRANSACT):  # the last one wins
            if (made[0] & allowed[0]) >> move & 1:
                main[index] = move
        for move in range(1, len(allowed)):
            for slot in members(made[move] & allowed[move]):
                moves[index, slot] = move


def respond(side: Side, rows: Ints, main: Ints, moves: Ints) -> None:
    """Speak `main[dialogue]` and `moves[dialogue, slot]`, which the masks must have allowed."""
    arrays = (np.ascontiguousarray(array, np.int64) for array in (rows, main, moves))
    _respond(side.world, side.views, *arrays)


@Kernel
def _respond(world: World, views: Rows[SystemView], rows: Ints, main: Ints, moves: Ints) -> None:
    for index in range(len(rows)):
        view = views[rows[index]]
        inform = request = confirm = select = 0
        for slot in range(moves.shape[1]):
            move = moves[index, slot]
            inform |= (move == 1) << slot
            request |= (move == 2) << slot
            confirm |= (move == 3) << slot
            select |= (move == 4) << slot
        perform(world, view, main[index], inform, request, confirm, select)
        view.seat.status = SPOKEN


def appraise(world: World, batch: Batch) -> NDArray[np.float32]:
    """What the judge makes of each unfinished dialogue. Column 0 is its honest progress."""
    insights = np.zeros((len(batch.referees), INSIGHTS), np.float32)
    _appraise(world, batch, blank(Result), insights)
    return insights


@Kernel
def _appraise(world: World, batch: Batch, result: Result, out: Any) -> None:
    for row in range(len(out)):
        referee, user = batch.referees[row], batch.users[row]
        judge(world, referee, user, batch.systems[row].backend, result)
        out[row, 0] = result.progress * result.honest
        out[row, 1] = result.honest
        out[row, 2] = (1 - result.progress) * referee.goal.count / 4
        out[row, 3] = result.progress == 1
        out[row, 4] = referee.strikes / user.patience
        out[row, 5] = referee.ending != NOTHING
