"""The weighted sum of a run's rewards, and its payment turn by turn."""

from collections.abc import Sequence
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from duologue.agents.settings import with_changes
from duologue.domain.dialogues import Dialogue
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.learn.learner import Setup
from duologue.learn.rewards.part import Judge, Part
from duologue.learn.rewards.specs import Spec
from duologue.learn.rewards.turns import FEATURES, Episodes, Exchange, Sight
from duologue.learn.rollout import Floats
from duologue.runs.folder import Arrays, Run

_PREFIX = "rewards."


class Mixture:
    def __init__(self, specs: Sequence[Spec], setup: Setup) -> None:
        self.parts: dict[str, Part] = {}
        for number, spec in enumerate(specs, 1):
            kind: type[Part] = resolve_name(f"duologue.learn.rewards.{spec.target}")
            name = f"{spec.name} {number}" if spec.name in self.parts else spec.name
            settings = with_changes(kind.defaults, spec.settings, spec.name)
            self.parts[name] = kind(setup, settings, spec.source)
        parts = self.parts.values()
        self.judge_weight = sum(part.settings.weight for part in parts if isinstance(part, Judge))
        self.reads_transcripts = any(part.reads_transcripts for part in parts)
        self.in_use = False
        self._paid, self._dialogues = np.zeros(len(parts)), 0

    def open(self, sides: Sequence[Side]) -> "Account":
        self.in_use = True
        return Account(self, sides)

    def note_returns(self, returns: Floats) -> None:
        self._paid, self._dialogues = self._paid + returns.sum(0), self._dialogues + len(returns)

    def take_returns(self) -> dict[str, float]:
        """Each part's mean return, unweighted, in the dialogues that ended since the last call."""
        means = (self._paid / self._dialogues).tolist() if self._dialogues else []
        self._paid, self._dialogues = np.zeros(len(self.parts)), 0
        return dict(zip(self.parts, means, strict=False))

    def learn(self, done: float) -> dict[str, float]:
        found = ((name, part.learn(done)) for name, part in self.parts.items())
        return {f"{name}_{key}": x for name, figures in found for key, x in figures.items()}

    def arrays(self, final: bool) -> Arrays:
        arrays: Arrays = {}
        for name, part in self.parts.items():
            arrays |= part.arrays(f"{_PREFIX}{name}.", final)
        return arrays

    def resume(self, run: Run) -> None:
        for name, part in self.parts.items():
            part.resume(run, f"{_PREFIX}{name}.")


class Account:
    """One environment's dialogues under way. Each turn is `note_replies`, then `pay`."""

    def __init__(self, mixture: Mixture, sides: Sequence[Side]) -> None:
        self._mixture, self._sides = mixture, sides
        self._rows = [np.arange(len(side.status)) for side in sides]
        count, longest = sum(map(len, self._rows)), sides[0].codec.catalog.domain.max_turns
        self._history = np.zeros((count, longest, FEATURES), np.float32)
        self._lengths = np.zeros(count, np.int64)
        self._returns = np.zeros((count, len(mixture.parts)), np.float32)
        self._weights = np.array([x.settings.weight for x in mixture.parts.values()], np.float32)
        self._sights = list(map(Sight.of, sides, self._rows))

    def note_replies(self) -> None:
        self._turns = np.concatenate([*map(Sight.answered, self._sights, self._sides, self._rows)])

    def pay(
        self, rows: Ints, ended: NDArray[np.bool_], judged: Floats, transcripts: Sequence[Dialogue]
    ) -> Floats:
        """The reward of every row, of which only `rows` have played."""
        self._sights = list(map(Sight.of, self._sides, self._rows))
        following = np.concatenate([sight.state for sight in self._sights]) * ~ended[:, None]
        self._turns[:, -1] = ended
        self._history[rows, self._lengths[rows]] = turns = self._turns[rows]
        self._lengths[rows] += 1
        exchange = Exchange(
            turns, following[rows], ended[rows], self._finish(ended), judged[rows], transcripts
        )
        paid = np.zeros_like(self._returns)
        paid[rows] = np.stack([part.pay(exchange) for part in self._mixture.parts.values()], 1)
        self._returns += paid
        self._mixture.note_returns(self._returns[ended])
        self._returns[ended] = 0
        return paid @ self._weights

    def _finish(self, ended: NDArray[np.bool_]) -> Episodes:
        lengths, self._lengths = self._lengths[ended], self._lengths * ~ended
        dialogues, turns = np.nonzero(np.arange(self._history.shape[1]) < lengths[:, None])
        return Episodes(self._history[np.flatnonzero(ended)[dialogues], turns], lengths)
