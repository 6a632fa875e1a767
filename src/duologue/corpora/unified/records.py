"""Dialogues as ConvLab's unified format holds them."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from duologue.corpora.corpus import SPLITS
from duologue.corpora.download import Download, File
from duologue.corpora.outline import TaskOutline
from duologue.corpora.summary import ImportSummary
from duologue.domain.dialogues import Call
from duologue.domain.goals import Goal
from duologue.domain.schema import Match
from duologue.errors import InputError


class SourceAct(Struct, gc=False):
    intent: str
    domain: str
    slot: str
    value: str = ""
    start: int | None = None
    end: int | None = None
    # Here and below, what follows is only in corpora that we have written.
    order: int = 0
    canonical: str = ""
    task: str = ""
    row: int | None = None


class SourceTurn(Struct, gc=False):
    speaker: Literal["user", "system"]
    utterance: str
    dialogue_acts: dict[str, list[SourceAct]] = {}
    state: dict[str, dict[str, str]] = {}
    db_results: dict[str, list[dict[str, Any]]] = {}
    calls: list[Call] = []

    @property
    def acts(self) -> list[SourceAct]:
        return [act for group in self.dialogue_acts.values() for act in group]


class SourceGoal(Struct, gc=False):
    description: str = ""
    inform: dict[str, dict[str, str]] = {}
    request: dict[str, dict[str, str]] = {}
    exact: Goal | None = None


class SourceDialogue(Struct, gc=False):
    dataset: str
    data_split: str
    dialogue_id: str
    turns: list[SourceTurn]
    goal: SourceGoal | None = None

    def acts(self, speaker: str) -> Iterator[SourceAct]:
        return (act for turn in self.turns if turn.speaker == speaker for act in turn.acts)


class SlotEntry(Struct):
    description: str = ""
    match: Match = Match.EQUAL


class DomainEntry(Struct):
    description: str = ""
    slots: dict[str, SlotEntry] = {}
    tasks: dict[str, TaskOutline] = {}
    name_slot: str | None = None
    scope_slot: str | None = None


class Ontology(Struct):
    domains: dict[str, DomainEntry] = {}


def read_ontology(download: Download) -> Ontology:
    file = download.find("ontology.json")
    return file.json(Ontology) if file else Ontology()


def read_dialogues(download: Download, summary: ImportSummary) -> tuple[File, list[SourceDialogue]]:
    if len(corpora := download.glob("*/data/data/dialogues.json")) > 1:
        names = ", ".join(path.partition("/")[0] for path in corpora)
        raise InputError(f"{download.path} holds several corpora; name the folder of one: {names}")
    file = download.need("dialogues.json", "dummy_data.json")
    dialogues = []
    for dialogue in file.records(SourceDialogue, summary):
        if dialogue.data_split in SPLITS:
            dialogues.append(dialogue)
        else:
            record = f"{dialogue.dialogue_id} ({dialogue.data_split})"
            summary.skip(file.place, record, "dialogues of splits other than train, dev and test")
    return file, dialogues
