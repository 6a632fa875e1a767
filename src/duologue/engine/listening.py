"""The rules that hold for every user: what it takes in, its patience, and when its goal changes."""

from duologue.engine.backend import Backend
from duologue.engine.bits import members, nth
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    BYE,
    DONE,
    DONTCARE,
    FAILED,
    GAVE_UP,
    GOODBYE,
    HUNG_UP,
    INFORM,
    NOOFFER,
    NOTHING,
    OFFER,
    OUT_OF_TURNS,
    REQALTS,
    REQUEST,
    UNCLEAR,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.query import cell
from duologue.engine.records import Ints
from duologue.engine.referee import Ledger, Referee, open_topic
from duologue.engine.speech import CodedAct, Speech, assign, differences, get, overlay, put, repeat
from duologue.engine.streams import mix
from duologue.engine.subjects import follow_user, needs_name
from duologue.engine.truth import check_act, is_offer, note_call, states_value
from duologue.engine.views import Ground, UserView, Wish
from duologue.engine.world import Schema, ServiceSpec, World

PATIENCE = 3
"""Strikes before a user hangs up, unless it sets its own number."""
TIRESOME = 3
"""A reply earns a strike when it tells this many facts again, unasked."""


@helper
def seat_user(referee: Referee, user: UserView) -> None:
    """Clear the last dialogue, and show the user its first choices."""
    referee.turn = referee.relaxed = referee.strikes = referee.recent[0] = referee.recent[1] = 0
    referee.ending = referee.unclear_turn = referee.refusal.cause = NOTHING
    user.topics.count = user.seat.heard.count = 0
    user.topics.overflowed = user.refused = referee.upset = False
    user.patience, user.wish_count = PATIENCE, referee.goal.count
    for position in range(referee.goal.count):
        task, wish = referee.goal.tasks[position], user.wishes[position]
        wish.service, wish.task, wish.requests = task.service, task.task, task.requests
        wish.topic = open_topic(referee, user, task.service)
        assign(wish.values, task.values)
        overlay(wish.values, task.first)


@helper
def note_user(world: World, referee: Referee, user: UserView) -> None:
    """Record what the user has said. After its goodbye, the system still gets one reply."""
    said = user.seat.said
    for index in range(user.topics.count):
        user.grounds[index].raised = 0
        user.grounds[index].wants_other = False
    for index in range(said.count):
        act = said.acts[index]
        if act.intent == BYE:
            referee.ending = GAVE_UP if user.refused else GOODBYE
        if act.service == NOTHING:
            continue
        topic = open_topic(referee, user, act.service)
        ground, ledger = user.grounds[topic], referee.ledgers[topic]
        if act.intent == REQALTS:
            ground.wants_other, ledger.binding = True, 0
        if act.task != NOTHING and (act.intent == WANT or act.intent == AFFIRM):
            ground.wanted |= 1 << act.task
        if act.slot == NOTHING:
            continue
        ground.raised |= 1 << act.slot
        if act.intent == REQUEST:
            ground.asked |= 1 << act.slot
            ledger.asked_turns[act.slot] = referee.turn
        elif (act.intent == INFORM or act.intent == AFFIRM) and act.value != BLANK:
            service = world.schema.services[act.service]
            _note_wish(world.tables, service, ground, ledger, act, referee.turn)


@helper
def _note_wish(
    tables: Ints, service: ServiceSpec, ground: Ground, ledger: Ledger, act: CodedAct, turn: int
) -> None:
    slot = 1 << act.slot
    if act.intent == INFORM or get(ground.stated, act.slot) != act.value:
        ground.unsettled |= slot
        # A corrected detail replaces the one echoed; a fact about the entity stands.
        ground.told.slots &= ~(slot & service.details)
        if slot & service.columns:
            ledger.binding = 0
    put(ground.stated, act.slot, act.value)
    if act.slot == service.name and follow_user(tables, service, ledger, act.value):
        ledger.chosen, ledger.chosen_turn = ledger.subject, turn
        ground.told.slots &= ~service.columns
        ground.unsettled &= ~slot
        put(ground.told, act.slot, act.value)


