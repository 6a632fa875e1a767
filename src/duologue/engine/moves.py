"""Carrying out a system's decision: a main move, and a move for each slot of one service.

Values come from the tracker, the table and the service, so nothing said this way is made up.
"""

from duologue.engine.backend import effect_of, new_call, transact
from duologue.engine.bits import bit, first, members
from duologue.engine.candidates import candidates, is_guessing
from duologue.engine.codes import (
    BLANK,
    BYE,
    CONFIRM,
    DONE,
    DONTCARE,
    FAILED,
    INFORM,
    NOOFFER,
    NOTHING,
    OFFER,
    PROPOSE,
    REQMORE,
    REQUEST,
    SELECT,
)
from duologue.engine.jit import helper
from duologue.engine.query import cell
from duologue.engine.speech import get, put, say
from duologue.engine.views import Frame, SystemView
from duologue.engine.world import Schema, ServiceSpec, TaskSpec, World

MAIN_MOVES = ("none", "offer", "refuse", "transact", "propose", "close")
NO_MOVE, MAKE_OFFER, REFUSE, TRANSACT, MAKE_PROPOSAL, CLOSE = range(len(MAIN_MOVES))
SLOT_MOVES = ("none", "inform", "request", "confirm", "select")
INFORM_MOVE = SLOT_MOVES.index("inform")


@helper
def missing(frame: Frame, task: TaskSpec) -> int:
    """The slots that the task needs and the tracker lacks."""
    lacking = task.required & ~frame.best.slots
    for slot in members(task.one_of & frame.best.slots):
        if frame.best.of[slot] != DONTCARE:
            return lacking
    return lacking | task.one_of & ~frame.best.slots


@helper
def can_transact(service: ServiceSpec, frame: Frame) -> bool:
    if frame.transaction == NOTHING or missing(frame, service.tasks[frame.transaction]):
        return False
    return service.rows == 0 or frame.offered != NOTHING or frame.match_count > 0


@helper
def outdated(service: ServiceSpec, view: SystemView, frame: Frame, effect: int) -> int:
    """The details in which a standing effect differs from what the tracker now believes."""
    made, found = view.backend.effects[effect].values, 0
    for slot in members(service.tasks[frame.transaction].inputs):
        found |= (get(made, slot) != get(frame.best, slot)) << slot
    return found


@helper
def is_settled(service: ServiceSpec, view: SystemView, frame: Frame, row: int) -> bool:
    """Whether the wanted transaction stands, on this row and with the believed details."""
    effect = effect_of(view.backend, frame.service, frame.transaction)
    if effect == NOTHING or view.backend.effects[effect].entity != row:
        return False
    return not outdated(service, view, frame, effect)


@helper
def next_offer(frame: Frame) -> int:
    """The row already offered while it suits, else the next match; -1 if there is none."""
    if frame.offered != NOTHING and not frame.conflicts and not frame.wants_other:
        return frame.offered
    for index in range(frame.match_count - 1):
        if frame.query.rows[index] == frame.offered:
            return frame.query.rows[index + 1]
    return frame.query.rows[0] if frame.match_count > 0 else NOTHING


