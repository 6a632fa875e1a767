"""How far a measured figure can be trusted. Every interval is at 95%.

SciPy has these too, but takes half a second to import.
"""

from collections.abc import Callable, Sequence
from math import cos, pi, sqrt, tan
from statistics import NormalDist, fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]
Floats = NDArray[np.float64]

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 1000


def wilson(passes: float, total: float) -> Interval:
    """The score interval of a rate.

    >>> [round(end, 4) for end in wilson(81, 263)]
    [0.2553, 0.3662]
    """
    centre = (passes + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(passes * (total - passes) / total + _Z**2 / 4) / (total + _Z**2)
    return centre - half if passes else 0.0, centre + half if passes < total else 1.0


def paired(wins: float, losses: float, total: float) -> Interval:
    """Of the difference between two rates on the same cases (Bonett and Price 2012).

    `wins` are the cases that only the first passed, and `losses` those that only the second did.
    One more of each keeps the interval from vanishing where the two never disagree.
    """
    won, lost = (wins + 1) / (total + 2), (losses + 1) / (total + 2)
    half = _Z * sqrt((won + lost - (won - lost) ** 2) / (total + 2))
    return max(won - lost - half, -1.0), min(won - lost + half, 1.0)


def over_seeds(
    values: Sequence[float], lowest: float = 0.0, highest: float = 1.0
) -> Interval | None:
    """Student's, of the mean of independent runs, kept within these bounds. One run has none."""
    if len(values) < 2:
        return None
    half = student(len(values) - 1) * stdev(values) / sqrt(len(values))
    return max(fmean(values) - half, lowest), min(fmean(values) + half, highest)


def student(freedom: int) -> float:
    """The 97.5% point of the t distribution.

    >>> [round(student(freedom), 3) for freedom in (1, 2, 4, 30)]
    [12.706, 4.303, 2.776, 2.042]
    """
    # With t = sqrt(freedom) tan(angle), the angle's density is a power of its cosine.
    steps = 20_000
    edges = np.linspace(0, pi / 2, steps + 1)
    mass = np.cumsum([0, *(cos(edge + pi / 4 / steps) ** (freedom - 1) for edge in edges[:-1])])
    return sqrt(freedom) * tan(np.interp(0.95 * mass[-1], mass, edges))


def bootstrap(counts: Floats, statistic: Callable[[Floats], float], seed: int) -> Interval:
    """Of a statistic of the sums of `counts[case, kind]`, by drawing the cases anew."""
    random, cases = np.random.default_rng(seed), len(counts)
    draws = (
        np.bincount(random.integers(cases, size=cases), None, cases) for _ in range(_RESAMPLES)
    )
    low, high = np.quantile([statistic(times @ counts) for times in draws], [0.025, 0.975])
    return float(low), float(high)


def interquartile_mean(scores: Sequence[Sequence[float]]) -> tuple[float, Interval | None]:
    """Of all `[user, seed]` scores (Agarwal et al. 2021).

    The bootstrap draws whole seeds, since one run's scores with several users rise and fall as one.

    >>> interquartile_mean([[0, 0.5, 0.75, 1]])[0]
    0.625
    """

    def middle(table: Any) -> Any:
        flat = np.sort(table.reshape(*table.shape[:-2], -1))
        cut = flat.shape[-1] // 4
        return flat[..., cut : flat.shape[-1] - cut].mean(-1)

    table = np.array(scores, float)
    if table.shape[1] < 2:
        return float(middle(table)), None
    picks = np.random.default_rng(0).integers(table.shape[1], size=(2000, 1, table.shape[1]))
    low, high = np.quantile(middle(np.take_along_axis(table[None], picks, 2)), [0.025, 0.975])
    return float(middle(table)), (float(low), float(high))
