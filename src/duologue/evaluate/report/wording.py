"""Figures and verdicts in words, the same in a report and in the terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from duologue.domain.verdicts import Cause

if TYPE_CHECKING:
    from duologue.evaluate.results import Rate, Score

LOSSES = {"loss": "Loss", "held_out_loss": "Held-out loss"}
"""The diagnostics that stand in for success where a method plays no dialogues."""


class Gauge(NamedTuple):
    title: str
    unit: Literal["rate", "bits", "users"]
    meaning: str

    def reading(self, value: float) -> str:
        return percent(value) if self.unit == "rate" else f"{rounded(value)} {self.unit}"


_DRIFT = "Jensen-Shannon divergence of its acts from the corpus's: 0 is alike, and 1 is disjoint."
GAUGES = {
    "user_with_rule": Gauge("User with the rule system", "rate", "Success on held-out goals."),
    "system_with_agenda": Gauge(
        "System with the agenda user", "rate", "Success on held-out goals."
    ),
    "user_distance": Gauge("User's distance from people", "bits", _DRIFT),
    "system_distance": Gauge("System's distance from people", "bits", _DRIFT),
    "user_diversity": Gauge(
        "User's diversity", "bits", "The entropy of the mixes of acts in its turns."
    ),
    "style_accuracy": Gauge(
        "Styles told apart", "rate", "How often a classifier names the style of a user's turn."
    ),
    "with_adversary": Gauge(
        "System with its adversary", "rate", "Its success with a user that is learning to break it."
    ),
    "population": Gauge("Population", "users", "How many users the system trains with."),
}
"""The diagnostics that are worth showing, of runs in which a user learns by reinforcement."""

_MEANINGS = {cause.value: cause.meaning for cause in Cause}


def percent(rate: float) -> str:
    """Rounding never hides the last failure, or the only pass.

    >>> [percent(rate) for rate in (0, 0.0001, 0.5, 0.9999, 1)]
    ['0%', '<0.1%', '50.0%', '>99.9%', '100%']
    """
    if rate in (0, 1):
        return f"{rate:.0%}"
    shown = f"{rate:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(shown, shown)


def interval(rate: "Rate") -> str:
    low, high = rate.success_interval
    return f"{percent(low)} to {percent(high)}"


def points(difference: float) -> str:
    """A difference of rates, in percentage points.

    >>> points(0.0312), points(-0.5)
    ('+3.1', '-50.0')
    """
    return f"{100 * difference:+.1f}"


def rounded(number: float) -> str:
    """Three digits, which is as many as a speed can be trusted to.

    >>> rounded(1_234_567), rounded(0.51234)
    ('1,230,000', '0.512')
    """
    return f"{float(f'{number:.3g}'):,.12g}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def meaning(cause: str) -> str:
    """Empty for a cause that only a published protocol has."""
    return _MEANINGS.get(cause, "")


def player(score: "Score", role: str) -> str:
    """Who played the role. Of saved dialogues, only the examples' own notes can tell."""
    noted = sorted({str(each.meta[role]) for each in score.examples if role in each.meta})
    return getattr(score, role, "") or ", ".join(noted) or "(not recorded)"


def overlap(scores: Iterable["Score"]) -> str:
    """A warning if the goals are not all held out from training."""
    share = max(getattr(score, "goal_overlap", 0.0) for score in scores)
    if not share:
        return ""
    return (
        f"Goal overlap: training can also draw {percent(share)} of these goals, "
        "as the domain has few like them."
    )
