"""The agenda-based user (Schatzmann et al. 2007).

Each turn it stacks what its current task still needs, pushes its reactions to the system on top,
and pops a few acts. It works from what it has said and heard, and never sees the table.
"""

from duologue.agents.settings import Compiled
from duologue.agents.users.needs import open_items, say_goodbye
from duologue.agents.users.personas import PERSONAS, Persona
from duologue.agents.users.secret import keep_secret
from duologue.domain.schema import MAX_SLOTS
from duologue.engine.bits import members, nth, size
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    CONFIRM,
    DONTCARE,
    FAILED,
    INFORM,
    NEGATE,
    NOOFFER,
    NOTHING,
    PROPOSE,
    REQALTS,
    REQUEST,
    SELECT,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.loop import agent_kernel
from duologue.engine.records import Bytes, Record, dtype_of
from duologue.engine.speech import get, say
from duologue.engine.streams import any_of, below, uniform
from duologue.engine.views import UserView, Wish
from duologue.engine.world import ServiceSpec, World, draw_other


class Mind(Record):
    initiative: int
    patience: int
    volunteer: float
    change_mind: float
    alternatives: float
    shuffle: bool
    mixed: bool
    opened: int
    """The positions in the goal of the tasks that it has brought up."""
    whim: int
    """The slot for which it will first give another value, or -1."""
    browsing: bool
    """It has yet to ask for another option."""


_MIND = dtype_of(Mind)


@agent_kernel
def speak(world: World, view: UserView, memory: Bytes) -> bool:
    mind: Mind = memory.view(_MIND)[0]
    said, stream = view.seat.said, view.seat.stream
    if view.seat.turn == 0:
        if mind.mixed:
            mind.initiative, mind.patience = 1 + below(stream, 6), 2 + below(stream, 3)
            mind.volunteer, mind.shuffle = uniform(stream), uniform(stream) < 0.5
            mind.change_mind, mind.alternatives = uniform(stream) / 2, uniform(stream) / 2
        view.patience, mind.opened, mind.browsing = mind.patience, 0, False
    for position in range(0 if view.refused else view.wish_count):
        wish = view.wishes[position]
        service, ground = world.schema.services[wish.service], view.grounds[wish.topic]
        task, new = service.tasks[wish.task], not mind.opened >> position & 1
        if task.identifies:
            mind.opened |= 1 << position
            if keep_secret(world.schema, view, wish, new):
                return True
            continue
        to_state, to_ask, served = open_items(service, view, position)
        accepted = served and not to_state
        if accepted and mind.browsing and mind.opened >> position == 1:
            mind.browsing = False
            say(said, REQALTS, wish.service, NOTHING, BLANK)
            return True
        if accepted and not to_ask:
            continue
        if new:
            mind.opened |= 1 << position
            choosy = 0 if task.transaction else wish.values.slots & task.inputs
            fickle = uniform(stream) < mind.change_mind
            mind.whim = any_of(stream, choosy) if fickle else NOTHING
            mind.browsing = choosy != 0 and uniform(stream) < mind.alternatives
            say(said, WANT, wish.service, NOTHING, BLANK).task = wish.task

        agreed = _answer_proposals(view, wish)
        answered = _react(service, view, wish)
        # It corrects everything that it has heard go wrong, however little it usually says.
        wrong = to_state & (ground.stated.slots | ground.told.slots) & ~answered
        _pop(world, view, mind, wish, INFORM, wrong, MAX_SLOTS)
        to_state &= ~(answered | wrong)
        room = 1 + below(stream, mind.initiative) - size(answered | wrong)
        if answered and uniform(stream) >= mind.volunteer:
            room = 0
        if to_state:
            _pop(world, view, mind, wish, INFORM, to_state, room)
        elif not answered | wrong and not new and not agreed:
            if not served:  # it has said everything and seen no result, so it says it again
                say(said, WANT, wish.service, NOTHING, BLANK).task = wish.task
                again = wish.values.slots & ground.unsettled or wish.values.slots
                _pop(world, view, mind, wish, INFORM, again, room)
            _pop(world, view, mind, wish, REQUEST, to_ask, room)
        elif accepted:
            _pop(world, view, mind, wish, REQUEST, to_ask, room)
        return True
    say_goodbye(view)
    return True


@helper
def _value_for(view: UserView, current: Wish, service: ServiceSpec, slot: int) -> int:
    """What it wants in a slot; blank if the slot belongs to no task of its goal."""
    value = BLANK
    for position in range(view.wish_count):
        wish = view.wishes[position]
        task = service.tasks[wish.task]
        own = task.inputs if task.transaction else service.columns
        preferred = value == BLANK or wish.task == current.task
        if wish.service == current.service and own >> slot & 1 and preferred:
            value = get(wish.values, slot) or DONTCARE
    return value


@helper
def _answer_proposals(view: UserView, wish: Wish) -> bool:
    """Decline a transaction that is not in its goal. Return whether it accepts the current one."""
    heard, agreed = view.seat.heard, False
    for index in range(heard.count):
        act = heard.acts[index]
        if act.intent != PROPOSE or act.service != wish.service:
            continue
        wanted = False
        for position in range(view.wish_count):
            other = view.wishes[position]
            wanted |= other.service == act.service and other.task == act.task
        due = act.task == wish.task and not agreed
        if due or not wanted:
            intent = AFFIRM if wanted else NEGATE
            say(view.seat.said, intent, act.service, NOTHING, BLANK).task = act.task
        agreed |= due
    return agreed


@helper
def _react(service: ServiceSpec, view: UserView, wish: Wish) -> int:
    """Answer the system's questions about this service, and return the slots dealt with."""
    heard, said = view.seat.heard, view.seat.said
    answered, declined = 0, False
    for index in range(heard.count):
        act = heard.acts[index]
        if act.service != wish.service:
            continue
        if act.slot == NOTHING or answered >> act.slot & 1:
            continue
        value = _value_for(view, wish, service, act.slot)
        asks = act.intent == REQUEST or act.intent == SELECT or act.intent == CONFIRM
        if value == BLANK:
            if asks and service.details >> act.slot & 1 and not declined:
                declined = True
                for task in members(service.transactions):
                    if service.tasks[task].inputs >> act.slot & 1:
                        say(said, NEGATE, act.service, NOTHING, BLANK).task = task
            continue
        if act.intent == CONFIRM:
            say(said, AFFIRM if act.value == value else NEGATE, act.service, act.slot, act.value)
        misheard = act.value != value and act.value != BLANK
        refuses = act.intent == NOOFFER or act.intent == FAILED
        if (asks and (act.intent != CONFIRM or act.value != value)) or (refuses and misheard):
            say(said, INFORM, act.service, act.slot, value)
        answered |= (asks or (refuses and misheard)) << act.slot
    return answered


@helper
def _pop(
    world: World, view: UserView, mind: Mind, wish: Wish, intent: int, slots: int, room: int
) -> None:
    """Inform or request up to `room` of the slots."""
    while slots and room > 0:
        slot = any_of(view.seat.stream, slots) if mind.shuffle else nth(slots, 0)
        slots, room = slots & ~(1 << slot), room - 1
        value = BLANK if intent == REQUEST else get(wish.values, slot) or DONTCARE
        if intent == INFORM and slot == mind.whim:
            spec = world.schema.services[wish.service].slots[slot]
            value, mind.whim = draw_other(world.pools, spec, view.seat.stream, value), NOTHING
        say(view.seat.said, intent, wish.service, slot, value)


AGENDA = Compiled(speak, Mind, Persona(), PERSONAS)
