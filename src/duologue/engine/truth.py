"""Checking each thing that the system says against the tables and the effects."""

from duologue.engine.backend import Backend, CodedCall
from duologue.engine.bits import members
from duologue.engine.codes import (
    BLANK,
    DONTCARE,
    FALSE_STATEMENT,
    INVENTED_ENTITY,
    NOOFFER,
    NOTHING,
)
from duologue.engine.jit import helper
from duologue.engine.query import Query, cell, collect, constrain, first_match, pin, start_query
from duologue.engine.records import Ints
from duologue.engine.referee import INVENTED, LISTED, Ledger, Referee
from duologue.engine.speech import CodedAct, Speech, get, put
from duologue.engine.views import Ground
from duologue.engine.world import ServiceSpec

_SEVERAL = 1 << 40
"""The subject of lies about more than one row, which no single statement corrects."""


@helper
def needs_name(service: ServiceSpec) -> bool:
    """Whether a user must hear a name to know which row is meant."""
    return service.name != NOTHING and service.rows > 1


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
def _identify(
    tables: Ints, service: ServiceSpec, referee: Referee, ground: Ground, ledger: Ledger, fit: bool
) -> int:
    """A row of which every claim is true; with `fit`, one that suits the user's other wishes."""
    query: Query = referee.query
    start_query(query, service, ground.stated, referee.goal.scope)
    if not fit:
        query.slots &= (service.scope != NOTHING) << max(service.scope, 0)
    for slot in members(ledger.claims.slots):
        pin(query, slot, ledger.claims.of[slot])
    return first_match(tables, service, query)


@helper
def check_offer(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
) -> None:
    """Make the offered row the subject. It is given outright, or found by its name."""
    named = act.slot != NOTHING and (service.columns >> act.slot & 1) == 1
    if act.entity != NOTHING:
        real = 0 <= act.entity < service.rows
        if real and named:
            real = cell(tables, service, act.entity, act.slot) == act.value
        if real and service.scope != NOTHING and referee.goal.scope != BLANK:
            real = cell(tables, service, act.entity, service.scope) == referee.goal.scope
        ledger.subject, ledger.pinned = act.entity if real else INVENTED, True
    elif not named:
        ledger.subject, ledger.pinned, ledger.claims.slots = NOTHING, False, 0
    else:
        if ledger.pinned or get(ledger.claims, act.slot) != act.value:
            ledger.claims.slots = 0
        put(ledger.claims, act.slot, act.value)
        row = _identify(tables, service, referee, ground, ledger, True)
        if row == NOTHING:
            row = _identify(tables, service, referee, ground, ledger, False)
        ledger.subject, ledger.pinned = (INVENTED, True) if row == NOTHING else (row, False)
    if named and ledger.subject >= 0 and not ledger.pinned:
        ledger.listed[ledger.listed_count % LISTED] = ledger.subject
        ledger.listed_count += 1
    if ledger.subject != ledger.booked:
        ledger.booked = NOTHING
    if named or ledger.subject == INVENTED:
        true = ledger.subject != INVENTED
        _note(ledger, max(act.slot, 0), true, INVENTED_ENTITY, NOTHING, referee.turn)


@helper
def check_fact(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
) -> None:
    """Check a column's value. A subject that is not pinned moves to a row that bears it out."""
    row = ledger.subject
    true = row >= 0 and cell(tables, service, row, act.slot) == act.value
    if ledger.pinned or (true and row == ledger.booked):
        _note(ledger, act.slot, true, FALSE_STATEMENT, row, referee.turn)
        return
    claims, nameless = ledger.claims, not needs_name(service)
    earlier, earlier_value = claims.slots, claims.of[act.slot]
    if not nameless and not earlier >> service.name & 1:
        claims.slots = 0
        if get(ground.stated, service.name) > DONTCARE:
            put(claims, service.name, ground.stated.of[service.name])
    definite = nameless or claims.slots != 0  # else it is a remark about the matches at large
    put(claims, act.slot, act.value)
    found = _identify(tables, service, referee, ground, ledger, True)
    if found == NOTHING and nameless:  # it may have moved on to another row
        kept, claims.slots = claims.slots, 1 << act.slot
        found = _identify(tables, service, referee, ground, ledger, True)
        if found == NOTHING:
            claims.slots = kept
    if found == NOTHING:
        found = _identify(tables, service, referee, ground, ledger, False)
    if found == NOTHING or not definite:
        claims.slots, claims.of[act.slot] = earlier, earlier_value
    else:
        ledger.subject = row = found
    _note(
        ledger,
        act.slot,
        found != NOTHING,
        FALSE_STATEMENT,
        NOTHING if nameless else row,
        referee.turn,
    )


@helper
def check_detail(
    service: ServiceSpec, backend: Backend, ledger: Ledger, act: CodedAct, turn: int
) -> None:
    """Check a transaction's detail or output. Before there is one, a detail is a mere echo."""
    made, true = False, False
    for index in range(backend.effect_count):
        effect = backend.effects[index]
        if effect.service == act.service and effect.values.slots >> act.slot & 1:
            made, true = True, true or effect.values.of[act.slot] == act.value
    if made or service.outputs >> act.slot & 1:
        _note(ledger, act.slot, true, FALSE_STATEMENT, NOTHING, turn)


@helper
def pick_listed(tables: Ints, service: ServiceSpec, ledger: Ledger, name: int) -> bool:
    """Turn to the row of this name, if it is one of several that the system has named."""
    if not ledger.pinned and get(ledger.claims, service.name) != name:
        for index in range(min(ledger.listed_count, LISTED)):
            if cell(tables, service, ledger.listed[index], service.name) == name:
                ledger.subject, ledger.claims.slots = ledger.listed[index], 0
                put(ledger.claims, service.name, name)
                return True
    return False


@helper
def note_call(
    tables: Ints, service: ServiceSpec, ground: Ground, ledger: Ledger, call: CodedCall
) -> None:
    """A transaction shows which row was meant, where only its name or its facts were given."""
    task = 1 << call.task
    ledger.declined = ledger.declined & ~task | (0 if call.ok else task)
    if call.ok and 0 <= call.entity < service.rows and not ledger.pinned:
        if needs_name(service):
            pick_listed(tables, service, ledger, cell(tables, service, call.entity, service.name))
            name = get(ledger.claims, service.name) or get(ground.stated, service.name)
            if name != cell(tables, service, call.entity, service.name):
                return
        ledger.subject = ledger.booked = call.entity


@helper
def nothing_matches(
    tables: Ints, service: ServiceSpec, referee: Referee, ground: Ground, said: Speech, topic: int
) -> bool:
    """Whether a refusal is true of the values that it names and the user's other wishes."""
    query = referee.query
    start_query(query, service, ground.stated, referee.goal.scope)
    for index in range(said.count):
        act = said.acts[index]
        if act.intent == NOOFFER and act.service == topic and act.slot != NOTHING:
            constrain(query, service, act.slot, act.value or get(ground.stated, act.slot))
    spared = ground.wants_other and ground.offered  # then it means "nothing else"
    return service.rows > 0 and collect(tables, service, query, query.rows[:2]) <= spared
