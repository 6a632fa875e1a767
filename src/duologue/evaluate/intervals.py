"""How far a measured rate can be trusted."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(passes: int, total: int) -> tuple[float, float]:
    """The 95% score interval of a rate. SciPy has it too, but takes half a second to import.

    >>> [round(end, 4) for end in wilson(81, 263)]
    [0.2553, 0.3662]
    """
    centre = (passes + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(passes * (total - passes) / total + _Z**2 / 4) / (total + _Z**2)
    return centre - half if passes else 0.0, centre + half if passes < total else 1.0
