"""MultiWOZ 2.0 and 2.1, as its makers or ConvLab publish them."""

from importlib.resources import files
from pathlib import Path

import msgspec
from ruamel.yaml import YAML

from duologue.corpora.download import Download
from duologue.corpora.multiwoz.goals import candidate_links, convert_goal
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.records import GoalRecord, read_splits
from duologue.corpora.multiwoz.tables import Row, read_cars, read_table
from duologue.corpora.statistics import Draft, fill_statistics
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_schema, write_table
from duologue.errors import InputError

_HEADING = """\
Imported from MultiWOZ (Budzianowski et al. 2018), which keeps its own licence.
Weights and chances are counted from {goals:,} goals, none of them from the test split.
"""


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    draft = _read_draft()
    tables = _write_tables(download, draft, folder)
    summary.services = {
        name: len(tables[name]) if name in tables else None for name in draft["services"]
    }
    draft["services"]["taxi"]["slots"]["car"]["values"] = read_cars(download)
    lexicon = Lexicon(draft, tables)

    goals = []
    for name, split in read_splits(download).items():
        if name != "test":
            own = [convert_goal(r.goal, lexicon) for _, r in split.decode(GoalRecord, summary)]
            summary.goals[name] = len(own)
            goals += own
    if not goals:
        raise InputError(f"{download.path} holds no goals outside the test split")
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
