"""Rewards for being hard to tell from the system in people's dialogues."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.domain.jsonl import hold_dialogues
from duologue.errors import InputError
from duologue.learn.learner import Positive, Setup, Weight
from duologue.learn.rewards.part import SPREAD, Learned, Weighted
from duologue.learn.rewards.turns import FEATURES, STATE, Episodes, Exchange
from duologue.learn.rollout import Floats
from duologue.learn.supervised import descend

_BATCH = 64
"""Dialogues of each kind."""
_DISCOUNT = 0.99
_TURN_SPREAD = SPREAD / 4


@dataclass(frozen=True, kw_only=True)
class Settings(Weighted):
    width: Annotated[int, Field(ge=1, le=1024)] = 32
    learning_rate: Positive = 3e-3
    decay: Weight = 0.02
    broken_off: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The share of its negative examples that are people's dialogues, cut short.

    Style alone gives a learner's dialogues away, so these are what teach it that endings matter.
    """


class Scorer(nn.Module):
    """The higher its score, the more human. It keeps the mean and deviation of the learner's."""

    moments: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("moments", torch.tensor([0.0, 1.0]))

    def standardise(self, scores: Tensor) -> Floats:
        return ((scores - self.moments[0]) / self.moments[1]).numpy(force=True)


class Adversarial(Learned):
    """After each step of the learner, the scorer learns from the dialogues that it has played."""

    defaults: ClassVar[Settings] = Settings()
    kind: ClassVar[type["DialogueScorer | TurnScorer"]]
    network: Scorer

    def __init__(self, setup: Setup, settings: Settings, source: str) -> None:
        network = self.kind(settings.width).to(setup.device)
        optimiser = torch.optim.Adam(
            network.parameters(), settings.learning_rate, weight_decay=settings.decay, fused=True
        )
        super().__init__(setup, settings, network, optimiser)
        self.people, self.played = _people(setup, source), list[Episodes]()
        self.broken_off = self.people.cut_short(self.random)

    def scores(self, episodes: Episodes) -> Tensor:
        raise NotImplementedError

    def sample(self, episodes: Episodes) -> Tensor:
        return self.scores(episodes[self.random.integers(len(episodes), size=_BATCH)])

    def learn(self, done: float) -> dict[str, float]:
        if sum(map(len, self.played)) < _BATCH // 4:
            return {}
        played, self.played = Episodes.join(self.played), []
        softplus, share = nn.functional.softplus, self.settings.broken_off
        for _ in range(-(-len(played) // (2 * _BATCH))):
            human, own, cut = map(self.sample, (self.people, played, self.broken_off))
            fakes = (1 - share) * softplus(own).mean() + share * softplus(cut).mean()
            descend(self.optimiser, softplus(-human).mean() + fakes)
        with torch.no_grad():
            own = self.scores(played)
            self.network.moments = torch.stack([own.mean(), own.std() + 0.1])
        return {"accuracy": ((human > 0).float().mean() + (own < 0).float().mean()).item() / 2}


class DialogueScorer(Scorer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encode, self.head = nn.Linear(FEATURES, width), nn.Linear(2 * width, 1)

    def forward(self, turns: Tensor, lengths: Tensor) -> Tensor:
        codes = self.encode(turns).relu_()
        pooled = torch.segment_reduce(codes, "max", lengths=lengths)
        return self.head(torch.cat([pooled, codes[lengths.cumsum(0) - 1]], 1))[:, 0]


class Discriminator(Adversarial):
    """It scores a whole dialogue, and pays at its end (Liu and Lane 2018)."""

    kind = DialogueScorer

    def scores(self, episodes: Episodes) -> Tensor:
        return self.network(self.tensor(episodes.turns), self.tensor(episodes.lengths))

    @torch.no_grad()
    def pay(self, exchange: Exchange) -> Floats:
        if not len(exchange.finished):
            return exchange.at_the_end([])
        self.played.append(exchange.finished)
        return exchange.at_the_end(
            SPREAD * self.network.standardise(self.scores(exchange.finished))
        )


class TurnScorer(Scorer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.worth, self.potential = (
            nn.Sequential(nn.Linear(inputs, width), nn.ReLU(True), nn.Linear(width, 1))
            for inputs in (FEATURES, STATE)
        )

    def forward(self, turns: Tensor, following: Tensor) -> Tensor:
        later = _DISCOUNT * self.potential(following) * (1 - turns[:, -1:])
        return (self.worth(turns) + later - self.potential(turns[:, :STATE]))[:, 0]


class GDPL(Adversarial):
    """It pays each turn its worth, plus the gain in a state's potential (Takanobu et al. 2019)."""

    kind = TurnScorer

    def scores(self, episodes: Episodes) -> Tensor:
        turns = self.tensor(episodes.turns)
        return self.network(turns, turns[:, :STATE].roll(-1, 0))

    @torch.no_grad()
    def pay(self, exchange: Exchange) -> Floats:
        self.played.append(exchange.finished)
        scores = self.network(self.tensor(exchange.turns), self.tensor(exchange.following))
        return _TURN_SPREAD * self.network.standardise(scores)


def _people(setup: Setup, source: str) -> Episodes:
    """The dialogues in a file, or else those that the domains have to learn from."""
    if source:
        dialogues = hold_dialogues(source)
        setup.sources.append(f"{Path(source).name} ({len(dialogues):,} dialogues)")
        people = Episodes.recorded(setup.catalogs[0], dialogues)
    else:
        parts = [Episodes.recorded(each, found.training) for each, found in setup.lessons("")]
        people = Episodes.join(parts)
    if not people.turns.size:
        raise InputError(f"{source} holds no turns; give a file of dialogues with their acts")
    return people[np.flatnonzero(people.lengths)]
