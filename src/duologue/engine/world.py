"""A domain as kernels see it. Fields named for slots or tasks hold sets of them, as bits."""

from typing import Annotated, NamedTuple

from duologue.domain.schema import MAX_SERVICES, MAX_SLOTS, MAX_TASKS
from duologue.engine.codes import AT_LEAST, AT_MOST, GENERATED, GREATEST, LEAST
from duologue.engine.jit import helper
from duologue.engine.records import Floats, Ints, Record, Rows
from duologue.engine.streams import Stream, below


class SlotSpec(Record):
    match: int
    pool: int
    """Where in `World.pools` the values start, sorted; running totals of weights follow."""
    pool_size: int
    pattern_size: int
    # A column's parts, each as an offset into `World.tables`.
    cells: int
    distinct: int
    """The sorted values."""
    distinct_count: int
    starts: int
    """For each distinct value, and one more, how many rows hold a smaller one."""
    sorted_rows: int
    bitsets: int
    """For each of `starts`, those rows as a bitset; -1 where that would take too much room."""


class TaskSpec(Record):
    transaction: bool
    identifies: bool
    required: int
    one_of: int
    inputs: int
    answers: int
    by_name: float
    relax: float
    holds: Annotated[Floats, MAX_SLOTS]
    """For an optional slot its chance; for one of `one_of` its share."""
    asks: Annotated[Floats, MAX_SLOTS]
    fails: Annotated[Floats, MAX_SLOTS]


class ServiceSpec(Record):
    rows: int
    slot_count: int
    name: int
    scope: int
    columns: int
    patchy: int
    """The columns with unknown cells."""
    searchable: int
    details: int
    outputs: int
    askable: int
    searches: int
    transactions: int
    slots: Annotated[Rows[SlotSpec], MAX_SLOTS]
    tasks: Annotated[Rows[TaskSpec], MAX_TASKS]


class Schema(Record):
    service_count: int
    max_turns: int
    acts_per_turn: int
    services: Annotated[Rows[ServiceSpec], MAX_SERVICES]


class World(NamedTuple):
    """Users get a world whose `tables` are empty."""

    schema: Schema
    pools: Ints
    tables: Ints


@helper
def rank(array: Ints, start: int, count: int, value: int) -> int:
    """How many of the `count` sorted items from `start` are smaller than `value`."""
    low = start
    while count > 1:
        half = count >> 1
        low += half * (array[low + half - 1] < value)
        count -= half
    return low - start + (count == 1 and array[low] < value)


@helper
def accepted(spec: SlotSpec, wanted: int) -> tuple[int, int]:
    """The least and the greatest code that satisfy a user who asks for `wanted`."""
    if wanted >= LEAST and spec.match == AT_LEAST:
        return wanted, GREATEST
    if wanted >= LEAST and spec.match == AT_MOST:
        return LEAST, wanted
    return wanted, wanted


@helper
def satisfies(spec: SlotSpec, actual: int, wanted: int) -> bool:
    least, greatest = accepted(spec, wanted)
    return least <= actual <= greatest


@helper
def draw_value(pools: Ints, spec: SlotSpec, stream: Stream) -> int:
    if spec.pattern_size:
        return GENERATED + below(stream, spec.pattern_size)
    totals = spec.pool + spec.pool_size
    ticket = below(stream, pools[totals + spec.pool_size - 1])
    return pools[spec.pool + rank(pools, totals, spec.pool_size, ticket + 1)]


@helper
def draw_other(pools: Ints, spec: SlotSpec, stream: Stream, value: int) -> int:
    """Any value but `value`, unless the slot has no other."""
    index = below(stream, spec.pool_size - 1)
    if spec.pool_size > 1 and pools[spec.pool + index] == value:
        index = spec.pool_size - 1
    return pools[spec.pool + index]
