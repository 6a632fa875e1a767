"""The services that a corpus's labels speak of, each with the best table that can be had."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from duologue.corpora.download import Download
from duologue.corpora.outline import Outline, TaskOutline
from duologue.corpora.rows import Row, Rows, vote
from duologue.corpora.unified.records import DomainEntry, Ontology, SourceDialogue
from duologue.corpora.unified.spelling import squash
from duologue.domain.schema import Match

FIND, BOOK, ASK = "find", "book", "ask"
SCOPE, COUNT, REFERENCE = "dialogue", "choice", "ref"

_NAMES = ("name", "poi", "train id")
_BOUNDS = {"leave at": Match.AT_LEAST, "arrive by": Match.AT_MOST}


@dataclass
class _Usage:
    """The slots of one service, in the order in which they come up."""

    given: dict[str, None] = field(default_factory=dict)
    mentioned: dict[str, None] = field(default_factory=dict)


def outline_services(
    dialogues: Sequence[SourceDialogue], ontology: Ontology, download: Download
) -> Iterator[tuple[str, Outline]]:
    usages = _usages(dialogues)
    for name, usage in usages.items():
        entry = ontology.domains.get(name, DomainEntry())
        slots = [slot for slot in usage.mentioned if slot != COUNT]
        details = [slot for slot in slots if slot.startswith("book ")]
        facts = [slot for slot in slots if slot not in (*details, REFERENCE)]
        name_slot = next((slot for slot in _NAMES if slot in facts), None)
        rows = (
            _database(download, name, facts, only=len(usages) == 1)
            or _own_rows(dialogues, name)
            or list(vote(_claims(dialogues, name, name_slot)).values())
        )
        scoped = bool(rows) and SCOPE in rows[0]
        # A dialogue's own rows are all that its system knew, so none of their columns is dropped.
        table = Rows.of(dict.fromkeys([*facts, *rows[0]]) if scoped else facts, rows, _BOUNDS)
        name_slot = name_slot if name_slot in table.columns else None
        tasks = {ASK: _without_rows(slots, usage)}
        if table.columns:
            answers = [slot for slot in table.columns if slot not in (name_slot, SCOPE)]
            inputs = [slot for slot in answers if slot in usage.given]
            tasks = {FIND: TaskOutline(optional=inputs, answers=answers)}
            if details:
                tasks[BOOK] = TaskOutline(transaction=True, required=details, answers=[REFERENCE])
        outline = Outline(
            description=entry.description,
            tasks=tasks,
            table=table if table.columns else None,
            name_slot=name_slot,
            scope_slot=SCOPE if scoped else None,
            descriptions={slot: each.description for slot, each in entry.slots.items()},
        )
        yield name, outline


def _without_rows(slots: list[str], usage: _Usage) -> TaskOutline:
    """With nothing to search, the task is a transaction whose answers are generated."""
    return TaskOutline(
        transaction=True,
        optional=[slot for slot in slots if slot in usage.given],
        answers=[slot for slot in slots if slot not in usage.given],
    )


def _usages(dialogues: Sequence[SourceDialogue]) -> dict[str, _Usage]:
    usages = defaultdict[str, _Usage](_Usage)
    for dialogue in dialogues:
        for turn in dialogue.turns:
            for act in turn.acts:
                if act.domain and act.slot:
                    usages[act.domain].mentioned[act.slot] = None
                    if turn.speaker == "user" and act.intent == "inform":
                        usages[act.domain].given[act.slot] = None
    return dict(sorted(usages.items()))


def _database(download: Download, service: str, slots: list[str], only: bool) -> list[Row]:
    """The table that comes with the corpus. Its headers spell the slots in other ways."""
    files = download.glob(f"{service}_db.json") or (download.glob("*[dD][bB].json") if only else {})
    records = next((file.json(Any) for file in files.values()), None)
    if not isinstance(records, list):
        return []
    slot_of = {squash(slot): slot for slot in slots}
    return [
        {
            slot_of[key]: cell
            for header, cell in _texts(record)
            if (key := squash(header)) in slot_of
        }
        for record in records
        if isinstance(record, dict)
    ]


def _own_rows(dialogues: Sequence[SourceDialogue], service: str) -> list[Row]:
    rows = []
    for dialogue in dialogues:
        shown: list[dict[str, Any]] = []
        for turn in dialogue.turns:
            if (results := turn.db_results.get(service)) and results != shown:
                shown = results
                rows += [{SCOPE: dialogue.dialogue_id, **dict(_texts(row))} for row in results]
    return rows


def _texts(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    return ((key, str(cell)) for key, cell in record.items() if isinstance(cell, str | int | float))


def _claims(
    dialogues: Sequence[SourceDialogue], service: str, name_slot: str | None
) -> Iterator[tuple[str, str, str]]:
    """What the system says of each name, and what the user had asked for when it was offered."""
    for dialogue in dialogues:
        name, asked = "", dict[str, str]()
        for turn in dialogue.turns:
            if turn.speaker == "user":
                asked = turn.state.get(service, {})
                continue
            told = [(a.slot, a.value) for a in turn.acts if a.domain == service and a.value]
            if names := [value.lower() for slot, value in told if slot == name_slot]:
                name = names[0] if len(names) == 1 else ""  # else it is unclear whose facts follow
            wishes = {s: v for s, v in asked.items() if v and s not in _BOUNDS}
            for each in names:
                yield from ((each, s, v) for s, v in (wishes | {name_slot or "": each}).items())
            yield from ((name, s, v) for s, v in told if name and s != name_slot)