@helper
def perform(
    world: World, view: SystemView, main: int, inform: int, request: int, confirm: int, select: int
) -> None:
    """Speak about the service in focus. The last four arguments are sets of slots."""
    said = view.seat.said
    leaving = view.heard_intents >> BYE & 1
    if main == CLOSE or (leaving and main == NO_MOVE and not inform | request | confirm | select):
        say(said, BYE if leaving else REQMORE, NOTHING, NOTHING, BLANK)
    if view.focus == NOTHING:
        return
    frame = view.frames[view.focus]
    topic, service, row = frame.service, world.schema.services[frame.service], frame.offered
    if main == MAKE_OFFER or (main == TRANSACT and row == NOTHING and service.rows):
        row = next_offer(frame)
        if is_guessing(service, frame):
            row, _ = candidates(world.tables, service, frame)
        name = BLANK if service.name == NOTHING else cell(world.tables, service, row, service.name)
        say(said, OFFER, topic, service.name, name).entity = row
        inform &= ~((name != BLANK) << max(service.name, 0))
    if main == TRANSACT:
        inform &= ~_transact(world, view, frame, row)
    elif main == MAKE_PROPOSAL:
        say(said, PROPOSE, topic, NOTHING, BLANK).task = frame.transaction
    elif main == REFUSE:
        grounds = first(frame.query.slots & frame.best.slots, world.schema.acts_per_turn)
        for slot in members(grounds):
            say(said, NOOFFER, topic, slot, frame.best.of[slot])
        if not grounds:
            say(said, NOOFFER, topic, NOTHING, BLANK)
    # A user takes in the start of a reply best, so answers and questions go before remarks.
    _inform(world, view, frame, row, inform & frame.requested)
    for slot in members(confirm):
        say(said, CONFIRM, topic, slot, frame.beliefs[slot].values[0])
    for slot in members(select):
        say(said, SELECT, topic, slot, frame.beliefs[slot].values[0])
        say(said, SELECT, topic, slot, frame.beliefs[slot].values[1])
    for slot in members(request):
        say(said, REQUEST, topic, slot, BLANK)
    _inform(world, view, frame, row, inform & ~frame.requested)


@helper
def _inform(world: World, view: SystemView, frame: Frame, row: int, slots: int) -> None:
    service = world.schema.services[frame.service]
    effect = effect_of(view.backend, frame.service, frame.transaction)
    for slot in members(slots):
        if service.columns >> slot & 1:
            value = BLANK if row == NOTHING else cell(world.tables, service, row, slot)
        else:
            value = get(
                frame.best if effect == NOTHING else view.backend.effects[effect].values, slot
            )
        if value <= DONTCARE:
            continue
        if slot == service.name:
            say(view.seat.said, OFFER, frame.service, slot, value).entity = row
        else:
            say(view.seat.said, INFORM, frame.service, slot, value)


@helper
def _transact(world: World, view: SystemView, frame: Frame, row: int) -> int:
    """Make or amend the transaction, unless it stands, and report it. Return the slots told."""
    service, backend, said = world.schema.services[frame.service], view.backend, view.seat.said
    task = service.tasks[frame.transaction]
    details, limit = task.inputs & frame.best.slots, world.schema.acts_per_turn
    if not is_settled(service, view, frame, row):
        amends = effect_of(backend, frame.service, frame.transaction) != NOTHING
        call = new_call(backend, frame.service, frame.transaction, row, amends)
        for slot in members(details):
            put(call.values, slot, frame.best.of[slot])
        transact(world, backend, call, view.seat.turn)
        if not call.ok:
            for slot in members(first(details, limit)):
                say(said, FAILED, frame.service, slot, frame.best.of[slot]).task = frame.transaction
            return task.inputs | task.answers
    say(said, DONE, frame.service, NOTHING, BLANK).task = frame.transaction
    outputs = first(task.answers, limit - said.count)  # the user can ask for the rest
    _inform(world, view, frame, row, outputs)
    return outputs


@helper
def recognise(schema: Schema, view: SystemView) -> tuple[int, int, int, int, int]:
    """The reverse of `perform`: the main moves that a reply shows, and its four sets of slots."""
    said = view.seat.said
    main = inform = request = confirm = select = 0
    for index in range(said.count):
        act = said.acts[index]
        main |= (act.intent == REQMORE or act.intent == BYE) << CLOSE
        if view.focus == NOTHING or act.service != view.frames[view.focus].service:
            continue
        service, slot = schema.services[act.service], bit(act.slot)
        describes = act.intent == INFORM and service.columns & slot != 0
        offers = act.intent == OFFER or (describes and view.frames[view.focus].offered == NOTHING)
        main |= offers << MAKE_OFFER | (act.intent == NOOFFER) << REFUSE
        main |= (act.intent == DONE or act.intent == FAILED) << TRANSACT
        main |= (act.intent == PROPOSE) << MAKE_PROPOSAL
        inform |= slot * (act.intent == INFORM)
        request |= slot * (act.intent == REQUEST)
        confirm |= slot * (act.intent == CONFIRM)
        select |= slot * (act.intent == SELECT)
    return main, inform, request, confirm, select
