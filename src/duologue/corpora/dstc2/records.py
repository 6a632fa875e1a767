"""The corpus's calls as its files hold them: a log and a label for each."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from duologue.corpora.download import Download
from duologue.corpora.summary import ImportSummary


class _Record(Struct, rename="kebab", gc=False):
    pass


class SourceAct(_Record):
    act: str
    slots: list[tuple[str, str | int]]


class Output(_Record):
    transcript: str
    dialog_acts: list[SourceAct]


class Recognition(_Record):
    asr_hyp: str
    score: float


class Understanding(_Record):
    slu_hyp: list[SourceAct]
    score: float


class Hypotheses(_Record):
    asr_hyps: list[Recognition]
    slu_hyps: list[Understanding]


class Input(_Record):
    live: Hypotheses


class LogTurn(_Record):
    output: Output
    input: Input


class Log(_Record):
    session_id: str
    caller_id: str
    turns: list[LogTurn]


class Semantics(_Record):
    json: list[SourceAct]
    cam: str = ""


class LabelTurn(_Record):
    transcription: str
    semantics: Semantics
    goal_labels: dict[str, str]


class SourceGoal(_Record):
    text: str
    constraints: list[tuple[str, str]]
    request_slots: list[str]


class Feedback(_Record):
    success: bool | None = None


class TaskInformation(_Record):
    goal: SourceGoal
    feedback: Feedback


class Label(_Record):
    turns: list[LabelTurn]
    task_information: TaskInformation


class Record(NamedTuple):
    split: str
    place: str
    log: Log
    label: Label


def read_records(download: Download, summary: ImportSummary) -> Iterator[Record]:
    splits = ("train", "dev", "test")
    listings = {name: file for name in splits if (file := download.find(f"dstc2_{name}.flist"))}
    if listings.keys() <= {"test"}:
        raise download.lacks("dstc2_train.flist, which comes in dstc2_traindev.tar.gz")
    files = download.glob("*/*/l*.json")
    for split, listing in listings.items():
        for folder in listing.read().decode(errors="replace").split():
            logged, labelled = files.get(f"{folder}/log.json"), files.get(f"{folder}/label.json")
            if not logged or not labelled:
                summary.skip(listing.place, folder, "listed calls with no files")
                continue
            log = summary.decode(logged.read(), Log, logged.place, folder)
            label = log and summary.decode(labelled.read(), Label, labelled.place, folder)
            if log and label and len(log.turns) != len(label.turns):
                cause = f"{folder} (the log has another number of turns)"
                summary.skip(labelled.place, cause, "malformed dialogues")
            elif log and label:
                yield Record(split, labelled.place, log, label)
