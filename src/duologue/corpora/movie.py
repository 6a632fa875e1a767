"""The film-ticket task of TC-Bot and Deep Dyna-Q: a table of showings, and users' goals."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from duologue.corpora.download import Download, File
from duologue.corpora.rows import Rows
from duologue.corpora.statistics import fill_statistics
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_schema, write_table
from duologue.domain import spec
from duologue.domain.goals import Goal, GoalTask
from duologue.errors import InputError

T = TypeVar("T")

TABLE, GOALS = "movie_kb.1k", "user_goals_first_turn_template.part.movie.v1"
"""The pair that the makers recommend."""
SERVICE, PEOPLE, TICKET = "movie", "numberofpeople", "ticket"
CONVERT = (
    "import json, pathlib, pickle, io, sys; out = pathlib.Path('movie-json'); "
    "out.mkdir(exist_ok=True); Plain = type('Plain', (pickle.Unpickler,), {'find_class': None}); "
    "[(out / f.with_suffix('.json').name).write_text(json.dumps(Plain(io.BytesIO(f.read_bytes()"
    ".replace(b'\\r\\n', b'\\n')), encoding='utf-8').load())) "
    "for f in map(pathlib.Path, sys.argv[1:])]"
)
"""For the user to run. With no `find_class`, a pickle can make nothing but plain values."""

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS, 1)}
_DESCRIPTIONS = {
    "moviename": "the film",
    "theater": "the cinema",
    "date": "the day",
    "starttime": "the starting time",
    "city": "the city",
    "state": "the state",
    "zip": "the zip code",
    "distanceconstraints": "the part of town",
    "video_format": "the picture format",
    "theater_chain": "the cinema chain",
}


class SourceGoal(msgspec.Struct):
    inform_slots: dict[str, str]
    request_slots: dict[str, str]


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    table_file, goal_file = (download.need(f"{name}.json", f"{name}.p") for name in (TABLE, GOALS))
    showings = list(_read(table_file, dict[str, dict[str, str]]).values())
    wishes = _read(goal_file, list[SourceGoal])
    used = [slot for wish in wishes for slot in (*wish.inform_slots, *wish.request_slots)]
    table = Rows.of(dict.fromkeys(used), showings)
    for column in sorted({slot for row in showings for slot in row} - {*used}):
        summary.skip(table_file.place, column, "columns that no goal uses")
    if not (goals := list(_goals(wishes, table, goal_file.place, summary))):
        raise InputError(f"{goal_file.place} holds no goal that {table_file.place} can meet")

    draft = _draft(table, goals)
    fill_statistics(draft, goals, ())
    del draft["links"]
    heading = (
        "Imported from the movie-ticket task (Li et al. 2017), which keeps its own licence.\n"
        f"Weights and chances are counted from the {len(goals):,} goals in goals.jsonl."
    )
    write_schema(folder / "domain.yaml", draft, heading)
    write_table(folder / f"{SERVICE}.csv", table.columns, table.rows)
    (folder / "goals.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(goals))
    summary.goals = {"listed": len(goals)}


def _read(file: File, shape: type[T]) -> T:
    content = file.read()
    if content.startswith((b"(dp", b"(lp", b"\x80")):  # the makers name some pickles .json
        raise InputError(
            f"{file.place} is a pickle, and Duologue opens none. In its folder, run this, and then "
            f'import the new folder movie-json:\npython -c "{CONVERT}" {TABLE}.p {GOALS}.p'
        )
    return file.json(shape, content)


def _goals(
    wishes: list[SourceGoal], table: Rows, place: str, summary: ImportSummary
) -> Iterator[Goal]:
    for number, wish in enumerate(wishes, 1):
        values = dict(wish.inform_slots)
        people = values.pop(PEOPLE, "").strip().lower()
        people = _DIGITS.get(people, people)
        requests = tuple(slot for slot in wish.request_slots if slot not in (TICKET, *values))
        rows = table.search(values) if table.cells(values) == values else []
        if not people.isdecimal():
            summary.skip(place, f"goal {number}", "goals with no number of people")
        elif not any(table.rows[row].keys() >= {*requests} for row in rows):
            summary.skip(place, f"goal {number}", "goals that no showing can meet")
        else:
            find = GoalTask(SERVICE, "find", values, requests)
            yield Goal((find, GoalTask(SERVICE, "book", {PEOPLE: people}, (TICKET,))))


def _draft(table: Rows, goals: list[Goal]) -> dict[str, Any]:
    searches = [goal.tasks[0] for goal in goals]
    find = {
        "description": "find a showing",
        "required": [slot for slot in table.columns if all(slot in x.values for x in searches)],
        "answers": [slot for slot in table.columns if any(slot in x.requests for x in searches)],
    }
    find["optional"] = [slot for slot in table.columns if slot not in find["required"]]
    book = {"kind": "transaction", "description": "buy tickets"}
    # Days and times are free text here, such as "around 2pm".
    slots: dict[str, Any] = {
        slot: {"kind": "category", "description": _DESCRIPTIONS.get(slot, slot)}
        for slot in table.columns
    }
    slots[PEOPLE] = {"kind": "number", "description": "the number of people", "values": {}}
    slots[TICKET] = {"description": "the ticket number", "pattern": "??######"}
    service = {
        "description": "Showings of films.",
        "table": f"{SERVICE}.csv",
        "name": "none",
        "slots": slots,
        "tasks": {
            "find": {key: value for key, value in find.items() if value},
            "book": {**book, "required": [PEOPLE], "answers": [TICKET]},
        },
    }
    return {
        "format": spec.FORMAT,
        "name": "movie",
        "description": "Film tickets, from the task of TC-Bot and Deep Dyna-Q.",
        "max_turns": 20,
        "services": {SERVICE: service},
    }
