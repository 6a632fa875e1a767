"""A discrete set of replies, derived from the schema, and the state that chooses among them."""

from typing import Any

import numpy as np

from duologue.agents.systems import rule
from duologue.domain.schema import Domain, Ref
from duologue.engine.bits import first, members, size
from duologue.engine.codes import BLANK, DONTCARE, NOTHING
from duologue.engine.features import (
    DIALOGUE_FEATURES,
    SLOT_FEATURES,
    describe,
    describe_candidates,
    expressible,
)
from duologue.engine.jit import Kernel, helper
from duologue.engine.moves import (
    MAIN_MOVES,
    MAKE_OFFER,
    NO_MOVE,
    SLOT_MOVES,
    TRANSACT,
    missing,
    next_offer,
)
from duologue.engine.players import Side
from duologue.engine.query import cell
from duologue.engine.records import Ints, Rows, blank
from duologue.engine.speech import get
from duologue.engine.views import SystemView
from duologue.engine.world import Schema, World
from duologue.nn.values import Layout, pack

ACTIONS = (*MAIN_MOVES[1:], "answer", "ask", "check")
"""Those of the whole reply. After them come the `SLOT_ACTIONS` of each slot in turn."""
SLOT_ACTIONS = SLOT_MOVES[1:]
_WHOLE, _EACH = len(ACTIONS), len(SLOT_ACTIONS)
_ANSWER, _ASK, _CHECK = range(_WHOLE - 3, _WHOLE)
_AGREES, _CLASHES = SLOT_FEATURES, SLOT_FEATURES + 1
LAYOUT = Layout(DIALOGUE_FEATURES + _WHOLE, _WHOLE, _CLASHES + 1 + _EACH, _EACH)

_DOUBTED = 0.5
_OTHER_MAIN_MOVE = 100
"""As a distance between replies, where each slot that differs counts one."""


class Repertoire:
    def __init__(self, domain: Domain, compound: bool) -> None:
        services = list(domain.services)

        def numbers(ref: Ref) -> tuple[int, int]:
            slots = list(domain.services[ref.service].slots)
            return services.index(ref.service), slots.index(ref.name)

        pairs = {pair for link in domain.links for pair in link.sources.items()}
        links = sorted((*numbers(target), *numbers(source)) for target, source in pairs)
        self._links, self._compound = np.array(links, np.int64).reshape(-1, 4), compound
        self._habits = blank(rule.Habits)
        self._habits.confirm_below = rule.Settings().confirm_below
        self._width = max(len(service.slots) for service in domain.services.values())

    def look(self, side: Side, rows: Ints) -> np.ndarray:
        """The states, laid out as `LAYOUT` says."""
        whole = np.zeros((len(rows), LAYOUT.whole), np.float32)
        slots = np.zeros((len(rows), self._width, LAYOUT.item), np.float32)
        _look(side.world, self._links, side.views, rows, self._compound, whole, slots)
        return pack(whole, slots)

    def spell(self, side: Side, rows: Ints, actions: Ints) -> tuple[Ints, Ints]:
        """The actions as main moves, and moves by slot."""
        main, moves = np.zeros(len(rows), np.int64), np.zeros((len(rows), self._width), np.int64)
        _spell_rows(side.world.schema, side.views, rows, self._compound, actions, main, moves)
        return main, moves

    def nearest(self, side: Side, rows: Ints, main: Ints, moves: Ints) -> Ints:
        """The allowed actions that say most nearly what these moves do."""
        actions = np.zeros(len(rows), np.int64)
        _nearest(side.world.schema, side.views, rows, self._compound, main, moves, actions)
        return actions

    def advice(self, side: Side, rows: Ints) -> Ints:
        """The actions nearest to what the rule system would say."""
        main, moves = np.zeros(len(rows), np.int64), np.zeros((len(rows), self._width), np.int64)
        _advise(side.world, side.views, rows, self._habits, main, moves)
        return self.nearest(side, rows, main, moves)


