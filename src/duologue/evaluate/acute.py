"""ACUTE-Eval (Li et al. 2019): win rates from forced choices between two whole dialogues."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from duologue.evaluate.intervals import Interval, wilson
from duologue.evaluate.ratings import rate_of
from duologue.evaluate.results import Rate

QUESTIONS = {
    "engagingness": "Which speaker would you rather have a long conversation with?",
    "interestingness": "Which speaker has more interesting things to say?",
    "knowledge": "Which speaker seems to know more?",
    "humanness": "Which speaker sounds more like a person?",
}


class Vote(NamedTuple):
    pair: str
    """The same for all the votes on two dialogues."""
    winner: str
    loser: str
    """Systems, like the winner."""


class Contest(NamedTuple):
    wins: int
    votes: int
    interval: Interval
    p_value: float


@dataclass(frozen=True, kw_only=True)
class Grid:
    systems: list[str]
    """The one that won the greatest share of its votes first."""
    contests: dict[tuple[str, str], Contest]
    """Of the first system against the second."""
    agreement: Rate | None
    """Among every two votes on the same pair."""

    @property
    def kappa(self) -> float | None:
        """Randolph's. The sides are drawn at random, so chance agrees half the time."""
        return 2 * self.agreement.success - 1 if self.agreement else None


def win_grid(votes: Sequence[Vote]) -> Grid:
    wins = Counter((vote.winner, vote.loser) for vote in votes)
    contests = {}
    for pair in {*wins, *((loser, winner) for winner, loser in wins)}:
        won, total = wins[pair], wins[pair] + wins[pair[1], pair[0]]
        contests[pair] = Contest(won, total, wilson(won, total), sign_test(won, total))
    winners, losers = Counter(x.winner for x in votes), Counter(x.loser for x in votes)
    by_pair = defaultdict(list)
    for vote in votes:
        by_pair[vote.pair].append(vote.winner)
    return Grid(
        systems=sorted(
            {*winners, *losers}, key=lambda x: (losers[x] / (winners[x] + losers[x]), x)
        ),
        contests=contests,
        agreement=rate_of([a == b for each in by_pair.values() for a, b in combinations(each, 2)]),
    )


def sign_test(wins: int, total: int) -> float:
    """The exact two-sided binomial test against a half.

    >>> sign_test(9, 10), sign_test(5, 10), sign_test(0, 3)
    (0.021484375, 1.0, 0.25)
    """
    tail = ways = 1
    for count in range(min(wins, total - wins)):
        ways = ways * (total - count) // (count + 1)
        tail += ways
    return min(2 * tail / (1 << total), 1.0)
