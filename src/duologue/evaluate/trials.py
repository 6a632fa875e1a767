"""Goals that are played several times."""

from collections.abc import Sequence
from math import comb
from statistics import fmean, pvariance


def pass_k(goals: Sequence[Sequence[bool]]) -> list[float]:
    """For k from 1, the chance that k trials of a goal all pass (Yao et al. 2024).

    >>> [round(12 * x, 6) for x in pass_k([[True] * c + [False] * (4 - c) for c in (4, 3, 0)])]
    [7.0, 6.0, 5.0, 4.0]
    """
    return [
        fmean(comb(sum(trials), k) / comb(len(trials), k) for trials in goals)
        for k in range(1, min(map(len, goals), default=0) + 1)
    ]


def design_effect(goals: Sequence[Sequence[float]]) -> float:
    """How many trials are worth one independent dialogue (Kish 1965).

    >>> design_effect([[1, 1], [0, 0]]), design_effect([[1, 0], [0, 1]]), design_effect([[1, 1]])
    (2.0, 1.0, 2.0)
    """
    every = [float(value) for trials in goals for value in trials]
    if len(every) == len(goals):
        return 1.0
    size, spread, mean = len(every) / len(goals), pvariance(every), fmean(every)
    if not spread or len(goals) == 1:  # nothing shows that the trials are independent
        return size
    between = sum((sum(trials) - mean * len(trials)) ** 2 for trials in goals) / len(every)
    return min(max(between / spread, 1.0), size)
