"""Watching two learners for a private language."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from duologue.agents.registry import Hardware, Role, load_agent
from duologue.agents.users.tokens import Tokens
from duologue.engine.moves import MAIN_MOVES, SLOT_MOVES
from duologue.engine.players import Player
from duologue.engine.records import Ints
from duologue.learn.diversity import act_counts
from duologue.learn.learner import Setup
from duologue.learn.playing import held_out_success
from duologue.learn.warm_start import Corpus

_CHECKS, _DIALOGUES = 20, 300


class Watch:
    """Nothing that it measures feeds back into learning."""

    def __init__(self, setup: Setup, corpus: Corpus | None) -> None:
        self._conditions, self._next = setup.conditions, 0.0
        domain = setup.only_domain()
        self._agenda = load_agent("user", "agenda", domain, Hardware()).player
        self._rule = load_agent("system", "rule", domain, Hardware()).player
        self._turns: list[Ints] = []
        self._replies: list[Ints] = []
        self._people = corpus and (
            act_counts(corpus.user.tokens, corpus.user.labels.astype(np.int64)).sum(0),
            _move_counts(*corpus.system.moves),
        )

    def is_due(self, done: float) -> bool:
        if due := done >= self._next:
            self._next = done + 1 / _CHECKS
        return due

    def check(self, players: Mapping[Role, Player]) -> dict[str, float]:
        """Each side's success with the rule-based partner."""
        found = {}
        if "user" in players:
            found["user_with_rule"] = self._success(players["user"], self._rule)
        if "system" in players:
            found["system_with_agenda"] = self._success(self._agenda, players["system"])
        return found

    def _success(self, user: Player, system: Player) -> float:
        return held_out_success(self._conditions, user, system, _DIALOGUES)

    def note_user(self, view: Tokens, choices: Ints, leaving: NDArray[np.bool_]) -> None:
        self._turns.append(act_counts(view, choices)[~leaving])

    def note_system(self, main: Ints, moves: Ints) -> None:
        self._replies.append(_move_counts(main, moves))

    def language(self) -> dict[str, float]:
        """Of the turns since the last call: their variety, and their distance from people's."""
        turns, replies = np.concatenate(self._turns), self._replies
        self._turns, self._replies = [], []
        patterns = np.unique(
            np.minimum(turns, 7) @ 8 ** np.arange(turns.shape[1]), return_counts=True
        )
        found = {"user_diversity": _entropy(patterns[1])}
        if self._people:
            found["user_distance"] = jensen_shannon(turns.sum(0), self._people[0])
        if self._people and replies:
            found["system_distance"] = jensen_shannon(np.sum(replies, 0), self._people[1])
        return found


def _move_counts(main: Ints, moves: Ints) -> Ints:
    mains = np.bincount(main, minlength=len(MAIN_MOVES))
    return np.concatenate([mains[1:], np.bincount(moves.ravel(), minlength=len(SLOT_MOVES))[1:]])


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def jensen_shannon(counts: np.ndarray, others: np.ndarray) -> float:
    """The divergence in bits: 0 for like distributions, and 1 for those with nothing in common.

    >>> jensen_shannon(np.array([2, 0]), np.array([0, 5])), jensen_shannon(*np.ones((2, 4)))
    (1.0, 0.0)
    """
    one, other = counts / max(counts.sum(), 1), others / max(others.sum(), 1)
    return _entropy(one + other) - (_entropy(one) + _entropy(other)) / 2
