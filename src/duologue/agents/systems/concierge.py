"""A system for making data: it does what the rule system does, by varied routes."""

from duologue.agents.settings import Compiled
from duologue.agents.systems.rule import Decision, decide
from duologue.engine.bits import bit, first, members, size
from duologue.engine.codes import BLANK, BYE, DONTCARE, GREET, INFORM, NOTHING, REQMORE, THANK
from duologue.engine.jit import helper
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import MAKE_OFFER, MAKE_PROPOSAL, NO_MOVE, TRANSACT, perform
from duologue.engine.records import Bytes
from duologue.engine.speech import say
from duologue.engine.streams import Stream, any_of, uniform
from duologue.engine.views import Frame, SystemView
from duologue.engine.world import ServiceSpec, World

_CONFIRM_BELOW = 0.3


@agent_kernel
def speak(world: World, view: SystemView, memory: Bytes) -> bool:
    schema, said = world.schema, view.seat.said
    decision = decide(schema, view, _CONFIRM_BELOW)
    # Detours cost turns, so there are none in the second half.
    free = 2 * view.seat.turn < schema.max_turns and not view.heard_intents >> BYE & 1
    if free and view.focus != NOTHING:
        frame = view.frames[view.focus]
        decision = _vary(
            schema.services[frame.service], frame, view.seat.stream, decision, schema.acts_per_turn
        )
    main, inform, request, confirm, select = decision
    if free and size(inform | request | confirm | select) + 2 < schema.acts_per_turn:
        _be_courteous(view)
    perform(world, view, main, inform, request, confirm, select)
    closes = free and main != MAKE_PROPOSAL and inform and not request | confirm | select
    if closes and said.count < schema.acts_per_turn and uniform(view.seat.stream) < 0.25:
        say(said, REQMORE, NOTHING, NOTHING, BLANK)
    return True


@helper
def _be_courteous(view: SystemView) -> None:
    said, luck = view.seat.said, uniform(view.seat.stream)
    if view.seat.turn == 0 and luck < 0.3:
        say(said, GREET, NOTHING, NOTHING, BLANK)
    elif view.heard_intents >> INFORM & 1 and luck < 0.12:
        say(said, THANK, NOTHING, NOTHING, BLANK)


@helper
def _some(stream: Stream, slots: int, chance: float) -> int:
    """Each with this chance."""
    kept = 0
    for slot in members(slots):
        kept |= (uniform(stream) < chance) << slot
    return kept


@helper
def _one_or_more(stream: Stream, slots: int, room: int) -> int:
    one = bit(any_of(stream, slots))
    return one | first(_some(stream, slots & ~one, 0.35), room - 1)


@helper
def _vary(
    service: ServiceSpec, frame: Frame, stream: Stream, decision: Decision, room: int
) -> Decision:
    main, inform, request, confirm, select = decision
    given, name = 0, bit(service.name)
    for slot in members(frame.best.slots):
        given |= (frame.best.of[slot] != DONTCARE) << slot
    if confirm | select:
        return decision
    if main == MAKE_OFFER and frame.offered == NOTHING and frame.match_count > 1:
        unasked = service.tasks[frame.search].inputs & ~frame.best.slots & ~frame.ever_asked & ~name
        if unasked and not frame.requested and uniform(stream) < 0.5:
            main, inform, request = NO_MOVE, 0, unasked
    if request:
        request = _one_or_more(stream, request, max(room - size(inform), 1))
        echo = 0 if frame.confirming else _some(stream, frame.touched & given, 0.25)
        return main, inform, request, first(echo, room - size(inform) - size(request)), 0
    if main == MAKE_OFFER:
        answers = inform & frame.requested
        remarks = _some(stream, inform, 0.6) | _some(stream, service.askable & service.columns, 0.1)
        return main, answers | first(remarks & ~answers & ~name, room - 1 - size(answers)), 0, 0, 0
    if main == TRANSACT:
        details = service.tasks[frame.transaction].inputs & given
        if details and not (frame.confirming or frame.requested) and uniform(stream) < 0.4:
            return NO_MOVE, 0, 0, _one_or_more(stream, details, room // 2), 0
        return main, inform & service.columns | _some(stream, inform, 0.5), 0, 0, 0
    bookable = frame.transaction != NOTHING and frame.offered != NOTHING and not frame.wanted
    if main == NO_MOVE and bookable and size(inform) < room and uniform(stream) < 0.3:
        return MAKE_PROPOSAL, inform, 0, 0, 0
    return decision


CONCIERGE = Compiled(speak)