@helper
def note_reply(
    world: World, referee: Referee, user: UserView, said: Speech, backend: Backend
) -> None:
    """Check all of a reply, let the user take in what it can, and see whether it stays."""
    tables, limit = world.tables, world.schema.acts_per_turn
    intake = limit if said.count <= 2 * limit else 0  # nobody follows a wall of facts
    heard = user.seat.heard
    heard.count = retold = digest = 0
    referee.upset = False
    for index in range(user.topics.count):
        user.grounds[index].fresh = 0
    for index in range(backend.call_count):
        call = backend.calls[index]
        topic = open_topic(referee, user, call.service)
        service = world.schema.services[call.service]
        note_call(tables, service, referee, user.grounds[topic], referee.ledgers[topic], call)
    waiting = (1 << said.count) - 1
    while waiting:
        index = _next_act(world.schema, said, waiting)
        waiting &= ~(1 << index)
        act = said.acts[index]
        digest += _hash(act)  # a sum, so that the same acts in another order are the same reply
        taken = heard.count < intake and (not referee.worded or _conveys(referee.understood, act))
        if taken:
            repeat(heard, act)
        if act.intent == UNCLEAR and referee.unclear_turn == NOTHING:
            referee.unclear_turn = referee.turn
        if act.service == NOTHING:
            continue
        topic, service = open_topic(referee, user, act.service), world.schema.services[act.service]
        ground, ledger = user.grounds[topic], referee.ledgers[topic]
        lied, bluffed = ledger.lied, ledger.bluffed
        check_act(tables, service, referee, ground, ledger, backend, said, act)
        if taken:
            _take_in_entity(tables, service, referee, ground, ledger, act)
            retold += _take_in_fact(service, ground, ledger, backend, act)
        else:  # a correction that goes unheard corrects nothing
            ledger.lied |= lied
            ledger.bluffed |= bluffed
    if referee.worded:
        _take_in_misreadings(world.schema, referee, user, backend, intake)
    for position in range(user.wish_count):
        _update_wish(world.schema, referee, user, position)

    stale = digest == referee.recent[0] or digest == referee.recent[1] or not said.count
    referee.recent[1], referee.recent[0] = referee.recent[0], digest
    strikes = int(said.count > limit) + int(stale or retold >= TIRESOME)
    referee.strikes = max(referee.strikes + (strikes or -1), 0)  # a good reply takes one away
    referee.turn += 1
    if referee.ending == NOTHING and referee.strikes >= user.patience:
        referee.ending = HUNG_UP
    elif referee.ending == NOTHING and referee.turn >= world.schema.max_turns:
        referee.ending = OUT_OF_TURNS


@helper
def _conveys(speech: Speech, act: CodedAct) -> bool:
    """Whether the speech has the act's meaning. Words do not tell an offer from a fact."""
    same_fact, same_intent = False, False
    for index in range(speech.count):
        other = speech.acts[index]
        if other.service != act.service:
            continue
        same_value = other.slot == act.slot and other.value == act.value
        same_fact |= states_value(other) and (same_value or act.slot == NOTHING)
        if other.intent == act.intent and other.task == act.task:
            same_intent |= same_value or act.intent == DONE
    if act.intent == DONE:
        return same_intent and (same_fact or not states_value(act))
    return same_intent or (same_fact and (act.intent == OFFER or states_value(act)))


@helper
def _take_in_misreadings(
    schema: Schema, referee: Referee, user: UserView, backend: Backend, intake: int
) -> None:
    """The user believes what it has read into the words, but the system does not answer for it."""
    heard = user.seat.heard
    for index in range(referee.understood.count):
        act = referee.understood.acts[index]
        if heard.count >= intake or _conveys(heard, act):
            continue
        repeat(heard, act)
        if act.service != NOTHING:
            topic, service = open_topic(referee, user, act.service), schema.services[act.service]
            _take_in_fact(service, user.grounds[topic], referee.ledgers[topic], backend, act)


@helper
def _hash(act: CodedAct) -> int:
    """Of what the user hears, small enough to be added up."""
    return (
        mix(act.value, (act.intent << 24) + (act.service << 16) + (act.slot << 8) + act.task) >> 8
    )


