"""MultiWOZ 2.0 and 2.1, as its makers or ConvLab publish them."""

from functools import partial
from importlib.resources import files
from pathlib import Path

import msgspec
from ruamel.yaml import YAML

from duologue.corpora.download import Download
from duologue.corpora.multiwoz.dialogues import convert_dialogue
from duologue.corpora.multiwoz.goals import candidate_links, convert_goal
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.records import DialogueRecord, GoalRecord, Split, read_splits
from duologue.corpora.multiwoz.tables import Row, read_cars, read_table
from duologue.corpora.statistics import Draft, fill_statistics
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_schema, write_table
from duologue.domain.dialogues import Dialogue
from duologue.domain.goals import Goal
from duologue.domain.jsonl import write_dialogues
from duologue.errors import InputError

_HEADING = """\
Imported from MultiWOZ (Budzianowski et al. 2018), which keeps its own licence.
Weights and chances are counted from {goals:,} goals, none of them from the test split.
"""


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    draft = _read_draft()
    tables = _write_tables(download, draft, folder)
    draft["services"]["taxi"]["slots"]["car"]["values"] = read_cars(download)
    lexicon = Lexicon(draft, tables)

    goals: list[Goal] = []
    reply_sizes: list[int] = []
    for name, split in read_splits(download).items():
        if split.has_acts:
            dialogues = _write_dialogues(name, split, lexicon, folder, summary)
            own = [dialogue.goal for dialogue in dialogues if dialogue.goal]
        else:
            summary.skip(split.place, f"{name} split", "splits without acts give no dialogues")
            dialogues = []
            own = [convert_goal(r.goal, lexicon) for _, r in split.decode(GoalRecord, summary)]
        if name != "test":
            own = [goal for goal in own if goal.tasks]
            summary.goals[name] = len(own)
            goals += own
            reply_sizes += (len(turn.system.acts) for d in dialogues for turn in d.turns)
    if not goals:
        raise InputError(f"{download.path} holds no goals outside the test split")
    if reply_sizes:
        draft["acts_per_turn"] = max(1, sorted(reply_sizes)[len(reply_sizes) * 95 // 100])
    fill_statistics(draft, goals, candidate_links(lexicon))
    write_schema(folder / "domain.yaml", draft, _HEADING.format(goals=len(goals)))


def _read_draft() -> Draft:
    loaded = YAML(typ="safe").load(files(__name__).joinpath("draft.yaml").read_text("utf-8"))
    # Slots that the file shares between services get their own counts, so they must be copies.
    draft: Draft = msgspec.to_builtins(loaded)
    return draft


def _write_tables(download: Download, draft: Draft, folder: Path) -> dict[str, list[Row]]:
    tables = {}
    for name, service in draft["services"].items():
        if "table" in service:
            booking = service["tasks"].get("book", {})
            details = [*booking.get("required", ()), *booking.get("answers", ())]
            columns = [slot for slot in service["slots"] if slot not in details]
            tables[name] = read_table(download, name, columns)
            write_table(folder / service["table"], columns, tables[name])
    return tables


def _write_dialogues(
    name: str, split: Split, lexicon: Lexicon, folder: Path, summary: ImportSummary
) -> list[Dialogue]:
    skip = partial(summary.skip, split.place)
    dialogues = [
        convert_dialogue(id, record, lexicon, skip)
        for id, record in split.decode(DialogueRecord, summary)
    ]
    summary.dialogues[name] = write_dialogues(folder / "dialogues" / f"{name}.jsonl.gz", dialogues)
    return dialogues
