"""MultiWOZ 2.0 and 2.1, as its makers or ConvLab publish them."""

from functools import partial
from importlib.resources import files
from pathlib import Path

import msgspec
from ruamel.yaml import YAML

from duologue.corpora.corpus import write_folder
from duologue.corpora.download import Download
from duologue.corpora.multiwoz.delexicalised import convert_text
from duologue.corpora.multiwoz.dialogues import convert_dialogue
from duologue.corpora.multiwoz.goals import candidate_links, convert_goal
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.records import DialogueRecord, GoalRecord, read_splits
from duologue.corpora.multiwoz.tables import read_cars, read_table
from duologue.corpora.rows import Row
from duologue.corpora.statistics import Draft
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_table
from duologue.domain.dialogues import Dialogue
from duologue.domain.goals import Goal
from duologue.domain.jsonl import write_dialogues

_CREDIT = "MultiWOZ (Budzianowski et al. 2018)"


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    draft = _read_draft()
    tables = _write_tables(download, draft, folder)
    draft["services"]["taxi"]["slots"]["car"]["values"] = read_cars(download)
    lexicon = Lexicon(draft, tables)

    splits: dict[str, list[Dialogue]] = {}
    goals: dict[str, list[Goal]] = {}
    for name, split in read_splits(download).items():
        if split.has_acts:
            skip = partial(summary.skip, split.place)
            records = split.decode(DialogueRecord, summary)
            splits[name] = [convert_dialogue(id, record, lexicon, skip) for id, record in records]
            own = [dialogue.goal for dialogue in splits[name]]
        elif name == "train" and split.is_delexicalised:
            # Written apart from the splits with acts, which decide what the schema says of them.
            records = split.decode(DialogueRecord, summary)
            texts = [convert_text(id, record, lexicon) for id, record in records]
            summary.dialogues[name] = write_dialogues(folder / "dialogues/train.jsonl.gz", texts)
            own = [dialogue.goal for dialogue in texts]
        else:
            summary.skip(split.place, f"{name} split", "splits without acts give no dialogues")
            own = [convert_goal(r.goal, lexicon) for _, r in split.decode(GoalRecord, summary)]
        goals[name] = [goal for goal in own if goal and goal.tasks]
    write_folder(folder, draft, _CREDIT, splits, goals, candidate_links(lexicon), summary)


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
