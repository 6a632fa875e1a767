"""What evaluations return. Fields left out of `repr` are left out of `--json` too."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.domain.dialogues import Dialogue
from duologue.runs.folder import Point

if TYPE_CHECKING:
    from duologue.agents.end_to_end.atlas import Atlas
    from duologue.evaluate.diagnosis import Diagnosis

MIN_SCORED = 0.9
"""A run in which fewer dialogues than this escape errors is no measurement."""


@dataclass(frozen=True, kw_only=True)
class Rate:
    dialogues: int
    success: float
    """Passes over all planned dialogues."""
    success_interval: tuple[float, float]
    """Wilson's, at 95%."""


class Case(NamedTuple):
    dialogue: Dialogue
    diagnosis: "Diagnosis"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The dialogues that failed in one way."""

    name: str
    count: int
    slots: dict[str, int]
    """By `service.slot`, as far as those are known."""
    example: str
    dialogues: list[str]
    """The ids of the first few."""
    cases: list[Case] = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Latency:
    """In seconds."""

    replies: int
    median: float
    p95: float
    slowest: float


@dataclass(frozen=True)
class Quote:
    text: str
    count: int


@dataclass(frozen=True, kw_only=True)
class BotReview:
    findings: list[Finding]
    """Commonest first. Each dialogue that did not pass is in one."""
    latency: Latency | None
    unverified: int
    """The dialogues whose transactions are known only from the bot's words."""
    silences: int
    clicks: int
    unclear: list[Quote]
    """The commonest replies that could not be read."""
    not_understood: list[Quote]
    """What users most often said before the bot asked to hear it again."""


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """This run less a saved one, over the dialogues that had the same goals."""

    file: str
    system: str
    pairs: int
    success: float
    """The saved run's."""
    difference: float
    interval: tuple[float, float]
    """Paired, at 95%."""
    wins: int
    losses: int
    regressed: bool
    """The whole interval is below zero."""
    fixed: list[str]
    broken: list[str]
    """The ids of the first few wins, and losses."""
    cases: list[Case] = field(repr=False, compare=False)
    """A few of the losses."""


@dataclass(frozen=True, kw_only=True)
class Counts(Rate):
    """What can be summed over judged dialogues."""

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

    @property
    def user_faults(self) -> float:
        """The share of the dialogues that failed through the user."""
        return self.outcomes["user_fault"] / self.dialogues


@dataclass(frozen=True, kw_only=True)
class Score(Counts):
    """The judge's findings on a set of dialogues."""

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
    success_by: dict[str, dict[str, Rate]] = field(default_factory=dict)
    """By a dimension, such as the persona, and then by group. Groups may overlap."""
    pass_k: list[float] = field(default_factory=list)
    """Where goals were repeated, the chance that 1, 2, ... trials of one all pass."""
    bot: BotReview | None = None
    """Where the system spoke only in words."""

    @property
    def measured(self) -> bool:
        return self.scored >= MIN_SCORED * self.dialogues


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
    atlases: dict[str, "Atlas"] = field(default_factory=dict, repr=False, compare=False)
    words: dict[str, str] = field(default_factory=dict)
    """The `reader`, `writer` and kind of `errors`. Empty where acts passed as they are."""
    rewordings: dict[str, int] = field(default_factory=dict)
    """A language model's `attempts` to reword a template, and the `fallbacks` on the template."""
    concurrency: int | None = None
    """How many conversations a bot had at once, on which its latency depends."""
    baseline: Baseline | None = None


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
