"""A reward learnt from choices between dialogues: those in a file, or a simulated person's."""

from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from duologue.errors import InputError
from duologue.learn.learner import Setup
from duologue.learn.rewards.choices import read_choices
from duologue.learn.rewards.ensemble import Ensemble, Labels, random_pairs
from duologue.learn.rewards.part import Learned, Weighted
from duologue.learn.rewards.turns import Episodes, Exchange
from duologue.learn.rollout import Floats
from duologue.runs.folder import Arrays, Run

_ASKING = 0.8
"""The share of the run over which questions are spread, most of them early."""
_CANDIDATES = 10
"""Pairs weighed for each that is asked about."""
_FEWEST = 32
"""Dialogues to choose pairs among."""


@dataclass(frozen=True, kw_only=True)
class Settings(Weighted):
    simulated: Annotated[int, Field(ge=0, le=100_000)] = 0
    """How many pairs of the learner's dialogues the judge is asked to choose between."""
    active: bool = True
    """Whether it asks where the ensemble disagrees most, or at random."""


class Preferences(Learned):
    defaults: ClassVar[Settings] = Settings()
    network: Ensemble

    def __init__(self, setup: Setup, settings: Settings, source: str) -> None:
        ensemble = Ensemble(setup.device)
        super().__init__(setup, settings, ensemble, ensemble.optimiser)
        choices = list(read_choices(source)) if source else []
        resampler = np.random.default_rng(setup.conditions.seed)  # the same when a run resumes
        self.labels = Labels.chosen(setup.catalogs[0], choices, resampler)
        self.given, self.figures = len(self.labels), dict[str, float]()
        if self.given:
            setup.sources.append(f"{Path(source).name} ({self.given:,} choices)")
            ensemble.fit(self.labels, self.random)
            self.figures = ensemble.calibrate(self.labels)
        elif source:
            raise InputError(f"{source} holds no choice, or only skips; choose between some pairs")
        elif not settings.simulated:
            raise InputError(
                "preferences needs choices: give preferences:FILE, or preferences:simulated=1000"
            )
        self.played: list[Episodes] = []
        self.merits: list[np.ndarray] = []
        """The simulated person prefers a pass to a failure, and the shorter of two passes."""

    def pay(self, exchange: Exchange) -> Floats:
        if len(self.labels) < self.given + self.settings.simulated:
            last, lengths = exchange.judged[exchange.ended], exchange.finished.lengths
            self.played.append(exchange.finished)
            self.merits.append((last > 0) / lengths)
        return self.network.reward(exchange.turns)

    def learn(self, done: float) -> dict[str, float]:
        allowed = ceil(self.settings.simulated * min(sqrt(done / _ASKING), 1))
        due = self.given + allowed - len(self.labels)
        if due > 0 and sum(map(len, self.played)) >= _FEWEST:
            self.labels += (answers := self.ask(due))
            self.network.fit(self.labels, self.random, steps=len(answers))
            self.figures = self.network.calibrate(self.labels)
        return self.figures | {"choices": len(self.labels)}

    def ask(self, count: int) -> Labels:
        played, merits = Episodes.join(self.played), np.concatenate(self.merits)
        self.played, self.merits = [], []
        pairs = random_pairs(len(played), _CANDIDATES * count, self.random)
        if self.settings.active:
            pairs = self.network.most_disputed(played, pairs)
        first, second = merits[pairs[:count]].T
        shares = (1 + np.sign(first - second)) / 2
        return Labels.of(played[pairs[:count].ravel()], shares, self.random)

    def arrays(self, prefix: str, final: bool) -> Arrays:
        arrays, labels = super().arrays(prefix, final), self.labels
        if final or not self.settings.simulated:
            return arrays
        kept = vars(labels.episodes) | {"shares": labels.shares, "draws": labels.draws}
        return arrays | {f"{prefix}labels.{name}": array for name, array in kept.items()}

    def resume(self, run: Run, prefix: str) -> None:
        super().resume(run, prefix)
        if kept := run.load(f"{prefix}labels.")[0]:
            episodes = Episodes(kept["turns"], kept["lengths"])
            self.labels = Labels(episodes, kept["shares"], kept["draws"])
        if len(self.labels):
            self.figures = self.network.calibrate(self.labels)
