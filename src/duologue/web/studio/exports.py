"""The answers as files: tables for people, and the formats that other commands learn from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from duologue.domain.jsonl import line_writer, write_dialogues
from duologue.domain.sheet_writing import write_sheet
from duologue.errors import InputError
from duologue.evaluate.acute import QUESTIONS
from duologue.files import atomic_folder, check_free_folder
from duologue.learn.rewards.choices import write_choices
from duologue.web.studio.activities import acute, paraphrases, preferences, trials
from duologue.web.studio.records import Comparison, Preference, Validation
from duologue.web.studio.store import Store, Task

Row = Mapping[str, Any]
Writer = Callable[[Path], object]


@dataclass(frozen=True)
class ExportedAnswers:
    folder: str
    files: list[str]


def export_answers(store: Store, folder: Path, force: bool) -> ExportedAnswers:
    check_free_folder(folder, force)
    if not (files := exports(store)):
        raise InputError(f"{store.path} holds no answers yet; invite raters in the studio")
    with atomic_folder(folder) as scratch:
        for name, write in files.items():
            write(scratch / name)
    return ExportedAnswers(str(folder), list(files))


def exports(store: Store) -> dict[str, Writer]:
    """What writes each file that would hold anything, by its name."""
    finished, votes = trials.finished(store), acute.counted(store)
    counting = {task for tasks in votes.values() for task in tasks}
    tables: dict[str, Sequence[Callable[[], Row]]] = {
        "trials": [partial(_trial, *each) for each in finished],
        "acute": [partial(_comparison, x, x in counting) for x in store.answers(Comparison)],
        **{
            f"acute-{question_name(question, number)}": [partial(_comparison, x, True) for x in xs]
            for number, (question, xs) in enumerate(votes.items(), 1)
        },
        "paraphrases": [partial(_rewrite, *x) for x in paraphrases.standing_rewrites(store)],
        "validations": [partial(_validation, task) for task in store.answers(Validation)],
        "preferences": [partial(_preference, task) for task in store.answers(Preference)],
    }
    files: dict[str, Writer] = {
        f"{name}.{kind}": partial(write_rows, rows=(row() for row in rows))
        for name, rows in tables.items()
        for kind in ("csv", "jsonl")
        if rows
    }
    compared = {x.id: x for task in store.answers(Comparison) for x in task.item.dialogues}
    for name, dialogues in (("trials", [x for _, x in finished]), ("acute", [*compared.values()])):
        if dialogues:
            files[f"{name}-dialogues.jsonl"] = partial(write_dialogues, dialogues=dialogues)
    if made := preferences.choices(store):
        files["preferences-choices.jsonl"] = partial(write_choices, made=made)
    return dict(sorted(files.items()))


def question_name(question: str, number: int) -> str:
    return question if question in QUESTIONS else f"question-{number}"


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    """As JSON Lines or as a spreadsheet, by the file's name."""
    if path.suffix == ".jsonl":
        with line_writer(path) as write:
            for row in rows:
                write(msgspec.json.encode(row))
        return
    first = next(rows := iter(rows), {})
    cells = ([*map(_cell, row.values())] for row in chain([first], rows))
    write_sheet(path, dict.fromkeys(first, 20), cells)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _signed(task: Task[Any]) -> dict[str, Any]:
    answered = task.answered or task.opened
    return {
        "task": task.id,
        "rater": task.rater.name,
        "scripted": task.rater.scripted,
        "answered": datetime.fromtimestamp(answered, UTC).isoformat(timespec="seconds"),
        "seconds": round(answered - task.opened, 1),
    }


def _trial(task: Task[Any], dialogue: Any) -> Row:
    verdict = dialogue.verdict
    return {
        "dialogue": dialogue.id,
        **trials.rated(task.item, dialogue)._asdict(),
        "outcome": verdict and str(verdict.outcome),
        "cause": verdict and str(verdict.cause),
        "comment": task.item.comment,
    } | _signed(task)


def _comparison(task: Task[Comparison], counted: bool) -> Row:
    item, side = task.item, task.item.chosen
    return {
        "question": item.question,
        "winner": item.dialogues[side].id,
        "loser": item.dialogues[1 - side].id,
        "winning_system": item.systems[side],
        "losing_system": item.systems[1 - side],
        "side": ("left", "right")[side],
        "reason": item.reason,
        "screening": item.known is not None,
        "counted": counted,
    } | _signed(task)


def _rewrite(task: Task[Any], approved: bool | None) -> Row:
    item = task.item
    return {
        "id": item.key,
        "context": item.context,
        "original": item.original,
        "keep": item.keep,
        "rewrite": item.text,
        "model": "scripted" if task.rater.scripted else "",
        "doubt": item.doubts,
        "same meaning": approved,
    } | _signed(task)


def _validation(task: Task[Validation]) -> Row:
    rewrite = task.item.rewrite
    facts = {"id": rewrite.key, "original": rewrite.original, "rewrite": rewrite.text}
    return facts | {"same meaning": task.item.same} | _signed(task)


def _preference(task: Task[Preference]) -> Row:
    item = task.item
    return {
        "a": item.a.id,
        "b": item.b.id,
        "a_system": item.a.meta.get("system"),
        "b_system": item.b.meta.get("system"),
        "better": item.better,
        "disputed": item.disputed,
    } | _signed(task)
