"""A user that gives one value at a time, in order or as asked, and breaks that in one chosen way.

It is the agenda user at its tersest, whose utterance is then altered.
"""

from dataclasses import dataclass

from duologue.agents.challenge.patterns import IN_PATTERN, PATTERNS, named_patterns
from duologue.agents.users import agenda
from duologue.agents.users.needs import open_items
from duologue.agents.users.personas import Persona
from duologue.engine.bits import bits_of, first, members, nth, size
from duologue.engine.codes import (
    BLANK,
    DONTCARE,
    FAILED,
    INFORM,
    NOOFFER,
    NOTHING,
    REQUEST,
    SELECT,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.loop import agent_kernel
from duologue.engine.players import CompiledPlayer
from duologue.engine.records import Bytes, dtype_of, zeros
from duologue.engine.speech import Speech, get, say
from duologue.engine.streams import any_of, below
from duologue.engine.views import UserView, Wish
from duologue.engine.world import World, draw_other

_, _COMPRESSION, _NEW_API, _REORDERING, _ANOTHER_SLOT, _AUDIT_MORE, _ = range(len(PATTERNS))


class Plan(agenda.Mind):
    kinds: int
    """The patterns that its dialogues take in turn."""
    kind: int
    position: int
    """Of the task in which it has had its turn at the pattern, or -1."""
    slot: int
    """The one for which it gives `decoy` until it is served, or -1."""
    decoy: int


_PLAN, _MIND_BYTES = dtype_of(Plan), dtype_of(agenda.Mind).itemsize
_follow_agenda = helper(agenda.speak.function)


@agent_kernel
def speak(world: World, view: UserView, memory: Bytes) -> bool:
    plan: Plan = memory.view(_PLAN)[0]
    if view.seat.turn == 0:
        plan.kind = nth(plan.kinds, view.seat.number % size(plan.kinds))
        plan.position = plan.slot = NOTHING
        if plan.kind == _NEW_API:
            _pick_task(world, view, plan)
    # The engine must see the true wish, so the decoy stands in for it only while the user thinks.
    true = _plant_decoy(world, view, plan)
    opened = plan.opened if view.seat.turn else 0
    _follow_agenda(world, view, memory[:_MIND_BYTES])
    if true != BLANK:
        view.wishes[plan.position].values.of[plan.slot] = true
    position = nth(plan.opened, size(plan.opened) - 1)
    if position == NOTHING or view.refused:
        return True
    wish = view.wishes[position]
    task = world.schema.services[wish.service].tasks[wish.task]
    if task.identifies:
        return True
    held = _held(wish) & task.inputs
    if plan.opened != opened:
        _open(view, plan, wish, held)
    elif _ANOTHER_SLOT <= plan.kind <= _AUDIT_MORE and plan.position != position:
        plan.position = position if _stray(view, plan, wish, held) else plan.position
    return True


@helper
def _held(wish: Wish) -> int:
    slots = 0
    for slot in members(wish.values.slots):
        slots |= (wish.values.of[slot] != DONTCARE) << slot
    return slots


@helper
def _slots(speech: Speech, service: int, intents: int) -> int:
    slots = 0
    for index in range(speech.count):
        act = speech.acts[index]
        if act.service == service and act.slot != NOTHING and intents >> act.intent & 1:
            slots |= 1 << act.slot
    return slots


@helper
def _give(view: UserView, wish: Wish, slots: int) -> None:
    for slot in members(slots):
        say(view.seat.said, INFORM, wish.service, slot, wish.values.of[slot])


@helper
def _open(view: UserView, plan: Plan, wish: Wish, held: int) -> None:
    """The agenda has named a task and its first value."""
    said, stream = view.seat.said, view.seat.stream
    given = _slots(said, wish.service, 1 << INFORM)
    rest = held & ~given & ~view.grounds[wish.topic].stated.slots
    if not rest or said.count != 2 or said.acts[0].intent != WANT or not given:
        return
    if plan.kind == _COMPRESSION:
        _give(view, wish, first(rest, 1 + below(stream, size(rest))))
    elif plan.kind == _REORDERING:
        said.count = 1
        _give(view, wish, 1 << any_of(stream, rest))


@helper
def _stray(view: UserView, plan: Plan, wish: Wish, held: int) -> bool:
    """At one of the task's questions give an unasked value: a new one if any is left."""
    said, stream, stated = view.seat.said, view.seat.stream, view.grounds[wish.topic].stated.slots
    asked = _slots(view.seat.heard, wish.service, 1 << REQUEST | 1 << SELECT)
    unasked = held & ~_slots(view.seat.heard, wish.service, -1)
    new = unasked & ~stated
    if not (unasked and asked & _slots(said, wish.service, 1 << INFORM)):
        return False
    if new and below(stream, size(new)):  # each question is as likely, if they come singly
        return False
    if plan.kind == _ANOTHER_SLOT:
        said.count = 0
    _give(view, wish, first(new, 1) if new and said.count else 1 << any_of(stream, new or unasked))
    return True


@helper
def _pick_task(world: World, view: UserView, plan: Plan) -> None:
    """The goal's last transaction or else its first search, and one of its values."""
    for position in range(view.wish_count):
        wish = view.wishes[position]
        service = world.schema.services[wish.service]
        task = service.tasks[wish.task]
        slots = _held(wish) & task.inputs
        if slots and not task.identifies and (task.transaction or plan.slot == NOTHING):
            plan.position, plan.slot = position, any_of(view.seat.stream, slots)
            true = wish.values.of[plan.slot]
            plan.decoy = draw_other(world.pools, service.slots[plan.slot], view.seat.stream, true)


@helper
def _plant_decoy(world: World, view: UserView, plan: Plan) -> int:
    """Return the true value. Once the decoy is served or refused, give it up and return a blank."""
    if plan.slot == NOTHING:
        return BLANK
    wish, heard = view.wishes[plan.position], view.seat.heard
    true, wish.values.of[plan.slot] = wish.values.of[plan.slot], plan.decoy
    to_state, _, over = open_items(world.schema.services[wish.service], view, plan.position)
    over &= not to_state
    for index in range(heard.count):
        act = heard.acts[index]
        over |= act.service == wish.service and (act.intent == NOOFFER or act.intent == FAILED)
    if over and get(view.grounds[wish.topic].stated, plan.slot) != BLANK:
        wish.values.of[plan.slot], plan.slot = true, NOTHING
        return BLANK
    return true


@dataclass(frozen=True)
class Challenger(CompiledPlayer):
    patterns: tuple[str, ...] = ()

    def pattern(self, number: int) -> str:
        """The one that it tries in this dialogue."""
        return self.patterns[number % len(self.patterns)]


def load(name: str, arguments: str) -> Challenger:
    patterns, plan = named_patterns(arguments or IN_PATTERN), zeros(Plan, 1)
    plan["kinds"] = bits_of(map(PATTERNS.index, patterns))
    plan["initiative"], plan["patience"] = 1, Persona().patience
    return Challenger(speak, plan.tobytes(), tuple(patterns))