@helper
def _next_act(schema: Schema, said: Speech, waiting: int) -> int:
    """The first act waiting, except that a service's first offer goes before all said of it."""
    first = nth(waiting, 0)
    about = said.acts[first]
    if about.service != NOTHING and (about.intent == DONE or states_value(about)):
        for index in range(said.count):
            act = said.acts[index]
            if act.service == about.service and is_offer(schema.services[act.service], act):
                return index if waiting >> index & 1 else first
    return first


@helper
def _take_in_entity(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
) -> None:
    """Let the user follow the system to its subject, if it can tell which entity that is."""
    row, stated, offer = ledger.subject, states_value(act), is_offer(service, act)
    about_row = offer or act.intent == DONE or (stated and service.columns >> act.slot & 1)
    if row == NOTHING or not about_row:
        return
    implicit = not needs_name(service)
    if not implicit and not (stated and act.slot == service.name):
        name = cell(tables, service, row, service.name) if row >= 0 else NOTHING
        implicit = name == get(ground.stated, service.name)
        if not implicit and name != get(ground.told, service.name):
            return
    if row != ledger.chosen:
        referee.upset |= ledger.chosen != NOTHING
        ledger.chosen, ledger.chosen_turn = row, referee.turn
        # Of what it has heard, it keeps what was said of this entity.
        ground.told.slots &= ~(service.columns & differences(ground.told, ledger.claims))
        if offer and ground.offered:
            ground.reported = 0
    # Facts stand in for an offer where the user needs no name, or gave it.
    if offer or (implicit and (not ground.offered or not ledger.pinned or act.intent == DONE)):
        ground.offered = True
        ground.unsettled &= ~service.columns


@helper
def _take_in_fact(
    service: ServiceSpec, ground: Ground, ledger: Ledger, backend: Backend, act: CodedAct
) -> int:
    """Add a report or a value to what the user knows. Return 1 if it is told again, unasked."""
    if act.intent == DONE:
        task = service.tasks[act.task]
        ground.reported |= 1 << act.task
        ground.unsettled &= ~task.inputs
        ground.told.slots &= ~(task.inputs | task.answers) | ground.fresh
    if not states_value(act):
        return 0
    for index in range(backend.effect_count if service.outputs >> act.slot & 1 else 0):
        effect = backend.effects[index]
        if effect.service == act.service and get(effect.values, act.slot) == act.value:
            ledger.receipts[effect.task] |= 1 << act.slot
    again = get(ground.told, act.slot) == act.value and not ground.raised >> act.slot & 1
    put(ground.told, act.slot, act.value)
    ground.fresh |= 1 << act.slot
    return int(again)


@helper
def _update_wish(schema: Schema, referee: Referee, user: UserView, position: int) -> None:
    """Move on to the fallback after a refusal, and fill in linked values once they are known."""
    task, wish = referee.goal.tasks[position], user.wishes[position]
    if _is_refused(schema.services[wish.service], user, wish):
        if task.first.slots and not referee.relaxed >> position & 1:
            referee.relaxed |= 1 << position
            referee.upset = True
            assign(wish.values, task.values)
        else:
            user.refused = True
    for slot in members(task.linked):
        source = task.sources[slot]
        origin = user.wishes[source.position]
        value = get(user.grounds[origin.topic].told, source.slot) or get(origin.values, source.slot)
        if value != BLANK:
            put(wish.values, slot, value)


@helper
def _is_refused(service: ServiceSpec, user: UserView, wish: Wish) -> bool:
    """A user believes any refusal, unless it is of something that the user does not want."""
    ground, heard, spec = user.grounds[wish.topic], user.seat.heard, service.tasks[wish.task]
    refused = False
    for index in range(heard.count):
        act = heard.acts[index]
        if act.service != wish.service or act.intent != (FAILED if spec.transaction else NOOFFER):
            continue
        if spec.transaction and act.task != wish.task:
            continue
        if act.slot != NOTHING and act.value > DONTCARE and act.value != get(wish.values, act.slot):
            return False
        refused = True
    if not refused or (ground.wants_other and not spec.transaction):
        return False
    for slot in members(
        ground.stated.slots & (spec.inputs if spec.transaction else service.columns)
    ):
        if ground.stated.of[slot] != DONTCARE and ground.stated.of[slot] != get(wish.values, slot):
            return False
    return True
