"""Acts, utterances and slot values as records."""

from typing import Annotated

from duologue.domain.schema import MAX_SLOTS
from duologue.engine.bits import members
from duologue.engine.codes import BLANK, NOTHING
from duologue.engine.jit import helper
from duologue.engine.records import Ints, Record, Rows

MAX_ACTS = 63
"""In one utterance."""


class CodedAct(Record):
    intent: int
    service: int
    slot: int
    value: int
    task: int
    entity: int
    confidence: float


class Speech(Record):
    count: int
    """Above `MAX_ACTS` after an overflow, which ends the dialogue with an error."""
    acts: Annotated[Rows[CodedAct], MAX_ACTS + 1]


@helper
def say(speech: Speech, intent: int, service: int, slot: int, value: int) -> CodedAct:
    """Add an act, and return it so that the caller can fill in its rarer fields."""
    act = speech.acts[min(speech.count, MAX_ACTS)]
    speech.count = min(speech.count, MAX_ACTS) + 1
    act.intent, act.service, act.slot, act.value = intent, service, slot, value
    act.task, act.entity, act.confidence = NOTHING, NOTHING, 1.0
    return act


@helper
def repeat(speech: Speech, act: CodedAct) -> CodedAct:
    copy = say(speech, act.intent, act.service, act.slot, act.value)
    copy.task, copy.confidence = act.task, act.confidence
    return copy


class Values(Record):
    """A value for some of one service's slots."""

    slots: int
    of: Annotated[Ints, MAX_SLOTS]


@helper
def get(values: Values, slot: int) -> int:
    return values.of[slot] if values.slots >> slot & 1 else BLANK


@helper
def put(values: Values, slot: int, value: int) -> None:
    values.slots |= 1 << slot
    values.of[slot] = value


@helper
def overlay(values: Values, others: Values) -> None:
    values.slots |= others.slots
    for slot in members(others.slots):
        values.of[slot] = others.of[slot]


@helper
def assign(values: Values, others: Values) -> None:
    values.slots = 0
    overlay(values, others)


@helper
def differences(values: Values, others: Values) -> int:
    """The slots of `values` that `others` lacks, or fills in another way."""
    found = values.slots & ~others.slots
    for slot in members(values.slots & others.slots):
        found |= (values.of[slot] != others.of[slot]) << slot
    return found