@helper
def _spell(schema: Schema, view: SystemView, compound: bool, action: int) -> rule.Decision:
    """Where the action cannot be put into acts, it says nothing."""
    mains, inform, request, confirm, select = expressible(schema, view)
    if action >= _WHOLE:
        slot, move = divmod(action - _WHOLE, _EACH)
        inform, request = inform & (move == 0) << slot, request & (move == 1) << slot
        return NO_MOVE, inform, request, confirm & (move == 2) << slot, select & (move == 3) << slot
    main = action + 1 if action < _ANSWER and mains >> action + 1 & 1 else NO_MOVE
    if view.focus == NOTHING or not compound:
        return main, 0, 0, 0, 0
    frame, room = view.frames[view.focus], schema.acts_per_turn
    service, answers = schema.services[frame.service], frame.requested & inform
    if main == MAKE_OFFER:
        told = rule.told_with_offer(service, view, frame, room - 1)
        if next_offer(frame) == frame.offered:  # only what the user has brought up again
            told = first(answers & service.columns | frame.touched & frame.query.slots, room - 1)
        return main, told & inform, 0, 0, 0
    if main == TRANSACT:
        task = service.tasks[frame.transaction]
        room -= 1 + size(task.answers)
        return main, _fill(answers & service.columns, task.inputs & inform, room), 0, 0, 0
    if action == _ANSWER:
        return main, first(answers, room), 0, 0, 0
    lacking = doubted = 0
    if action == _ASK and frame.search != NOTHING and frame.offered == NOTHING:
        lacking = missing(frame, service.tasks[frame.search])
    if action == _ASK and frame.transaction != NOTHING and not lacking:
        lacking = missing(frame, service.tasks[frame.transaction])
    for slot in members(confirm if action == _CHECK else 0):
        doubted |= (frame.beliefs[slot].odds[0] < _DOUBTED) << slot
    return main, 0, first(lacking & request, room), first(doubted, room), 0


@helper
def _fill(slots: int, others: int, room: int) -> int:
    kept = first(slots, room)
    return kept | first(others & ~kept, room - size(kept))


@helper
def _says_something(reply: rule.Decision) -> bool:
    return reply[0] | reply[1] | reply[2] | reply[3] | reply[4] != 0


@Kernel
def _look(
    world: World,
    links: Any,
    views: Rows[SystemView],
    rows: Ints,
    compound: bool,
    whole: Any,
    slots: Any,
) -> None:
    for index in range(len(rows)):
        view = views[rows[index]]
        describe(world.schema, view, slots[index], whole[index])
        describe_candidates(world, view, slots[index])
        for action in range(_WHOLE):
            reply = _spell(world.schema, view, compound, action)
            whole[index, DIALOGUE_FEATURES + action] = _says_something(reply)
        allowed = expressible(world.schema, view)
        for move in range(_EACH):
            for slot in members(allowed[move + 1]):
                slots[index, slot, _CLASHES + 1 + move] = 1
        if view.focus != NOTHING:
            _compare_links(world, links, view, slots[index])


@helper
def _compare_links(world: World, links: Any, view: SystemView, slots: Any) -> None:
    """Mark the values that agree with a linked slot of another service, or clash with all."""
    frame, agreeing, compared = view.frames[view.focus], 0, 0
    for link in range(len(links)):
        slot, source = links[link, 1], links[link, 3]
        if links[link, 0] != frame.service or get(frame.best, slot) <= DONTCARE:
            continue
        for topic in range(view.topics.count):
            origin = view.frames[topic]
            if origin.service != links[link, 2]:
                continue
            service, value = world.schema.services[origin.service], get(origin.best, source)
            if value <= DONTCARE and service.columns >> source & 1 and origin.offered != NOTHING:
                value = cell(world.tables, service, origin.offered, source)
            compared |= (value != BLANK) << slot
            agreeing |= (value == frame.best.of[slot]) << slot
    for slot in members(compared):
        slots[slot, _AGREES if agreeing >> slot & 1 else _CLASHES] = 1


@helper
def _as_moves(reply: rule.Decision, moves: Ints) -> int:
    for move in range(1, len(reply)):
        for slot in members(reply[move]):
            moves[slot] = move
    return reply[0]


@Kernel
def _spell_rows(
    schema: Schema,
    views: Rows[SystemView],
    rows: Ints,
    compound: bool,
    actions: Ints,
    main: Ints,
    moves: Ints,
) -> None:
    for index in range(len(rows)):
        reply = _spell(schema, views[rows[index]], compound, actions[index])
        main[index] = _as_moves(reply, moves[index])


@Kernel
def _advise(
    world: World, views: Rows[SystemView], rows: Ints, habits: rule.Habits, main: Ints, moves: Ints
) -> None:
    for index in range(len(rows)):
        main[index] = _as_moves(rule.choose(world, views[rows[index]], habits), moves[index])


@Kernel
def _nearest(
    schema: Schema,
    views: Rows[SystemView],
    rows: Ints,
    compound: bool,
    main: Ints,
    moves: Ints,
    actions: Ints,
) -> None:
    width = moves.shape[1]
    for index in range(len(rows)):
        least = 1 << 30
        for action in range(_WHOLE + _EACH * width):
            reply = _spell(schema, views[rows[index]], compound, action)
            distance = _OTHER_MAIN_MOVE * (reply[0] != main[index])
            for slot in range(width):
                for move in range(1, len(reply)):
                    distance += (reply[move] >> slot & 1) != (moves[index, slot] == move)
            if distance < least and _says_something(reply):
                least, actions[index] = distance, action
