"""Finding the rows that satisfy constraints.

Each constraint is a range of a column's sorted values. A narrow range is scanned row by row;
otherwise the columns' bitsets are intersected, 64 rows at a time.
"""

from typing import Annotated

from duologue.domain.schema import MAX_SLOTS
from duologue.engine.bits import members
from duologue.engine.codes import BLANK, DONTCARE, NOTHING
from duologue.engine.jit import helper
from duologue.engine.records import Ints, Record, Rows
from duologue.engine.speech import Values
from duologue.engine.streams import Stream, below
from duologue.engine.world import ServiceSpec, accepted, rank

MAX_MATCHES = 8
"""A search within a dialogue stops at this many rows, so that it stays quick on large tables."""


class Bound(Record):
    least: int
    greatest: int
    bits_from: int
    bits_to: int


class Query(Record):
    slots: int
    bounds: Annotated[Rows[Bound], MAX_SLOTS]
    rows: Annotated[Ints, MAX_MATCHES]


@helper
def cell(tables: Ints, service: ServiceSpec, row: int, slot: int) -> int:
    return tables[service.slots[slot].cells + row]


@helper
def constrain(query: Query, service: ServiceSpec, slot: int, value: int) -> None:
    """Add a user's wish, in place of any earlier one for that slot."""
    query.slots &= ~(1 << slot)
    if service.columns >> slot & 1 and value != DONTCARE and value != BLANK:
        query.slots |= 1 << slot
        bound = query.bounds[slot]
        bound.least, bound.greatest = accepted(service.slots[slot], value)


@helper
def pin(query: Query, slot: int, value: int) -> None:
    """Ask for exactly this value, however the slot is usually matched."""
    query.slots |= 1 << slot
    query.bounds[slot].least = query.bounds[slot].greatest = value


@helper
def start_query(query: Query, service: ServiceSpec, wishes: Values, scope: int) -> None:
    query.slots = 0
    for slot in members(wishes.slots):
        constrain(query, service, slot, wishes.of[slot])
    if service.scope != NOTHING:
        constrain(query, service, service.scope, scope)


@helper
def violations(tables: Ints, service: ServiceSpec, query: Query, slots: int, row: int) -> int:
    """Those of `slots` on which the row does not match."""
    found = 0
    for slot in members(slots):
        value, bound = tables[service.slots[slot].cells + row], query.bounds[slot]
        found |= ((value < bound.least) | (value > bound.greatest)) << slot
    return found


@helper
def _plan(tables: Ints, service: ServiceSpec, query: Query) -> tuple[int, int, int]:
    """Find each constraint's bitsets. Return the narrowest run of rows, and the slots with none."""
    words = (service.rows + 63) >> 6
    start, count, unindexed = NOTHING, service.rows, 0
    for slot in members(query.slots):
        spec, bound = service.slots[slot], query.bounds[slot]
        low = rank(tables, spec.distinct, spec.distinct_count, bound.least)
        if bound.least == bound.greatest:
            high = low + (low < spec.distinct_count and tables[spec.distinct + low] == bound.least)
        else:
            high = rank(tables, spec.distinct, spec.distinct_count, bound.greatest + 1)
        bound.bits_from, bound.bits_to = spec.bitsets + low * words, spec.bitsets + high * words
        unindexed |= (spec.bitsets < 0) << slot
        first, last = tables[spec.starts + low], tables[spec.starts + high]
        if last - first <= count:
            start, count = spec.sorted_rows + first, last - first
    return start, count, unindexed


@helper
def collect(tables: Ints, service: ServiceSpec, query: Query, found: Ints) -> int:
    """Fill `found` with matching rows until it is full, and count them."""
    words = (service.rows + 63) >> 6
    start, candidates, unindexed = _plan(tables, service, query)
    count = 0
    if start != NOTHING and candidates <= words:
        for index in range(start, start + candidates):
            if count < len(found) and not violations(
                tables, service, query, query.slots, tables[index]
            ):
                found[count] = tables[index]
                count += 1
        return count
    for word in range(words):
        rows = -1
        for slot in members(query.slots & ~unindexed):
            bound = query.bounds[slot]
            rows &= tables[bound.bits_to + word] & ~tables[bound.bits_from + word]
        for bit in members(rows):
            row = word * 64 + bit
            if row >= service.rows or count == len(found):
                return count
            if not unindexed or not violations(tables, service, query, unindexed, row):
                found[count] = row
                count += 1
    return count


@helper
def first_match(tables: Ints, service: ServiceSpec, query: Query) -> int:
    return query.rows[0] if collect(tables, service, query, query.rows[:1]) else NOTHING


@helper
def random_match(tables: Ints, service: ServiceSpec, query: Query, stream: Stream) -> int:
    if not query.slots:
        return below(stream, service.rows)
    start, candidates, _ = _plan(tables, service, query)
    for _ in range(min(candidates, 16)):
        row = tables[start + below(stream, candidates)]
        if not violations(tables, service, query, query.slots, row):
            return row
    return first_match(tables, service, query)
