"""A service as an importer first knows it, and its entry in `domain.yaml`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from duologue.corpora.rows import Rows
from duologue.corpora.statistics import Draft
from duologue.domain import kinds
from duologue.domain.schema import Kind

_MOST_CLASSES = 100


@dataclass(frozen=True, kw_only=True)
class TaskOutline:
    transaction: bool = False
    description: str = ""
    required: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)

    @cached_property
    def inputs(self) -> list[str]:
        return self.required + self.optional


@dataclass(frozen=True, kw_only=True)
class Outline:
    description: str = ""
    tasks: dict[str, TaskOutline]
    table: Rows | None = None
    name_slot: str | None = None
    scope_slot: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """Of its slots."""

    @cached_property
    def slots(self) -> list[str]:
        used = (slot for task in self.tasks.values() for slot in task.inputs + task.answers)
        return list(dict.fromkeys([*self.columns, *used]))

    @property
    def columns(self) -> list[str]:
        return self.table.columns if self.table else []


def draft_service(name: str, outline: Outline, seen: Mapping[str, Counter[str]]) -> Draft:
    """The service before its goals are counted. `seen` has the values in goals and calls."""
    service: Draft = {"description": outline.description}
    if outline.table:
        service |= {"table": f"{name}.csv", "name": outline.name_slot or "none"}
        service["scope"] = outline.scope_slot
    service["slots"] = {slot: _draft_slot(slot, outline, seen[slot]) for slot in outline.slots}
    service["tasks"] = {
        task_name: _given(
            kind="transaction" if task.transaction else None,
            description=task.description,
            required=task.required,
            optional=task.optional,
            answers=task.answers,
        )
        for task_name, task in outline.tasks.items()
    }
    return _given(**service)


def _draft_slot(slot: str, outline: Outline, seen: Counter[str]) -> Draft:
    table = outline.table if slot in outline.columns else None
    values = Counter(row[slot] for row in table.rows if slot in row) if table else seen
    kind = Kind.TEXT if slot in (outline.name_slot, outline.scope_slot) else _kind(slot, values)
    match = table.bounds.get(slot) if table and kind.ordered else None
    spec = _given(kind=kind, match=match, description=outline.descriptions.get(slot))
    return spec if table or not seen else spec | {"values": dict(sorted(seen.items()))}


def _kind(slot: str, values: Counter[str]) -> Kind:
    """The narrowest kind that every value has."""
    known = kinds.known_texts(values)
    kind = kinds.likely_kind(slot, known.values())
    if kind == Kind.YESNO and all(map(str.isdigit, known)):
        kind = Kind.NUMBER  # no stops, or one
    try:
        if kind and len(kinds.read_as(kind, known, kinds.Conventions())) == len(known):
            return kind
    except kinds.MisfitError:
        pass
    return Kind.CATEGORY if 0 < len(known) <= min(values.total() / 2, _MOST_CLASSES) else Kind.TEXT


def _given(**keys: object) -> Draft:
    return {key: value for key, value in keys.items() if value}
