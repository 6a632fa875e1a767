"""DSTC2: callers who speak to live systems about restaurants, with what the systems heard."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from duologue.corpora.corpus import Corpus
from duologue.corpora.download import Download
from duologue.corpora.dstc2.records import Record, SourceGoal, read_records
from duologue.corpora.dstc2.turns import FIND, SERVICE, SLOTS, convert_turns, facts
from duologue.corpora.outline import Outline, TaskOutline
from duologue.corpora.rows import Rows, vote
from duologue.corpora.summary import ImportSummary
from duologue.corpora.wishes import first_choice
from duologue.domain.dialogues import Turn
from duologue.domain.goals import Goal, GoalTask

_DESCRIPTIONS = {
    "name": "the restaurant's name",
    "food": "the kind of food",
    "area": "the part of town",
    "price": "the price range",
    "address": "the address",
    "postcode": "the postcode",
    "phone": "the phone number",
}


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    records = list(read_records(download, summary))
    table = Rows.of(_DESCRIPTIONS, vote(_claims(records)).values(), keep="name")
    find = TaskOutline(
        description="find a restaurant",
        optional=[slot for slot in ("food", "area", "price") if slot in table.columns],
        answers=table.columns[1:],
    )
    restaurant = Outline(
        description="Places to eat.",
        tasks={FIND: find},
        table=table,
        name_slot="name",
        descriptions=_DESCRIPTIONS,
    )
    corpus = Corpus(
        name="dstc2",
        description="A telephone line for restaurants in Cambridge, from the DSTC2 corpus.",
        credit="DSTC2 (Henderson, Thomson and Williams 2014)",
        services={SERVICE: restaurant},
        summary=summary,
    )
    for split, place, log, label in records:
        turns = convert_turns(log, label, table, partial(summary.skip, place))
        task = label.task_information
        heard = ([(h.asr_hyp, h.score) for h in turn.input.live.asr_hyps] for turn in log.turns)
        meta = {
            "instructions": task.goal.text,
            "caller": log.caller_id,
            "satisfied": task.feedback.success,
            "asr": [[], *heard],
        }
        corpus.add(split, place, log.session_id, turns, meta, _goal(task.goal, turns, table))
    corpus.write(folder)


def _claims(records: Iterable[Record]) -> Iterator[tuple[str, str, str]]:
    """The corpus has no table, but its systems read theirs out."""
    for record in records:
        for turn in record.log.turns:
            told = facts(turn.output.dialog_acts)
            if name := told.get("name"):
                yield from ((name, slot, value) for slot, value in told.items())


def _goal(source: SourceGoal, turns: list[Turn], table: Rows) -> Goal:
    """The caller's instructions. Only their text has the first choice, so the labels give it."""
    values = table.cells({SLOTS.get(slot, slot): value for slot, value in source.constraints})
    requests = tuple(SLOTS[s] for s in source.request_slots if SLOTS.get(s) in table.columns)
    first = first_choice(values, turns, SERVICE, table)
    return Goal((GoalTask(SERVICE, FIND, values, requests, first),))
