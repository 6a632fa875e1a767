"""The corpus's schemas and dialogues as its files hold them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from duologue.corpora.download import Download
from duologue.corpora.summary import ImportSummary
from duologue.domain.schema import Match

_ANSWERS = {"True": "yes", "False": "no"}


def _respell(values: dict[str, str]) -> None:
    for slot, value in values.items():
        if value in _ANSWERS:
            values[slot] = _ANSWERS[value]


class SlotSchema(Struct):
    name: str
    description: str = ""
    match: Match | None = None
    """Like a schema's `name_slot`, it is only in corpora that we have written."""


class IntentSchema(Struct):
    name: str
    is_transactional: bool
    required_slots: list[str]
    optional_slots: dict[str, Any]
    result_slots: list[str]
    description: str = ""


class Schema(Struct):
    service_name: str
    slots: list[SlotSchema]
    intents: list[IntentSchema]
    description: str = ""
    name_slot: str | None = None


class Action(Struct, gc=False):
    act: str
    slot: str
    values: list[str]
    canonical_values: list[str]

    def __post_init__(self) -> None:
        if len(self.values) != len(self.canonical_values):
            raise ValueError("an action needs one canonical value for each value")
        self.canonical_values = [_ANSWERS.get(value, value) for value in self.canonical_values]


class SourceSpan(Struct, gc=False):
    slot: str
    start: int
    exclusive_end: int


class State(Struct, gc=False):
    slot_values: dict[str, list[str]]


class ServiceCall(Struct, gc=False):
    method: str
    parameters: dict[str, str]


class Frame(Struct, gc=False):
    service: str
    actions: list[Action]
    slots: list[SourceSpan] = []
    state: State | None = None
    service_call: ServiceCall | None = None
    service_results: list[dict[str, str]] = []

    def __post_init__(self) -> None:
        if self.service_call:
            for values in (self.service_call.parameters, *self.service_results):
                _respell(values)


class SourceTurn(Struct, gc=False):
    speaker: str
    utterance: str
    frames: list[Frame]


class SourceDialogue(Struct, gc=False):
    dialogue_id: str
    turns: list[SourceTurn]

    def __post_init__(self) -> None:
        if any((turn.speaker == "USER") == number % 2 for number, turn in enumerate(self.turns)):
            raise ValueError("the user and the system must take turns")


class Record(NamedTuple):
    split: str
    place: str
    dialogue: SourceDialogue


def read_corpus(
    download: Download, summary: ImportSummary
) -> tuple[dict[str, Schema], list[Record]]:
    schemas: dict[str, Schema] = {}
    records = []
    for split in ("train", "dev", "test"):
        files = download.glob(f"{split}/dialogues_*.json").values()
        listing = download.glob(f"{split}/schema.json").values()
        if files and not listing:
            raise download.lacks(f"{split}/schema.json")
        for file in listing:
            schemas |= {schema.service_name: schema for schema in file.json(list[Schema])}
        for file in files:
            for dialogue in file.records(SourceDialogue, summary):
                if stray := next(_strays(dialogue, schemas), None):
                    record = f"{dialogue.dialogue_id} (the schema has no {stray})"
                    summary.skip(file.place, record, "malformed dialogues")
                else:
                    records.append(Record(split, file.place, dialogue))
    if not records:
        raise download.lacks("train/dialogues_001.json")
    return dict(sorted(schemas.items())), records


def intents_named(frame: Frame) -> list[str]:
    named = [value for a in frame.actions if a.slot == "intent" for value in a.canonical_values]
    return [*named, frame.service_call.method] if frame.service_call else named


def _strays(dialogue: SourceDialogue, schemas: Mapping[str, Schema]) -> Iterator[str]:
    for turn in dialogue.turns:
        for frame in turn.frames:
            if frame.service not in schemas:
                yield frame.service
                return
            for name in intents_named(frame):
                if all(name != intent.name for intent in schemas[frame.service].intents):
                    yield f"{frame.service}.{name}"
