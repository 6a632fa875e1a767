"""Reading the tests that a value method makes as it learns."""

from itertools import pairwise
from typing import NamedTuple

from duologue.runs.folder import Run

GOOD = 0.9


class Test(NamedTuple):
    dialogues: float
    """The real ones played by then, with the warm start's."""
    success: float


def tests_of(run: str) -> list[Test]:
    found = (point.diagnostics for point in Run(run).curve())
    return [Test(x["tested_after"], x["test_success"]) for x in found if "test_success" in x]


def dialogues_needed(tests: list[Test]) -> float:
    """Until two tests in a row are good, so that no lucky one counts. Failing that, all of them.

    >>> dialogues_needed([Test(10, 0.9), Test(20, 0.5), Test(30, 0.9), Test(40, 1), Test(50, 0)])
    30
    """
    good = (one for one, other in pairwise(tests) if min(one.success, other.success) >= GOOD)
    return next(good, tests[-1]).dialogues
