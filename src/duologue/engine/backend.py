"""The service behind a system: it makes transactions and keeps their effects."""

from typing import Annotated

from duologue.domain.schema import MAX_TASKS
from duologue.engine.bits import members
from duologue.engine.codes import NOTHING
from duologue.engine.jit import helper
from duologue.engine.records import Record, Rows
from duologue.engine.speech import Values, assign, differences, put
from duologue.engine.streams import Stream
from duologue.engine.world import World, draw_value

MAX_CALLS = 8
"""In one turn."""
MAX_EFFECTS = 24
"""Standing at once."""


class CodedCall(Record):
    service: int
    task: int
    entity: int
    turn: int
    ok: bool
    replaces: bool
    values: Values
    """The details, and the outputs once it has succeeded."""


class Backend(Record):
    stream: Stream
    overflowed: bool
    call_count: int
    effect_count: int
    sold_out_count: int
    calls: Annotated[Rows[CodedCall], MAX_CALLS]
    """This turn's."""
    effects: Annotated[Rows[CodedCall], MAX_EFFECTS]
    sold_out: Annotated[Rows[CodedCall], MAX_TASKS]
    """A call fails if it has all the values of one of these."""


@helper
def new_call(backend: Backend, service: int, task: int, entity: int, replaces: bool) -> CodedCall:
    """Start a call. Fill in its values, then hand it to `transact`."""
    backend.overflowed |= backend.call_count == MAX_CALLS
    backend.call_count = min(backend.call_count + 1, MAX_CALLS)
    call = backend.calls[backend.call_count - 1]
    call.service, call.task, call.entity, call.replaces = service, task, entity, replaces
    call.values.slots = 0
    return call


@helper
def transact(world: World, backend: Backend, call: CodedCall, turn: int) -> None:
    call.ok = True
    for index in range(backend.sold_out_count):
        gone = backend.sold_out[index]
        if gone.service == call.service and gone.task == call.task:
            call.ok = differences(gone.values, call.values) != 0
    if call.ok:
        service = world.schema.services[call.service]
        for slot in members(service.tasks[call.task].answers):
            put(call.values, slot, draw_value(world.pools, service.slots[slot], backend.stream))
        take_effect(backend, call, turn)


@helper
def take_effect(backend: Backend, call: CodedCall, turn: int) -> None:
    index = effect_of(backend, call.service, call.task) if call.replaces else NOTHING
    if index == NOTHING:
        backend.overflowed |= backend.effect_count == MAX_EFFECTS
        backend.effect_count = min(backend.effect_count + 1, MAX_EFFECTS)
        index = backend.effect_count - 1
    effect = backend.effects[index]
    effect.service, effect.task, effect.entity = call.service, call.task, call.entity
    effect.turn = turn
    assign(effect.values, call.values)


@helper
def effect_of(backend: Backend, service: int, task: int) -> int:
    """The index of the task's last standing effect, or -1."""
    for index in range(backend.effect_count - 1, -1, -1):
        if backend.effects[index].service == service and backend.effects[index].task == task:
            return index
    return NOTHING
