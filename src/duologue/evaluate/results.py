"""What evaluations return. Fields left out of `repr` are left out of `--json` too."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from duologue.domain.dialogues import Dialogue
from duologue.runs.folder import Point

MIN_SCORED = 0.9
"""A run in which fewer dialogues than this escape errors is no measurement."""


@dataclass(frozen=True, kw_only=True)
class Rate:
    dialogues: int
    success: float
    """Passes over all planned dialogues."""
    success_interval: tuple[float, float]
    """Wilson's, at 95%."""


@dataclass(frozen=True, kw_only=True)
class Score(Rate):
    """The judge's findings on a set of dialogues."""

    scored: int
    """The dialogues that ended without an error."""
    mean_turns: float
    mean_return: float
    outcomes: dict[str, int]
    failures: dict[str, int]
    """By cause, commonest first."""
    failures_by_service: dict[str, dict[str, int]]
    """By service, then cause. Causes tied to no service stand under the empty name."""
    success_by_service: dict[str, Rate]
    """Over the dialogues whose goal holds the service."""
    endings: dict[str, int]
    """`goodbye` counts the users who left content, rightly or not."""
    scores: dict[str, float]
    """The means of a published protocol's own measures."""
    first_error: str
    rules: str
    domain: str
    domain_version: str
    passed: NDArray[np.bool_] = field(repr=False, compare=False)
    """For each dialogue, in order."""
    examples: list[Dialogue] = field(repr=False, compare=False)
    """A few passes and a few of each kind of failure, where transcripts were kept."""

    @property
    def measured(self) -> bool:
        return self.scored >= MIN_SCORED * self.dialogues

    @property
    def user_faults(self) -> float:
        """The share of the dialogues that failed through the user."""
        return self.outcomes["user_fault"] / self.dialogues


@dataclass(frozen=True, kw_only=True)
class Simulation(Score):
    user: str
    user_version: str
    system: str
    system_version: str
    seed: int
    noise: float
    goal_overlap: float
    """The share of goals that training can draw too, because the domain has few like them."""
    turns: int
    seconds: float
    turns_per_second: float
    curves: dict[str, list[Point]] = field(repr=False, compare=False)
    """The learning curve of each trained agent that played, by its name."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One system's success less another's, with the same user and goals."""

    user: str
    system: str
    other: str
    difference: float
    interval: tuple[float, float]
    """Paired, at 95%."""
    wins: int
    """The goals that only `system` passed."""
    losses: int


@dataclass(frozen=True, kw_only=True)
class Pooled(Rate):
    """The mean of runs that differ only in their seeds. Its interval is Student's, over those."""

    user: str
    system: str
    seeds: list[int]
    user_faults: float
    mean_turns: float


@dataclass(frozen=True)
class Crossplay:
    cells: list[Simulation]
    """Every user with every system, on the same goals."""
    differences: list[Difference]
    pooled: list[Pooled]
