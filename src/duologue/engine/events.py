"""A dialogue as one flat list of events: its goal, then all that was said, heard and done."""

from typing import Annotated

import numpy as np

from duologue.engine.backend import Backend
from duologue.engine.bits import members
from duologue.engine.codes import BLANK, NOTHING
from duologue.engine.goals import CodedGoal, add_task
from duologue.engine.jit import helper
from duologue.engine.records import Record, Rows
from duologue.engine.referee import Referee
from duologue.engine.speech import Speech, Values, put

SCOPE, TASK, TASK_VALUE, TASK_FIRST, TASK_REQUEST, TASK_LINK = range(6)
USER_SAID, SYSTEM_HEARD, CALL, CALL_VALUE, SYSTEM_SAID, USER_HEARD, RELAXED, WORDED = range(6, 14)

Small = Annotated[int, np.int8]


class Event(Record):
    """An act's fields, which the other kinds borrow.

    A link's `task` is its source's position in the goal and its `value` the source's slot.
    A call's `intent` holds `ok` in bit 0 and `replaces` in bit 1. `RELAXED` has a position too.
    """

    kind: Small
    turn: Annotated[int, np.int16]
    intent: Small
    service: Small
    slot: Small
    value: int
    task: Small
    entity: Annotated[int, np.int32]
    confidence: Annotated[float, np.float32]


@helper
def log_event(log: Rows[Event], referee: Referee, kind: int, slot: int, value: int) -> Event:
    referee.overflowed |= referee.logged == len(log)
    referee.logged = min(referee.logged + 1, len(log))
    event = log[referee.logged - 1]
    event.kind, event.turn, event.slot, event.value = kind, referee.turn, slot, value
    return event


@helper
def _log_values(log: Rows[Event], referee: Referee, kind: int, values: Values) -> None:
    for slot in members(values.slots):
        log_event(log, referee, kind, slot, values.of[slot])


@helper
def log_goal(log: Rows[Event], referee: Referee) -> None:
    log_event(log, referee, SCOPE, NOTHING, referee.goal.scope)
    for position in range(referee.goal.count):
        task = referee.goal.tasks[position]
        event = log_event(log, referee, TASK, NOTHING, BLANK)
        event.service, event.task = task.service, task.task
        _log_values(log, referee, TASK_VALUE, task.values)
        _log_values(log, referee, TASK_FIRST, task.first)
        for slot in members(task.requests):
            log_event(log, referee, TASK_REQUEST, slot, BLANK)
        for slot in members(task.linked):
            source = task.sources[slot]
            log_event(log, referee, TASK_LINK, slot, source.slot).task = source.position


@helper
def log_speech(log: Rows[Event], referee: Referee, kind: int, speech: Speech, turn: int) -> None:
    for index in range(speech.count):
        act = speech.acts[index]
        event = log_event(log, referee, kind, act.slot, act.value)
        event.intent, event.service, event.task = act.intent, act.service, act.task
        event.entity, event.confidence, event.turn = act.entity, act.confidence, turn


@helper
def log_calls(log: Rows[Event], referee: Referee, backend: Backend) -> None:
    for index in range(backend.call_count):
        call = backend.calls[index]
        event = log_event(log, referee, CALL, NOTHING, BLANK)
        event.service, event.task, event.entity = call.service, call.task, call.entity
        event.intent = call.ok + 2 * call.replaces
        _log_values(log, referee, CALL_VALUE, call.values)


@helper
def read_goal(events: Rows[Event], start: int, goal: CodedGoal) -> int:
    """Load the goal whose `SCOPE` event is at `start`, and return where it ends."""
    goal.count, goal.scope = 0, events[start].value
    index = start + 1
    while index < len(events) and TASK <= events[index].kind <= TASK_LINK:
        event, task = events[index], goal.tasks[max(goal.count - 1, 0)]
        slot = int(event.slot)
        if event.kind == TASK:
            add_task(goal, int(event.service), int(event.task))
        elif event.kind == TASK_REQUEST:
            task.requests |= 1 << slot
        elif event.kind == TASK_LINK:
            task.linked |= 1 << slot
            task.sources[slot].position, task.sources[slot].slot = event.task, event.value
        else:
            put(task.values if event.kind == TASK_VALUE else task.first, slot, event.value)
        index += 1
    return index
