"""Reward models fitted to choices between dialogues (Christiano et al. 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from duologue.engine.catalog import Catalog
from duologue.engine.records import Ints
from duologue.learn.rewards.choices import SHARES, Choice
from duologue.learn.rewards.part import SPREAD
from duologue.learn.rewards.turns import FEATURES, Episodes
from duologue.learn.rollout import Floats
from duologue.learn.supervised import descend

MEMBERS = 3
_WIDTH, _BATCH = 32, 32
_CARELESS = 0.1
"""The share of answers that are taken to be random."""
_FIT_STEPS = 400


@dataclass(frozen=True)
class Labels:
    episodes: Episodes
    """Each pair's two dialogues, one after the other."""
    shares: Floats
    """Of each preference, how much went to the first."""
    draws: Floats
    """`[pair, member]`: how often the pair is in the member's bootstrap sample."""

    def __len__(self) -> int:
        return len(self.shares)

    def __add__(self, other: "Labels") -> "Labels":
        return Labels(
            Episodes.join([self.episodes, other.episodes]),
            np.concatenate([self.shares, other.shares]),
            np.concatenate([self.draws, other.draws]),
        )

    def __getitem__(self, pairs: Ints) -> "Labels":
        both = np.stack([2 * pairs, 2 * pairs + 1], 1).ravel()
        return Labels(self.episodes[both], self.shares[pairs], self.draws[pairs])

    @classmethod
    def of(
        cls, episodes: Episodes, shares: Floats | Sequence[float], random: np.random.Generator
    ) -> "Labels":
        draws = random.poisson(size=(len(shares), MEMBERS))
        return cls(episodes, np.array(shares, np.float32), draws.astype(np.float32))

    @classmethod
    def chosen(
        cls, catalog: Catalog, choices: Sequence[Choice], random: np.random.Generator
    ) -> "Labels":
        made = [(each, share) for each in choices if (share := SHARES[each.better]) is not None]
        episodes = Episodes.recorded(catalog, [x for each, _ in made for x in (each.a, each.b)])
        return cls.of(episodes, [share for _, share in made], random)


class Ensemble(nn.Module):
    """Each member gives every turn a reward, and prefers the dialogue with the greater sum."""

    scales: Tensor

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.encode = nn.Linear(FEATURES, MEMBERS * _WIDTH)
        self.heads = nn.Parameter(torch.randn(MEMBERS, _WIDTH) / _WIDTH)
        self.register_buffer("scales", torch.zeros(MEMBERS))
        self.to(device)
        self.optimiser = torch.optim.Adam(self.parameters(), 3e-3, weight_decay=3e-3, fused=True)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.heads.device)

    def forward(self, turns: Floats) -> Tensor:
        """`[turn, member]`"""
        codes = self.encode(self.tensor(turns)).relu_().view(-1, MEMBERS, _WIDTH)
        return (codes * self.heads).sum(2)

    def returns(self, episodes: Episodes) -> Tensor:
        totals = self.heads.new_zeros(len(episodes), MEMBERS)
        return totals.index_add(0, self.tensor(episodes.owners), self(episodes.turns))

    @torch.no_grad()
    def reward(self, turns: Floats) -> Floats:
        return (self(turns) @ self.scales).numpy(force=True)

    def fit(self, labels: Labels, random: np.random.Generator, steps: int = 0) -> None:
        for _ in range(steps or max(_FIT_STEPS, len(labels) // 2)):
            batch = labels[random.integers(len(labels), size=_BATCH)]
            first, second = self.returns(batch.episodes).view(-1, 2, MEMBERS).unbind(1)
            chances = (1 - _CARELESS) * (first - second).sigmoid() + _CARELESS / 2
            shares = self.tensor(batch.shares)[:, None].expand_as(chances)
            loss = nn.functional.binary_cross_entropy(chances, shares, self.tensor(batch.draws))
            descend(self.optimiser, MEMBERS * loss)

    @torch.no_grad()
    def calibrate(self, labels: Labels) -> dict[str, float]:
        """Give the members one scale. Return their accuracy on the pairs that each never saw."""
        returns = self.returns(labels.episodes)
        self.scales = SPREAD / MEMBERS / (returns.std(0) + 1e-3)
        first, second = returns.numpy(force=True).reshape(-1, 2, MEMBERS).swapaxes(0, 1)
        shares = labels.shares[:, None]
        right = ((first > second) == (shares > 0.5))[(labels.draws == 0) & (shares != 0.5)]
        return {"accuracy": float(right.mean())} if right.size else {}

    @torch.no_grad()
    def most_disputed(self, episodes: Episodes, pairs: Ints) -> Ints:
        """The `[pair, 2]` dialogues, from those on which the members differ most."""
        first, second = self.returns(episodes)[self.tensor(pairs)].unbind(1)
        variance = (first - second).sigmoid().var(1).numpy(force=True)
        return pairs[np.argsort(-variance, kind="stable")]


def random_pairs(count: int, most: int, random: np.random.Generator) -> Ints:
    """Up to `most` different pairs of `count` things, each with its smaller number first.

    >>> sorted(random_pairs(3, 9, np.random.default_rng()).tolist())
    [[0, 1], [0, 2], [1, 2]]
    """
    total = count * (count - 1) // 2
    ranks = random.choice(total, min(most, total), replace=False)
    second = ((1 + np.sqrt(1 + 8 * ranks)) // 2).astype(np.int64)
    return np.stack([ranks - second * (second - 1) // 2, second], 1)
