"""A loaded domain: checked, with every default filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.domain.acts import UNKNOWN

# The engine's records have room for this much; the loader refuses more.
MAX_SERVICES = 64
MAX_SLOTS = 48
"""In one service."""
MAX_TASKS = 8
"""In one service, and in one goal."""
MAX_TURNS = 200


class Kind(StrEnum):
    CATEGORY = "category"
    TEXT = "text"
    NUMBER = "number"
    TIME = "time"
    DATE = "date"
    YESNO = "yesno"

    @property
    def ordered(self) -> bool:
        return self in (Kind.NUMBER, Kind.TIME, Kind.DATE)


class Match(StrEnum):
    """How a row's value must compare with the value that a user asks for."""

    EQUAL = "equal"
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


@dataclass(frozen=True, eq=False)
class Column:
    """One column, with each distinct value stored once."""

    values: tuple[str, ...]
    cells: NDArray[np.int32]
    """For each row an index into `values`, or -1 where the value is unknown."""

    def __getitem__(self, row: int) -> str:
        index = int(self.cells[row])
        return UNKNOWN if index < 0 else self.values[index]


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    """By slot name."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).cells)

    def row(self, row: int) -> dict[str, str]:
        return {slot: column[row] for slot, column in self.columns.items()}


@dataclass(frozen=True, kw_only=True)
class Slot:
    name: str
    kind: Kind = Kind.CATEGORY
    match: Match = Match.EQUAL
    description: str = ""
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other ways to say each value."""
    values: Mapping[str, float] = field(default_factory=dict)
    """What goals and transactions draw from, with weights. Empty: the column's own values."""
    pattern: str = ""
    """The shape of a generated output, where `#` is a digit and `?` a capital letter."""
    wording: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The domain's own phrases for this slot, by intent."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """A search for a row of the service's table, or a transaction that leaves an effect."""

    name: str
    transaction: bool = False
    description: str = ""
    required: tuple[str, ...] = ()
    one_of: Mapping[str, float] = field(default_factory=dict)
    """A goal holds exactly one of these slots, drawn by weight."""
    optional: Mapping[str, float] = field(default_factory=dict)
    """The chance that a goal holds each of these slots."""
    answers: Mapping[str, float] = field(default_factory=dict)
    """The chance that a goal asks for each slot that it does not hold."""
    by_name: float = 0.0
    """Searches: the chance that the user knows the entity's name and gives nothing else."""
    relax: float = 0.0
    """Searches: the chance that the user first asks for something that no row offers."""
    fails: Mapping[str, float] = field(default_factory=dict)
    """Transactions: the chance that the user's first choice for each slot is turned down."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The slots that a user can give."""
        return (*self.required, *self.one_of, *self.optional)


@dataclass(frozen=True, kw_only=True)
class Identification(Task):
    """A search for the one row that the user has in mind.

    A goal holds that row's name, which the user keeps to itself, and the inputs that it knows.
    """

    kind: str = "identify"
    """It sets the domain's digest apart from that of a plain search."""


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    description: str = ""
    slots: Mapping[str, Slot]
    tasks: Mapping[str, Task]
    table: Table | None = None
    name_slot: str | None = None
    """The column by which people refer to a row. Names need not be unique."""
    scope_slot: str | None = None
    """The column that says which dialogue, or customer, a row belongs to."""


class Ref(NamedTuple):
    """A slot or a task of a service, written `service.name`."""

    service: str
    name: str

    def __str__(self) -> str:
        return f"{self.service}.{self.name}"


@dataclass(frozen=True)
class Link:
    """Slots of one service that take their values from earlier tasks of the same goal."""

    sources: Mapping[Ref, Ref]
    """The source of each target slot."""
    chance: float = 1.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Domain:
    name: str
    description: str = ""
    services: Mapping[str, Service]
    flows: Mapping[tuple[Ref, ...], float]
    """The lists of tasks that goals are made of, with weights."""
    links: tuple[Link, ...] = ()
    max_turns: int = 20
    acts_per_turn: int = 6
    """How many of the acts in a reply a user takes in."""
    folder: Path | None = None
    digest: str = ""
    """A hash of the schema and the tables, which names this version of the domain."""
