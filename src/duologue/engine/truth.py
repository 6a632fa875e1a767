"""Checking each thing that the system says against the tables and the effects."""

from duologue.engine.backend import Backend, CodedCall, effect_of
from duologue.engine.codes import (
    DONE,
    DONTCARE,
    FAILED,
    FALSE_REFUSAL,
    FALSE_STATEMENT,
    FOREIGN,
    GENERATED,
    INFORM,
    INVENTED_ENTITY,
    NOOFFER,
    NOTHING,
    OFFER,
)
from duologue.engine.jit import helper
from duologue.engine.query import cell, collect, constrain, start_query
from duologue.engine.records import Ints
from duologue.engine.referee import INVENTED, LISTED, Ledger, Referee, blame
from duologue.engine.speech import CodedAct, Speech, assign, differences, get
from duologue.engine.subjects import follow_call, follow_fact, follow_offer, needs_name
from duologue.engine.views import Ground
from duologue.engine.world import ServiceSpec

_SEVERAL = 1 << 40
"""The subject of lies about more than one row, which no single statement corrects."""


@helper
def states_value(act: CodedAct) -> bool:
    telling = act.intent == INFORM or act.intent == OFFER or act.intent == DONE
    return telling and act.slot != NOTHING and act.value > DONTCARE


@helper
def is_offer(service: ServiceSpec, act: CodedAct) -> bool:
    """Whether the act turns to an entity: by its name, by its row, or as it needs neither."""
    if act.intent == OFFER and service.rows and (act.entity != NOTHING or not needs_name(service)):
        return True
    return act.slot == service.name and states_value(act)


@helper
def check_act(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    backend: Backend,
    said: Speech,
    act: CodedAct,
) -> None:
    turn, stated = referee.turn, states_value(act)
    named = stated and act.slot == service.name
    if is_offer(service, act):
        follow_offer(tables, service, referee, ground, ledger, act, named)
        real = ledger.subject != INVENTED
        if named or not real or service.name == NOTHING:
            slot = service.scope if service.name == NOTHING else service.name
            if slot != NOTHING:  # else every row is real
                _note(ledger, slot, real, INVENTED_ENTITY, NOTHING, turn)
    if stated and not named and service.columns >> act.slot & 1:
        row = ledger.subject
        if ledger.pinned:
            true = row >= 0 and cell(tables, service, row, act.slot) == act.value
        else:
            true = follow_fact(tables, service, referee, ground, ledger, act)
            row = row if needs_name(service) else NOTHING
        _note(ledger, act.slot, true, FALSE_STATEMENT, row, turn)
    elif stated and not named:
        _check_detail(service, ground, ledger, backend, said, act, turn)
    if act.intent == DONE:
        ledger.bluffed &= ~(1 << act.task)
        if effect_of(backend, act.service, act.task) == NOTHING:
            ledger.bluffed |= 1 << act.task
            ledger.bluff_turns[act.task] = turn
    elif (act.intent == FAILED and not _was_declined(ground, ledger, act, turn)) or (
        act.intent == NOOFFER
        and not _nothing_matches(tables, service, referee, ground, ledger, said, act)
    ):
        blame(referee.refusal, FALSE_REFUSAL, turn, act.service, NOTHING)


@helper
def note_call(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    call: CodedCall,
) -> None:
    if not call.ok:
        ledger.declined |= 1 << call.task
        ledger.declined_turn = referee.turn
        assign(ledger.declined_values, call.values)
        return
    # An amendment keeps an output that the user has already heard.
    kept = service.outputs & call.values.slots & ~differences(call.values, ground.told)
    ledger.receipts[call.task] = kept if call.replaces else 0
    referee.upset |= call.replaces
    if call.entity != NOTHING:
        follow_call(tables, service, referee, ground, ledger, call.entity)


@helper
def _note(ledger: Ledger, slot: int, true: bool, cause: int, subject: int, turn: int) -> None:
    """A lie stands until a later turn tells the truth about the same thing."""
    lie, standing = ledger.lies[slot], ledger.lied >> slot & 1
    if true:
        if standing and lie.turn < turn and (lie.subject < 0 or lie.subject == subject):
            ledger.lied &= ~(1 << slot)
        return
    if standing and lie.subject >= 0 and lie.subject != subject:
        subject = _SEVERAL
    ledger.lied |= 1 << slot
    lie.cause, lie.turn, lie.subject = cause, turn, subject


@helper
def _check_detail(
    service: ServiceSpec,
    ground: Ground,
    ledger: Ledger,
    backend: Backend,
    said: Speech,
    act: CodedAct,
    turn: int,
) -> None:
    """Check a transaction's detail or output. Before there is one, a detail is a mere echo."""
    made = true = False
    for index in range(backend.effect_count):
        effect = backend.effects[index]
        if effect.service == act.service and effect.values.slots >> act.slot & 1:
            made, true = True, true or effect.values.of[act.slot] == act.value
    if made and not true and act.value == get(ground.stated, act.slot):
        made = False  # it repeats a change that the user has asked for, unless it reports it made
        for index in range(said.count):
            made |= said.acts[index].intent == DONE and said.acts[index].service == act.service
    if made or service.outputs >> act.slot & 1:
        _note(ledger, act.slot, true, FALSE_STATEMENT, NOTHING, turn)


@helper
def _was_declined(ground: Ground, ledger: Ledger, act: CodedAct, turn: int) -> bool:
    """Whether a call failed with the value named or, if none is, with what the user wants now."""
    if not ledger.declined >> act.task & 1:
        return False
    values = ledger.declined_values
    vague = act.value <= DONTCARE or FOREIGN <= act.value < GENERATED  # such as "that evening"
    if act.slot != NOTHING and values.slots >> act.slot & 1 and not vague:
        return values.of[act.slot] == act.value
    changed = differences(values, ground.stated) & ground.stated.slots
    return ledger.declined_turn == turn or not changed


@helper
def _nothing_matches(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    said: Speech,
    refusal: CodedAct,
) -> bool:
    """Whether a refusal is true of the values that it names and the user's other wishes."""
    query = referee.query
    start_query(query, service, ground.stated, referee.goal.scope)
    for index in range(said.count):
        act = said.acts[index]
        if act.intent == NOOFFER and act.service == refusal.service and act.slot != NOTHING:
            constrain(query, service, act.slot, act.value or get(ground.stated, act.slot))
    if not service.rows:
        return False
    count = collect(tables, service, query, query.rows[: LISTED + 1])
    if not (ground.wants_other and ground.offered):
        return count == 0
    named = 0  # it means "nothing else" than the one on offer, or than those last listed
    for match in range(count):
        for index in range(min(ledger.listed_count, LISTED)):
            if ledger.listed[index] == query.rows[match]:
                named += 1
                break
    return count <= max(named, 1)
