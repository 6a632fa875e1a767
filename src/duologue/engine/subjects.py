"""Following which row the system is talking about.

An offer that gives a row number pins the subject. Otherwise the subject is any row of which all
the system's claims are true, and for choice one that it has booked or one that suits the user.
"""

from duologue.engine.bits import bit, members
from duologue.engine.codes import BLANK, DONTCARE, NOTHING, OFFER
from duologue.engine.jit import helper
from duologue.engine.query import cell, first_match, pin, start_query
from duologue.engine.records import Ints
from duologue.engine.referee import INVENTED, LISTED, Ledger, Referee
from duologue.engine.speech import CodedAct, get, put
from duologue.engine.views import Ground
from duologue.engine.world import ServiceSpec


@helper
def needs_name(service: ServiceSpec) -> bool:
    """Whether a user must hear a name to know which row is meant."""
    return service.name != NOTHING and service.rows > 1


@helper
def follow_offer(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
    named: bool,
) -> None:
    """Make the offered row the subject, or `INVENTED` if the user can be offered no such row."""
    claims, row = ledger.claims, act.entity
    if row == NOTHING and act.intent != OFFER and ledger.pinned and ledger.subject >= 0:
        row = ledger.subject  # a name may follow its row number
        row = row if cell(tables, service, row, service.name) == act.value else NOTHING
    repeated = act.slot != NOTHING and not ledger.pinned and get(claims, act.slot) == act.value
    if row != NOTHING or not repeated:
        ledger.subject, claims.slots = NOTHING, 0
    ledger.pinned = row != NOTHING
    if ledger.pinned:
        if named:
            put(claims, service.name, act.value)
        real = _bears_out(tables, service, referee, ledger, claims.slots, row)
        ledger.subject = row if real else INVENTED
    elif named and not _claim(tables, service, referee, ground, ledger, act):
        ledger.subject, ledger.pinned = INVENTED, True
    if named and ledger.subject >= 0:
        if ledger.listed_turn != referee.turn:
            ledger.listed_turn, ledger.listed_count = referee.turn, 0
        ledger.listed[ledger.listed_count % LISTED] = ledger.subject
        ledger.listed_count += 1


@helper
def follow_fact(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
) -> bool:
    """Whether a row that the system may mean has this value. If so, it becomes the subject."""
    definite = _settle_name(service, ground, ledger)
    true = _claim(tables, service, referee, ground, ledger, act)
    if not definite:  # it was a remark about the matches at large
        ledger.subject, ledger.claims.slots = NOTHING, 0
    return true


@helper
def follow_call(
    tables: Ints, service: ServiceSpec, referee: Referee, ground: Ground, ledger: Ledger, row: int
) -> None:
    """A transaction shows which row was meant, if that row agrees with what was said."""
    ledger.booked = row
    if ledger.pinned:
        return
    if needs_name(service):
        name = cell(tables, service, row, service.name)
        if _pick_listed(tables, service, ledger, name) and ground.offered:
            put(ground.told, service.name, name)
    if _settle_name(service, ground, ledger):
        for slots in (ledger.claims.slots, _binding(service, ledger)):
            if _bears_out(tables, service, referee, ledger, slots, row):
                ledger.subject, ledger.claims.slots = row, slots
                return


@helper
def follow_user(tables: Ints, service: ServiceSpec, ledger: Ledger, name: int) -> bool:
    """The user has named an entity. Return whether it thereby picks another of those listed."""
    if get(ledger.claims, service.name) == name or name == DONTCARE:
        return False
    if _pick_listed(tables, service, ledger, name):
        return True
    if not ledger.pinned:
        ledger.subject, ledger.claims.slots = NOTHING, 0
    return False


@helper
def _pick_listed(tables: Ints, service: ServiceSpec, ledger: Ledger, name: int) -> bool:
    if get(ledger.claims, service.name) != name:
        for index in range(min(ledger.listed_count, LISTED)):
            if cell(tables, service, ledger.listed[index], service.name) == name:
                ledger.subject, ledger.claims.slots = ledger.listed[index], 0
                put(ledger.claims, service.name, name)
                return True
    return False


@helper
def _settle_name(service: ServiceSpec, ground: Ground, ledger: Ledger) -> bool:
    """Fall back on a name that the user gave. Return whether one entity is being talked about."""
    if not needs_name(service) or ledger.claims.slots >> service.name & 1:
        return True
    if get(ground.stated, service.name) > DONTCARE:
        put(ledger.claims, service.name, ground.stated.of[service.name])
    return ledger.claims.slots != 0


@helper
def _binding(service: ServiceSpec, ledger: Ledger) -> int:
    return ledger.claims.slots & (ledger.binding | bit(service.name))


@helper
def _claim(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    act: CodedAct,
) -> bool:
    """Add the act's value to the claims and find their row. If there is none, change nothing."""
    claims, binding = ledger.claims, _binding(service, ledger)
    earlier, earlier_value = claims.slots, claims.of[act.slot]
    if binding >> act.slot & 1 and earlier_value != act.value:  # a second value, a second row
        binding &= bit(service.name)
    binding |= 1 << act.slot
    put(claims, act.slot, act.value)
    for slots, suited in ((claims.slots, True), (binding, True), (claims.slots, False)):
        row = _find(tables, service, referee, ground, ledger, slots, suited)
        if row != NOTHING:
            ledger.subject, ledger.binding, claims.slots = row, binding, slots
            return True
    claims.slots, claims.of[act.slot] = earlier, earlier_value
    return False


@helper
def _find(
    tables: Ints,
    service: ServiceSpec,
    referee: Referee,
    ground: Ground,
    ledger: Ledger,
    slots: int,
    suited: bool,
) -> int:
    """A row that bears out these claims; if `suited`, one that meets the user's other wishes."""
    if ledger.booked >= 0 and _bears_out(tables, service, referee, ledger, slots, ledger.booked):
        return ledger.booked
    query = referee.query
    start_query(query, service, ground.stated, referee.goal.scope)
    if not suited:
        query.slots &= bit(service.scope)
    for slot in members(slots):
        pin(query, slot, ledger.claims.of[slot])
    row = first_match(tables, service, query)
    return row if row >= 0 and _bears_out(tables, service, referee, ledger, 0, row) else NOTHING


@helper
def _bears_out(
    tables: Ints, service: ServiceSpec, referee: Referee, ledger: Ledger, slots: int, row: int
) -> bool:
    """Whether the row is in the dialogue's scope, and these claims are true of it."""
    for slot in members(slots):
        if cell(tables, service, row, slot) != ledger.claims.of[slot]:
            return False
    if service.scope == NOTHING or referee.goal.scope == BLANK:
        return True
    return cell(tables, service, row, service.scope) == referee.goal.scope
