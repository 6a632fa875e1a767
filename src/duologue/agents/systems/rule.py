"""A hand-written system: it offers early, repeats back what it used, and confirms when unsure."""

from dataclasses import dataclass

from duologue.agents.settings import Chance, Compiled
from duologue.engine.bits import bit, first, members, nth, size
from duologue.engine.candidates import candidates, information, is_guessing
from duologue.engine.codes import BYE, DONTCARE, NOTHING, OFFER, THANK, WANT
from duologue.engine.jit import helper
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import (
    CLOSE,
    MAKE_OFFER,
    NO_MOVE,
    REFUSE,
    TRANSACT,
    can_transact,
    is_settled,
    missing,
    next_offer,
    perform,
)
from duologue.engine.records import Bytes, Record, dtype_of
from duologue.engine.streams import any_of
from duologue.engine.tracker import CREDIBLE
from duologue.engine.views import Frame, SystemView
from duologue.engine.world import Schema, ServiceSpec, World

_RIVAL = 0.25
"""A second value this likely is put to the user beside the first."""
_FEW = 3
"""Among so few candidates, a guess is as quick as the best question."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    confirm_below: Chance = 0.3
    """It confirms a value that it believes less than this."""
    ask_at_random: bool = False
    """Of a user with one entity in mind, it asks any question, and not the most telling."""


class Habits(Record):
    confirm_below: float
    ask_at_random: bool


_HABITS = dtype_of(Habits)

Decision = tuple[int, int, int, int, int]
"""The arguments of `perform`: a main move and the slots to inform, request, confirm and select."""


@agent_kernel
def speak(world: World, view: SystemView, memory: Bytes) -> bool:
    habits: Habits = memory.view(_HABITS)[0]
    main, inform, request, confirm, select = choose(world, view, habits)
    perform(world, view, main, inform, request, confirm, select)
    return True


@helper
def choose(world: World, view: SystemView, habits: Habits) -> Decision:
    if view.focus != NOTHING and not view.heard_intents >> BYE & 1:
        frame = view.frames[view.focus]
        if is_guessing(world.schema.services[frame.service], frame):
            return _narrow_down(world, view, frame, habits)
    return decide(world.schema, view, habits.confirm_below)


@helper
def _narrow_down(world: World, view: SystemView, frame: Frame, habits: Habits) -> Decision:
    """Ask what leaves the least entropy among the candidates, until a guess does as well."""
    service = world.schema.services[frame.service]
    inputs, believed = service.tasks[frame.search].inputs, frame.query.slots & frame.best.slots
    row, count = candidates(world.tables, service, frame)
    run_out = not count or (row <= frame.offered and view.said_intents >> OFFER & 1)
    doubtful = believed if run_out else _doubtful(frame, believed, habits.confirm_below)
    if doubtful:  # something was misheard
        return NO_MOVE, 0, _least_sure(frame, doubtful, 1), 0, 0
    unasked, best, most = inputs & ~frame.best.slots, NOTHING, 0.0
    for slot in members(unasked if count > _FEW else 0):
        bits = information(world.tables, service, frame, slot, row, count)
        if bits > most:
            best, most = slot, bits
    if best != NOTHING:
        asked = any_of(view.seat.stream, unasked) if habits.ask_at_random else best
        return NO_MOVE, 0, 1 << asked, 0, 0
    facts = inputs if service.name == NOTHING else 0
    return MAKE_OFFER if count else REFUSE, first(facts, world.schema.acts_per_turn - 1), 0, 0, 0


@helper
def decide(schema: Schema, view: SystemView, confirm_below: float) -> Decision:
    if view.focus == NOTHING or view.heard_intents & ~(1 << THANK) == 1 << BYE:
        return CLOSE, 0, 0, 0, 0
    frame = view.frames[view.focus]
    service, room = schema.services[frame.service], schema.acts_per_turn
    if service.rows:
        unsuited = frame.offered == NOTHING or frame.conflicts or frame.wants_other
        by_name = service.name != NOTHING and frame.query.slots >> service.name & 1
        searching = frame.search != NOTHING and unsuited and not by_name
        lacking = missing(frame, service.tasks[frame.search]) if searching else 0
        doubtful = _doubtful(frame, frame.query.slots, confirm_below) if unsuited else 0
        if lacking or doubtful:
            return _ask(frame, 0, lacking, doubtful, room)
        if unsuited:
            row = next_offer(frame)
            if row == NOTHING or (frame.wants_other and row == frame.offered):
                return REFUSE, 0, 0, 0, 0
            return MAKE_OFFER, told_with_offer(service, view, frame, room - 1), 0, 0, 0
    answers, restated = first(frame.requested, room), frame.touched & frame.query.slots
    wanted = _tasks_wanted(view, frame.service)
    if frame.transaction != NOTHING and frame.wanted >= 0.5:
        task = service.tasks[frame.transaction]
        pressed = wanted & service.transactions or frame.touched & task.inputs
        if pressed or not (
            answers | restated | wanted or is_settled(service, view, frame, frame.offered)
        ):
            doubtful = _doubtful(frame, task.inputs, confirm_below)
            if not can_transact(service, frame) or doubtful:
                return _ask(frame, answers, missing(frame, task), doubtful, room)
            room -= 1 + size(task.answers)
            answers = first((answers | restated) & service.columns, room)
            echo = _least_sure(frame, task.inputs & frame.best.slots, room - size(answers))
            return TRANSACT, answers | echo, 0, 0, 0
    if service.rows and (restated or wanted):  # the entity on offer still suits
        return MAKE_OFFER, first(answers | restated, room - 1), 0, 0, 0
    return NO_MOVE if answers else CLOSE, answers, 0, 0, 0


@helper
def _tasks_wanted(view: SystemView, service: int) -> int:
    heard, tasks = view.seat.heard, 0
    for index in range(heard.count):
        act = heard.acts[index]
        if act.intent == WANT and act.service == service and act.confidence >= CREDIBLE:
            tasks |= -1 if act.task == NOTHING else 1 << act.task
    return tasks


@helper
def _doubtful(frame: Frame, slots: int, confirm_below: float) -> int:
    found = 0
    for slot in members(slots & frame.best.slots):
        unsure = frame.beliefs[slot].odds[0] < confirm_below
        found |= (unsure and frame.best.of[slot] != DONTCARE) << slot
    return found


@helper
def _ask(frame: Frame, answers: int, lacking: int, doubtful: int, room: int) -> Decision:
    confirm = select = 0
    for slot in members(first(doubtful, room)):
        if frame.beliefs[slot].odds[1] >= _RIVAL and size(doubtful | select) + size(select) < room:
            select |= 1 << slot
        else:
            confirm |= 1 << slot
    room -= size(confirm) + 2 * size(select)
    request = first(lacking, room)
    return (
        NO_MOVE,
        first(answers & ~(lacking | doubtful), room - size(request)),
        request,
        confirm,
        select,
    )


@helper
def told_with_offer(service: ServiceSpec, view: SystemView, frame: Frame, room: int) -> int:
    """What to tell with an offer: answers, then the values searched by, so that errors show."""
    name = bit(service.name)
    told = first(frame.requested & service.columns & ~name, room)
    if view.doubt > 0:  # a wish may have been lost on the way
        told |= first(service.searchable & ~frame.best.slots & ~name & ~told, room - size(told))
    searched = frame.query.slots & frame.best.slots & ~name & ~told
    return told | _least_sure(frame, searched, room - size(told))


@helper
def _least_sure(frame: Frame, slots: int, count: int) -> int:
    while size(slots) > max(count, 0):
        surest = nth(slots, 0)
        for slot in members(slots):
            if frame.beliefs[slot].odds[0] >= frame.beliefs[surest].odds[0]:
                surest = slot
        slots &= ~(1 << surest)
    return slots


RULE = Compiled(speak, Habits, Settings())
