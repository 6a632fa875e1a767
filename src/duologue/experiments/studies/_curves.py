"""Reading the tests that a value method makes as it learns."""

from itertools import pairwise
from typing import NamedTuple

from duologue.runs.folder import Run

GOOD = 0.9


class Point(NamedTuple):
    dialogues: float
    """The real ones played by then, with the warm start's."""
    success: float


def read_tests(run: str) -> list[Point]:
    found = (point.diagnostics for point in Run(run).curve())
    return [Point(x["tested_after"], x["test_success"]) for x in found if "test_success" in x]


def dialogues_needed(tests: list[Point]) -> float:
    """Until two tests in a row are good, so that no lucky one counts. Failing that, all of them.

    >>> dialogues_needed([Point(10, 0.9), Point(20, 0.5), Point(30, 0.9), Point(40, 1)])
    30
    """
    good = (one for one, other in pairwise(tests) if min(one.success, other.success) >= GOOD)
    return next(good, tests[-1]).dialogues
