"""What people made of the systems that they talked to, beside the judge's verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from duologue.evaluate.intervals import Interval, over_seeds, wilson
from duologue.evaluate.results import Rate

WORST, BEST = 1, 5


class Rated(NamedTuple):
    system: str
    services: Sequence[str]
    """Those of the goal."""
    turns: int
    rating: int
    succeeded: bool | None
    """In the person's view. Like the judge's, it is None where there was no goal."""
    passed: bool | None


@dataclass(frozen=True, kw_only=True)
class Opinion:
    dialogues: int
    mean_turns: float
    rating: float
    rating_interval: Interval | None
    """Student's, at 95%."""
    people: Rate | None
    judge: Rate | None
    agreement: Rate | None
    """How often the person and the judge said the same."""
    by_service: dict[str, "Opinion"]


def opinions(trials: Iterable[Rated]) -> dict[str, Opinion]:
    """By system.

    >>> said = [Rated("a", ["inn"], 3, 5, True, True), Rated("a", ["bus"], 5, 2, True, False)]
    >>> found = opinions(said)["a"]
    >>> found.rating, found.people.success, found.judge.success, found.by_service["bus"].rating
    (3.5, 1.0, 0.5, 2.0)
    """
    by_system = defaultdict(list)
    for trial in trials:
        by_system[trial.system].append(trial)
    return {system: _opinion(each, divided=True) for system, each in by_system.items()}


def _opinion(trials: Sequence[Rated], divided: bool = False) -> Opinion:
    ratings, judged = [x.rating for x in trials], [x for x in trials if x.passed is not None]
    services = sorted({name for each in trials for name in each.services}) if divided else []
    return Opinion(
        dialogues=len(trials),
        mean_turns=fmean(each.turns for each in trials),
        rating=fmean(ratings),
        rating_interval=over_seeds(ratings, WORST, BEST),
        people=rate_of([bool(each.succeeded) for each in judged]),
        judge=rate_of([bool(each.passed) for each in judged]),
        agreement=rate_of([each.succeeded == each.passed for each in judged]),
        by_service={name: _opinion([x for x in trials if name in x.services]) for name in services},
    )


def rate_of(cases: Sequence[bool]) -> Rate | None:
    if not (total := len(cases)):
        return None
    passes = sum(cases)
    return Rate(dialogues=total, success=passes / total, success_interval=wilson(passes, total))
