"""A system's view as numbers for a network.

The view is `[slot, feature]` for the service in focus, plus a few features of the whole dialogue.
No feature names a service or a slot, so the same weights read any domain.
"""

from math import log2
from typing import Any

from duologue.engine.backend import effect_of
from duologue.engine.bits import bit, members, size
from duologue.engine.candidates import candidates, information, is_guessing
from duologue.engine.codes import (
    AFFIRM,
    BYE,
    CONFIRM,
    DONE,
    DONTCARE,
    FAILED,
    INFORM,
    NEGATE,
    NOOFFER,
    NOTHING,
    OFFER,
    PROPOSE,
    REQALTS,
    REQUEST,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.moves import (
    CLOSE,
    MAKE_OFFER,
    MAKE_PROPOSAL,
    NO_MOVE,
    REFUSE,
    TRANSACT,
    can_transact,
    is_settled,
    missing,
    next_offer,
    outdated,
)
from duologue.engine.views import SystemView
from duologue.engine.world import Schema, World

VERSION = 1
"""Goes up when a feature changes its meaning, as trained weights then no longer fit."""
SLOT_FEATURES, DIALOGUE_FEATURES = 24, 32
REQUESTED = 10
"""The slot feature that marks an open request."""
LEAVING = 6
"""The feature of the dialogue that marks the user's goodbye."""

_HEARD = (INFORM, REQUEST, WANT, AFFIRM, NEGATE, REQALTS, BYE)
_SAID = (OFFER, NOOFFER, DONE, FAILED, PROPOSE, INFORM, REQUEST, CONFIRM)


@helper
def expressible(schema: Schema, view: SystemView) -> tuple[int, int, int, int, int]:
    """The main moves, and the slots to inform, request, confirm and select, that can be put into
    acts. Whether a move is wise plays no part: a false refusal is always on offer.
    """
    main = 1 << NO_MOVE | 1 << CLOSE
    if view.focus == NOTHING:
        return main, 0, 0, 0, 0
    frame = view.frames[view.focus]
    service = schema.services[frame.service]
    has_row = next_offer(frame) != NOTHING
    main |= has_row << MAKE_OFFER | (service.rows > 0) << REFUSE
    main |= can_transact(service, frame) << TRANSACT | (service.transactions != 0) << MAKE_PROPOSAL
    inform = service.details & frame.best.slots
    if has_row or frame.offered != NOTHING:
        inform |= service.columns & (service.askable | service.searchable)
    if effect_of(view.backend, frame.service, frame.transaction) != NOTHING:
        inform |= service.tasks[frame.transaction].answers
    confirm = select = 0
    for slot in members(frame.weighed):
        confirm |= (frame.beliefs[slot].odds[0] > 0) << slot
        select |= (frame.beliefs[slot].odds[1] > 0) << slot
    return main, inform, service.searchable | service.details, confirm, select


@helper
def describe(schema: Schema, view: SystemView, slots: Any, whole: Any) -> None:
    """Fill `slots[slot, feature]` and `whole[feature]`. Both must come zeroed."""
    for index, intent in enumerate(_HEARD):
        whole[index] = view.heard_intents >> intent & 1
    for index, intent in enumerate(_SAID):
        whole[7 + index] = view.said_intents >> intent & 1
    whole[15] = view.seat.turn / schema.max_turns
    whole[16] = view.doubt
    if view.focus == NOTHING:
        return
    frame = view.frames[view.focus]
    service = schema.services[frame.service]
    lacking = needed = stale = 0
    by_name = service.name != NOTHING and frame.query.slots >> service.name & 1
    if frame.search != NOTHING and not by_name:
        task = service.tasks[frame.search]
        needed, lacking = task.required | task.one_of, missing(frame, task)
    whole[17] = lacking != 0
    whole[18] = service.rows > 0 and frame.match_count == 0
    whole[19] = frame.match_count == 1
    whole[20] = frame.match_count / len(frame.query.rows)
    whole[21] = frame.offered != NOTHING
    whole[22] = frame.conflicts != 0
    whole[23] = frame.wants_other
    whole[24] = service.rows == 0
    whole[25] = size(frame.requested) / schema.acts_per_turn
    if frame.transaction != NOTHING:
        task = service.tasks[frame.transaction]
        effect = effect_of(view.backend, frame.service, frame.transaction)
        needed, lacking = needed | task.required | task.one_of, lacking | missing(frame, task)
        stale = 0 if effect == NOTHING else outdated(service, view, frame, effect)
        whole[26] = frame.wanted
        whole[27] = can_transact(service, frame)
        whole[28] = effect != NOTHING
        whole[29] = is_settled(service, view, frame, frame.offered)
        whole[30] = frame.turned_down
    whole[31] = frame.touched & service.columns != 0

    name = bit(service.name)
    flags = (
        (1 << service.slot_count) - 1,
        name,
        service.searchable & ~name,
        service.askable & service.columns & ~name,
        service.details,
        service.outputs,
        needed,
        lacking,
        frame.best.slots,
        frame.touched,
        frame.requested,
        frame.informed,
        frame.asked,
        frame.confirming,
        frame.conflicts,
        stale,
        frame.ever_requested,
        frame.ever_asked,
    )
    for index, flag in enumerate(flags):
        for slot in members(flag):
            slots[slot, index] = 1
    for slot in members(frame.weighed):
        belief = frame.beliefs[slot]
        slots[slot, 18] = belief.odds[0]
        slots[slot, 19] = belief.odds[1]
        slots[slot, 20] = belief.odds[0] < 0.5
        slots[slot, 21] = belief.odds[0] < 0.8
        slots[slot, 22] = belief.values[0] == DONTCARE
        slots[slot, 23] = frame.query.slots >> slot & 1


@helper
def describe_candidates(world: World, view: SystemView, slots: Any) -> None:
    """While a system guesses, a slot with no belief shows in its place what a question would tell.

    That is its share of the candidates' entropy, of the best question's, and whether it is best.
    """
    if view.focus == NOTHING:
        return
    frame = view.frames[view.focus]
    service = world.schema.services[frame.service]
    if not is_guessing(service, frame):
        return
    first, count = candidates(world.tables, service, frame)
    unasked, most = service.tasks[frame.search].inputs & ~frame.weighed, 0.0
    for slot in members(unasked if count > 1 else 0):
        slots[slot, 18] = information(world.tables, service, frame, slot, first, count) / log2(
            count
        )
        most = max(most, slots[slot, 18])
    for slot in members(unasked if most else 0):
        slots[slot, 19] = slots[slot, 18] / most
        slots[slot, 20] = slots[slot, 18] == most
