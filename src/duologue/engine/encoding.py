"""Goals and dialogues as events."""

from collections.abc import Iterator

import numpy as np

from duologue.domain.dialogues import Call, Dialogue
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import MAX_TASKS, Ref
from duologue.engine import events
from duologue.engine.build import source_position
from duologue.engine.codec import Codec
from duologue.engine.codes import BLANK, NOTHING
from duologue.engine.records import from_tuples
from duologue.errors import InputError, choices

EventFields = tuple[int, int, int, int, int, int, int, int, float]
"""In the order of `Event`."""


def event_array(fields: list[EventFields]) -> np.ndarray:
    return from_tuples(events.Event, fields)


def _event(
    kind: int,
    slot: int = NOTHING,
    value: int = BLANK,
    *,
    task: int = 0,
    service: int = 0,
    turn: int = 0,
) -> EventFields:
    return kind, turn, 0, service, slot, value, task, NOTHING, 1.0


def encode_goal(codec: Codec, goal: Goal) -> Iterator[EventFields]:
    catalog = codec.catalog
    if not 0 < len(goal.tasks) <= MAX_TASKS:
        raise InputError(f"a goal holds 1 to {MAX_TASKS} tasks, not {len(goal.tasks)}")
    specs, scope = catalog.world.schema.services, BLANK
    earlier: list[Ref] = []
    coded: list[EventFields] = []
    for task in goal.tasks:
        service = catalog.services[task.service]
        if service == NOTHING or (number := catalog.tasks[service][task.task]) == NOTHING:
            raise InputError("each task of a goal needs its `service` and its `task`")
        coded += _encode_task(codec, task, service, number, earlier)
        earlier.append(Ref(catalog.services.names[service], catalog.tasks[service].names[number]))
        if goal.scope and specs[service].scope != NOTHING:
            scope = codec.code(service, specs[service].scope, goal.scope)
    yield _event(events.SCOPE, value=scope)
    yield from coded


def _encode_task(
    codec: Codec, task: GoalTask, service: int, number: int, earlier: list[Ref]
) -> Iterator[EventFields]:
    catalog, slots = codec.catalog, codec.catalog.slots[service]
    spec = catalog.domain.services[catalog.services.names[service]]
    task_spec = spec.tasks[catalog.tasks[service].names[number]]
    label = f"{spec.name}.{task_spec.name}"
    before = [spec.tasks[ref.name] for ref in earlier if ref.service == spec.name]
    searched = any(not other.transaction for other in before)
    if task_spec in before or (searched and not task_spec.transaction):
        raise InputError(f"{label}: a goal holds each task once, and one search of each service")
    if task_spec.transaction and spec.table and not searched:
        raise InputError(f"{label} acts on an entity, so a search of {spec.name} must precede it")

    def checked(slot: int, for_transaction: tuple[str, ...], role: str) -> int:
        known = for_transaction if task_spec.transaction or not spec.table else spec.table.columns
        if slots.names[slot] not in known:
            raise InputError(f"{label} cannot {role} {slots.names[slot]!r}; {choices('', known)}")
        return slot

    yield _event(events.TASK, service=service, task=number)
    values = codec.encode_values(service, task.values)
    for slot, value in values.items():
        yield _event(events.TASK_VALUE, checked(slot, task_spec.inputs, "take"), value)
    for slot, value in codec.encode_values(service, task.first).items():
        if value != values.get(slot):
            yield _event(events.TASK_FIRST, checked(slot, task_spec.inputs, "take"), value)
    for name in task.requests:
        yield _event(events.TASK_REQUEST, checked(slots[name], (*task_spec.answers,), "answer"))
    for name, text in task.links.items():
        service_name, _, slot_name = text.partition(".")
        origin = catalog.services[service_name]
        slot = catalog.slots[origin][slot_name]
        source = Ref(catalog.services.names[origin], catalog.slots[origin].names[slot])
        position = source_position(catalog.domain, earlier, source) if source.service else NOTHING
        is_column = slot >= 0 and catalog.world.schema.services[origin].columns >> slot & 1
        if position == NOTHING or not is_column or not task_spec.transaction:
            raise InputError(
                f"{label}: a link sets a transaction's detail from a column of an earlier search, "
                f"which {name}: {text} does not"
            )
        target = checked(slots[name], task_spec.inputs, "take")
        yield _event(events.TASK_LINK, target, slot, task=position)


def encode_turns(
    codec: Codec, dialogue: Dialogue, *, misreadings: bool = False
) -> Iterator[EventFields]:
    """What was said and done. For a side that only ever gave text, what was heard stands in.

    `misreadings` adds what the user made of a reply's words, where that is not what was meant.
    """
    user_has_acts = any(turn.user.acts for turn in dialogue.turns)
    system_has_acts = any(turn.system.acts for turn in dialogue.turns)
    for number, turn in enumerate(dialogue.turns):
        try:
            for act in turn.user.acts if user_has_acts else turn.user.heard or ():
                yield events.USER_SAID, number, *codec.encode_act(act)
            for call in turn.calls:
                yield from _encode_call(codec, call, number)
            for act in turn.system.acts if system_has_acts else turn.system.heard or ():
                yield events.SYSTEM_SAID, number, *codec.encode_act(act)
            reply = turn.system
            if misreadings and system_has_acts and reply.text and reply.heard is not None:
                yield _event(events.WORDED, turn=number)
                for act in reply.heard:
                    yield events.USER_HEARD, number, *codec.encode_act(act)
        except InputError as error:
            raise InputError(f"turn {number + 1}: {error}") from None


def _encode_call(codec: Codec, call: Call, turn: int) -> Iterator[EventFields]:
    service = codec.catalog.services[call.service]
    if service == NOTHING:
        raise InputError("a call needs a service")
    task, flags = codec.transaction(service, call.task), call.ok + 2 * call.replaces
    entity = codec.row(service, call.entity)
    yield events.CALL, turn, flags, service, NOTHING, BLANK, task, entity, 1.0
    for slot, value in codec.encode_values(service, call.values | call.outputs).items():
        yield _event(events.CALL_VALUE, slot, value, turn=turn)
