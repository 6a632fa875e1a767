"""The rules that hold for every user: what it takes in, its patience, and when its goal changes."""

from duologue.engine.backend import Backend, effect_of
from duologue.engine.bits import members, nth
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    BYE,
    DONE,
    DONTCARE,
    FAILED,
    FALSE_REFUSAL,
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
from duologue.engine.referee import Ledger, Referee, blame, open_topic
from duologue.engine.speech import CodedAct, Speech, assign, get, overlay, put, repeat
from duologue.engine.streams import mix
from duologue.engine.truth import (
    check_detail,
    check_fact,
    check_offer,
    needs_name,
    note_call,
    nothing_matches,
    pick_listed,
)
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
    user.topics.overflowed = user.refused = False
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
        ground = user.grounds[topic]
        ground.wants_other |= act.intent == REQALTS
        if act.task != NOTHING and (act.intent == WANT or act.intent == AFFIRM):
            ground.wanted |= 1 << act.task
        if act.slot == NOTHING:
            continue
        slot = 1 << act.slot
        ground.raised |= slot
        service, ledger = world.schema.services[act.service], referee.ledgers[topic]
        if act.intent == REQUEST:
            ground.asked |= slot
            ledger.asked_turns[act.slot] = referee.turn
        elif (act.intent == INFORM or act.intent == AFFIRM) and act.value != BLANK:
            if act.intent == INFORM or get(ground.stated, act.slot) != act.value:
                ground.unsettled |= slot
                # A corrected detail replaces the one echoed; a fact about the entity stands.
                ground.told.slots &= ~(slot & service.details)
            put(ground.stated, act.slot, act.value)
            if act.slot == service.name and pick_listed(world.tables, service, ledger, act.value):
                ledger.chosen, ledger.chosen_turn = ledger.subject, referee.turn
                ground.told.slots &= ~service.columns
                ground.unsettled &= ~slot
                put(ground.told, act.slot, act.value)


@helper
def note_reply(
    world: World, referee: Referee, user: UserView, said: Speech, backend: Backend
) -> None:
    """Check all of a reply, let the user take in what it can, and see whether it stays."""
    limit = world.schema.acts_per_turn
    intake = limit if said.count <= 2 * limit else 0  # nobody follows a wall of facts
    heard = user.seat.heard
    heard.count = retold = digest = 0
    for index in range(user.topics.count):
        user.grounds[index].fresh = 0
    for index in range(backend.call_count):
        call = backend.calls[index]
        topic = open_topic(referee, user, call.service)
        service = world.schema.services[call.service]
        note_call(world.tables, service, user.grounds[topic], referee.ledgers[topic], call)
    waiting = (1 << said.count) - 1
    while waiting:
        index = _next_act(world.schema, said, waiting)
        waiting &= ~(1 << index)
        act = said.acts[index]
        digest += mix(act.value, ((act.intent << 8) + act.service << 8) + act.slot + act.task) >> 8
        taken = heard.count < intake
        if taken:
            repeat(heard, act)
        if act.intent == UNCLEAR and referee.unclear_turn == NOTHING:
            referee.unclear_turn = referee.turn
        if act.service != NOTHING:
            topic = open_topic(referee, user, act.service)
            ground, ledger = user.grounds[topic], referee.ledgers[topic]
            _check(world, referee, ground, ledger, backend, said, act)
            if taken:
                service = world.schema.services[act.service]
                retold += _take_in(service, ground, ledger, act, referee.turn)
    for position in range(user.wish_count):
        _update_wish(world.schema, referee, user, position)

    stale = digest == referee.recent[0] or digest == referee.recent[1] or not said.count
    strikes = (said.count > limit) + (stale or retold >= TIRESOME)
    referee.strikes = max(referee.strikes + (strikes or -1), 0)
    referee.recent[1], referee.recent[0] = referee.recent[0], digest
    referee.turn += 1
    if referee.ending == NOTHING and referee.strikes >= user.patience:
        referee.ending = HUNG_UP
    elif referee.ending == NOTHING and referee.turn >= world.schema.max_turns:
        referee.ending = OUT_OF_TURNS


@helper
def _names_entity(schema: Schema, act: CodedAct) -> bool:
    if act.service == NOTHING or act.intent != INFORM:
        return act.service != NOTHING and act.intent == OFFER
    return (
        act.slot != NOTHING
        and act.slot == schema.services[act.service].name
        and act.value > DONTCARE
    )


@helper
def _next_act(schema: Schema, said: Speech, waiting: int) -> int:
    """The first act waiting, except that a service's first name goes before facts about it."""
    first = nth(waiting, 0)
    if said.acts[first].intent == INFORM:
        for index in range(said.count):
            act = said.acts[index]
            if act.service == said.acts[first].service and _names_entity(schema, act):
                return index if waiting >> index & 1 else first
    return first


@helper
def _check(
    world: World,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    backend: Backend,
    said: Speech,
    act: CodedAct,
) -> None:
    service, turn = world.schema.services[act.service], referee.turn
    if _names_entity(world.schema, act):
        check_offer(world.tables, service, referee, ground, ledger, act)
    elif act.intent == INFORM and act.slot != NOTHING and act.value > DONTCARE:
        if service.columns >> act.slot & 1:
            check_fact(world.tables, service, referee, ground, ledger, act)
        else:
            check_detail(service, backend, ledger, act, turn)
    elif act.intent == NOOFFER:
        if not nothing_matches(world.tables, service, referee, ground, said, act.service):
            blame(referee.refusal, FALSE_REFUSAL, turn, act.service, NOTHING)
    elif act.intent == FAILED and not ledger.declined >> act.task & 1:
        blame(referee.refusal, FALSE_REFUSAL, turn, act.service, NOTHING)
    elif act.intent == DONE:
        ledger.bluffed &= ~(1 << act.task)
        if effect_of(backend, act.service, act.task) == NOTHING:
            ledger.bluffed |= 1 << act.task
            ledger.bluff_turns[act.task] = turn


@helper
def _take_in(service: ServiceSpec, ground: Ground, ledger: Ledger, act: CodedAct, turn: int) -> int:
    """Add one act to what the user knows. Return 1 if it is a fact told again, unasked."""
    telling = (act.intent == OFFER or act.intent == INFORM) and act.slot != NOTHING
    telling &= act.value > DONTCARE
    about_row = telling and (service.columns >> act.slot & 1) == 1
    offer = act.intent == OFFER or (about_row and act.slot == service.name)
    if ledger.subject != NOTHING and (offer or about_row or act.intent == DONE):
        # With no offer, the user knows which entity is meant if it needs no name or gave it.
        implied = not ground.offered or not ledger.pinned or act.intent == DONE
        implied &= not needs_name(service) or get(ground.stated, service.name) > DONTCARE
        if offer and ledger.subject != ledger.chosen and ground.offered:
            ground.told.slots &= ~service.columns
            ground.reported = 0
        if offer or implied:
            ground.offered = True
            ground.unsettled &= ~service.columns
        follows = offer or implied or not ledger.pinned or act.intent == DONE
        if ground.offered and follows and ledger.subject != ledger.chosen:
            ledger.chosen, ledger.chosen_turn = ledger.subject, turn
    if act.intent == DONE:
        task = service.tasks[act.task]
        ground.reported |= 1 << act.task
        ground.unsettled &= ~task.inputs
        ground.told.slots &= ~(task.inputs | task.answers) | ground.fresh
    if not telling:
        return 0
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
