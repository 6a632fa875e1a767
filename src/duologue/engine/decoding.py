"""Events and results as dialogues and verdicts."""

from collections.abc import Sequence

from msgspec.structs import replace

from duologue.domain.acts import DONTCARE, Act
from duologue.domain.dialogues import Call, GoalChange, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.verdicts import Cause, Outcome, Verdict
from duologue.engine import events
from duologue.engine.catalog import Catalog
from duologue.engine.codec import ActFields, Codec
from duologue.engine.codes import NOTHING
from duologue.engine.encoding import EventFields
from duologue.engine.judge import RULES
from duologue.memory import Memo

Decoded = Memo[ActFields, Act]

_OUTCOMES, _CAUSES = list(Outcome), list(Cause)
_SPEECH = {
    events.USER_SAID: "acts",
    events.SYSTEM_SAID: "acts",
    events.SYSTEM_HEARD: "heard",
    events.USER_HEARD: "heard",
}


def decode_verdict(catalog: Catalog, outcome: int, fault: tuple[int, int, int, int]) -> Verdict:
    cause, turn, service, slot = fault
    if cause == NOTHING:
        return Verdict(_OUTCOMES[outcome], RULES)
    names = catalog.services.names[service], catalog.slots[service].names[slot]
    return Verdict(_OUTCOMES[outcome], RULES, _CAUSES[cause], turn, *names)


def decode_goal(codec: Codec, log: Sequence[EventFields]) -> Goal:
    catalog = codec.catalog
    tasks: list[GoalTask] = []
    services: list[int] = []
    scope, scope_code = "", log[0][5]
    for kind, _, _, service, slot, value, task, _, _ in log[1:]:
        if kind > events.TASK_LINK:
            break
        if kind == events.TASK:
            services.append(service)
            tasks.append(
                GoalTask(catalog.services.names[service], catalog.tasks[service].names[task])
            )
            if scope_code and (scope_slot := catalog.world.schema.services[service].scope) >= 0:
                scope = codec.text(service, scope_slot, scope_code)
            continue
        last, name = tasks[-1], catalog.slots[services[-1]].names[slot]
        if kind == events.TASK_REQUEST:
            tasks[-1] = replace(last, requests=(*last.requests, name))
        elif kind == events.TASK_LINK:
            last.links[name] = f"{tasks[task].service}.{catalog.slots[services[task]].names[value]}"
        else:
            values = last.values if kind == events.TASK_VALUE else last.first
            values[name] = codec.text(services[-1], slot, value)
    return Goal(tuple(tasks), scope)


def act_decoder(codec: Codec) -> Decoded:
    """Most acts are heard just as they were said, and come again in other dialogues."""
    return Memo(lambda fields: codec.decode_act(*fields))


def decode_turns(
    codec: Codec, decoded: Decoded, log: Sequence[EventFields], goal: Goal, count: int
) -> list[Turn]:
    catalog = codec.catalog
    turns = [Turn(Utterance([], []), Utterance([], [])) for _ in range(count)]
    caller = NOTHING
    for event in log:
        kind = event[0]
        if kind <= events.TASK_LINK:
            continue
        turn, fields = turns[event[1]], event[2:]
        if heard_or_said := _SPEECH.get(kind):
            utterance = turn.user if kind <= events.SYSTEM_HEARD else turn.system
            getattr(utterance, heard_or_said).append(decoded[fields])
        elif kind == events.CALL:
            flags, caller, _, _, task, entity, _ = fields
            names = catalog.services.names[caller], catalog.tasks[caller].names[task]
            row = None if entity == NOTHING else entity
            turn.calls.append(Call(*names, entity=row, ok=bool(flags & 1), replaces=flags > 1))
        elif kind == events.CALL_VALUE:
            call, name = turn.calls[-1], catalog.slots[caller].names[fields[2]]
            is_output = name in catalog.domain.services[call.service].tasks[call.task].answers
            (call.outputs if is_output else call.values)[name] = codec.text(caller, *fields[2:4])
        elif kind == events.RELAXED:
            relaxed = goal.tasks[fields[4]]
            turn.goal_changes += [
                GoalChange(relaxed.service, slot, relaxed.values.get(slot, DONTCARE))
                for slot in relaxed.first
            ]
    for turn in turns:
        for utterance in (turn.user, turn.system):
            if utterance.heard == utterance.acts or _heard_as_said(utterance):
                utterance.heard = None
    return turns


def put_in_words(turns: Sequence[Turn], spoken: Sequence[Utterance]) -> None:
    """Give each utterance its text and spans. One that was words alone keeps only its reading."""
    utterances = (each for turn in turns for each in (turn.user, turn.system))
    for utterance, words in zip(utterances, spoken, strict=False):  # an error cuts it short
        utterance.text, utterance.garbled, utterance.acts = words.text, words.garbled, words.acts
        if words.heard is not None:
            utterance.heard = words.heard


def _heard_as_said(utterance: Utterance) -> bool:
    """Row numbers are never heard."""
    return utterance.heard == [
        act if act.entity is None else replace(act, entity=None) for act in utterance.acts
    ]
