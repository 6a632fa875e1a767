"""Fixed lists of goals: typed in YAML or JSON, or taken from a file of dialogues."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from duologue.domain.goals import Goal, GoalTask
from duologue.domain.jsonl import numbered_lines
from duologue.domain.text_files import check_size, read_text
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError, choices

MAX_JSON_MEGABYTES = 100


class ListedGoal(NamedTuple):
    goal: Goal
    place: str
    typed: bool
    """False for the goal of a saved dialogue, which nobody can be asked to mend."""


def read_goals(path: Path) -> Iterator[ListedGoal]:
    for place, record in _records(path):
        typed = not (isinstance(record, dict) and "turns" in record)
        if not typed and not (record := record.get("goal")):
            continue
        try:
            yield ListedGoal(msgspec.convert(_spelt_out(_as_text(record)), Goal), place, typed)
        except (msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"{place}: {_explained(str(error))}") from None


def _explained(error: str) -> str:
    if key := re.search(r"unknown field `(.*?)`", error):
        known = (GoalTask if "$.tasks" in error else Goal).__struct_fields__
        return f"{key[1]!r} is not a key of a goal; {choices(key[1], known)}"
    if key := re.search(r"required field `(.*?)`", error):
        error = f"this goal has no `{key[1]}`"
    elif key := re.search(r"\.(values|first|links)\b", error):
        return f"`{key[1]}` must hold `slot: value` pairs; give each slot one value, and no dash"
    return (
        f"{error}; a goal has `tasks`, each with `service`, `task` and "
        "optionally `values`, `requests`, `first` and `links`"
    )


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        document, top = read_yaml(path)
        at, records = _listed(document)
        for index, record in enumerate(records):
            yield f"{path}:{top.lines.get((*at, index), 1)}", record
    elif suffix == ".json":
        check_size(path, MAX_JSON_MEGABYTES)
        _, records = _listed(_decode(read_text(path).text, str(path)))
        for index, record in enumerate(records):
            yield f"{path}: goal {index + 1}", record
    else:
        for number, line in numbered_lines(path):
            yield f"{path}:{number}", _decode(line, f"{path}:{number}")


def _listed(document: Any) -> tuple[tuple[str, ...], list[Any]]:
    """The keys that lead to the goals, and the goals: one, a list, or a list under `goals`."""
    if isinstance(document, dict) and [key.lower() for key in document] == ["goals"]:
        return tuple(document), _as_list(*document.values())
    return (), _as_list(document)


def _decode(text: str | bytes, place: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{place}: {error}; goals go in a .yaml, .json or .jsonl file, in UTF-8"
        ) from None


def _as_text(node: Any) -> Any:
    """People write `people: 2` and `parking: true`."""
    if isinstance(node, dict):
        return {key: _as_text(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_as_text(item) for item in node]
    return "" if node is None else str(node)


def _spelt_out(goal: Any) -> Any:
    """A goal may be just its one task, a list of one may be its item, and keys have any case."""
    if not isinstance(goal := _tidy_keys(goal), dict):
        return goal
    if "tasks" not in goal:
        goal = {"scope": goal.pop("scope", ""), "tasks": goal}
    tasks = [_tidy_keys(task) for task in _as_list(goal["tasks"])]
    for task in tasks:
        if isinstance(task, dict) and isinstance(requests := task.get("requests"), str):
            task["requests"] = [name.strip() for name in requests.split(",") if name.strip()]
    return goal | {"tasks": tasks}


def _tidy_keys(node: Any) -> Any:
    """In lower case, and without those left empty."""
    if not isinstance(node, dict):
        return node
    return {key.lower(): value for key, value in node.items() if value != ""}


def _as_list(node: Any) -> list[Any]:
    return node if isinstance(node, list) else [] if node is None else [node]
