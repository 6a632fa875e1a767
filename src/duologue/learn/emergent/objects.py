"""A table's rows as things to talk about. A fifth of them are kept out of training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.agents.settings import split_list
from duologue.domain.acts import UNKNOWN
from duologue.domain.schema import Domain, Service
from duologue.engine.records import Ints
from duologue.errors import InputError, choices
from duologue.runs.folder import Arrays, Run

MIN_OBJECTS, MAX_COLUMNS, MAX_VALUES = 10, 8, 16
USUAL_COLUMNS = 4
UNSEEN_SHARE = 0.2


@dataclass(frozen=True, kw_only=True)
class Subject:
    service: str = ""
    """By default, the one whose table holds the most objects."""
    columns: str = ""
    """Separated by commas. By default up to four, and first those that users search by."""


class Value(NamedTuple):
    column: str
    text: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Objects:
    """Rows that agree in the chosen columns are one object."""

    service: str
    columns: list[str]
    values: list[Value]
    """Column after column."""
    cells: Ints
    """`[object, column]`: places in `values`."""
    held_out: NDArray[np.bool_]

    @property
    def seen(self) -> Ints:
        return self.cells[~self.held_out]

    @property
    def unseen(self) -> Ints:
        return self.cells[self.held_out]

    @property
    def sizes(self) -> list[int]:
        """How many values each column has."""
        return [sum(value.column == column for value in self.values) for column in self.columns]

    @property
    def source(self) -> str:
        objects = f"{len(self.seen):,} of the {len(self.cells):,} objects"
        return f"{objects} in {self.service}, by {', '.join(self.columns)}"

    def describe(self, cells: Ints) -> str:
        return ", ".join("=".join(self.values[cell]) for cell in cells)

    def arrays(self) -> Arrays:
        return {"held_out": self.held_out}


def find_objects(domain: Domain, subject: Subject, seed: int, earlier: Run | None) -> Objects:
    """The seed decides which are held out, unless an earlier run has."""
    if earlier and earlier.config.domain_digest != domain.digest:
        raise InputError(f"{earlier.folder} was trained on another table; name that run's domain")
    service = _service(domain, subject)
    columns = _columns(service, subject.columns)
    values, cells = _distinct(service, columns)
    if len(cells) < MIN_OBJECTS:
        raise InputError(
            f"{service.name} has only {len(cells)} rows that differ in {', '.join(columns)}, and "
            f"the game needs {MIN_OBJECTS}; add rows, or name more with --set columns=A,B,C"
        )
    order = np.random.default_rng(seed).permutation(len(cells))
    held_out = earlier.load("held_out")[0][""] if earlier else order < UNSEEN_SHARE * len(cells)
    return Objects(
        service=service.name, columns=columns, values=values, cells=cells, held_out=held_out
    )


def _service(domain: Domain, subject: Subject) -> Service:
    tabled = {name: service for name, service in domain.services.items() if service.table}
    if not tabled:
        raise InputError(f"{domain.name} has no table; make one with `duologue init --from TABLE`")
    if subject.service:
        return tabled[_match(subject.service, list(tabled), "service", "service with a table")]
    named = set(split_list(subject.columns.casefold()))

    def fitness(service: Service) -> tuple[int, int]:
        usual = _usual_columns(service)
        objects = len(_distinct(service, usual)[1]) if len(usual) > 1 else 0
        return len(named & {slot.casefold() for slot in service.slots}), objects

    return max(tabled.values(), key=fitness)


def _columns(service: Service, asked: str) -> list[str]:
    counts = _value_counts(service)
    named = (_match(name, list(counts), "columns", "column") for name in split_list(asked))
    columns = list(dict.fromkeys(named)) or _usual_columns(service)
    for column in columns:
        if not 2 <= counts[column] <= MAX_VALUES:
            raise InputError(
                f"columns: {column} has {counts[column]:,} distinct values, and the game takes 2 "
                f"to {MAX_VALUES}; leave it out, or group its values"
            )
    if not 2 <= len(columns) <= MAX_COLUMNS:
        remedy = "change --set columns" if asked else "add some, or group a column's values"
        raise InputError(
            f"the game needs 2 to {MAX_COLUMNS} columns with 2 to {MAX_VALUES} distinct values, "
            f"and {service.name} gives it {len(columns)}; {remedy}"
        )
    return columns


def _usual_columns(service: Service) -> list[str]:
    searches = (task for task in service.tasks.values() if not task.transaction)
    searched = {slot for task in searches for slot in task.inputs}
    fitting = [
        column
        for column, count in _value_counts(service).items()
        if 2 <= count <= MAX_VALUES and column not in (service.name_slot, service.scope_slot)
    ]
    preferred = [column for column in fitting if column in searched]
    return (preferred if len(preferred) > 1 else fitting)[:USUAL_COLUMNS]


def _value_counts(service: Service) -> dict[str, int]:
    assert service.table
    return {name: len(np.unique(column.cells)) for name, column in service.table.columns.items()}


def _distinct(service: Service, columns: list[str]) -> tuple[list[Value], Ints]:
    assert service.table
    values: list[Value] = []
    cells = []
    for name in columns:
        column = service.table.columns[name]
        used, places = np.unique(column.cells, return_inverse=True)
        cells.append(places + len(values))
        values += [Value(name, column.values[each] if each >= 0 else UNKNOWN) for each in used]
    return values, np.unique(np.stack(cells, 1), axis=0)


def _match(name: str, known: list[str], setting: str, kind: str) -> str:
    if found := {each.casefold(): each for each in known}.get(name.casefold()):
        return found
    raise InputError(f"{setting}: there is no {kind} named {name!r}; {choices(name, known)}")
