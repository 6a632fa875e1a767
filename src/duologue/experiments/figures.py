"""The table that a recipe gives: our figures beside the published ones."""

from dataclasses import dataclass, field

from duologue.evaluate.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Figure:
    name: str
    metric: str
    rules: str
    published: float | None
    ours: float
    """The mean over seeds."""
    interval: Interval | None
    """Student's, at 95%, over seeds."""
    by_seed: list[float]
    difference: float | None
    """Ours less the published figure."""
    user_faults: float | None
    """The share of the dialogues that failed through the user."""
    source: str


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    recipe: str
    summary: str
    quick: bool
    stand_ins: dict[str, str]
    """For each corpus that was not there, the built-in domain that took its place."""
    seeds: list[int]
    rules: str
    dialogues: int | None = None
    """For each pair and seed, in a recipe that is a cross-play."""
    rows: list[Figure]
    differences: list[str]
    data: list[str] = field(default_factory=list)
    """Which recorded dialogues the runs learnt from and were tested on."""
    out: str
    trained: int | None = None
    reused: int | None = None
    seconds: float


@dataclass(frozen=True)
class Recipes:
    recipes: dict[str, str]
    rows: list[Figure] = field(default_factory=list)
