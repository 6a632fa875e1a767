"""A policy's output: many small, independent choices in each dialogue."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

IMPOSSIBLE = -1e4
"""The logit of a masked option."""
_FEW = 8

Moves = tuple[Tensor, ...]
"""The option taken in each choice, factor by factor."""


@dataclass(frozen=True)
class Choices:
    factors: tuple[Tensor, ...]
    """Log-probabilities with the options on the first axis, where a softmax over few vectorises."""
    count: int
    """Of dialogues."""
    owners: Tensor | None = None
    """The dialogue of each choice, if they are packed. Else dialogues are the second axis."""

    def total(self, values: Iterable[Tensor]) -> Tensor:
        """Add up one value for each choice into one for each dialogue."""
        if self.owners is None:
            return torch.stack([each.reshape(self.count, -1).sum(1) for each in values]).sum(0)
        (packed,) = values
        return packed.new_zeros(self.count).index_add(0, self.owners, packed)

    def likeliest(self) -> Moves:
        return tuple(factor.max(0).indices for factor in self.factors)

    def sample(self, generator: torch.Generator) -> Moves:
        return tuple(sample_first_axis(factor, generator) for factor in self.factors)

    def log_probability(self, moves: Moves) -> Tensor:
        pairs = zip(self.factors, moves, strict=True)
        return self.total(factor.gather(0, taken[None])[0] for factor, taken in pairs)

    def entropy(self) -> Tensor:
        """The mean over dialogues."""
        return self.cross_entropy(factor.softmax(0) for factor in self.factors)

    def cross_entropy(self, targets: Iterable[Tensor]) -> Tensor:
        """Against a distribution for each choice; the mean over dialogues."""
        pairs = zip(targets, self.factors, strict=True)
        return (
            -torch.stack([(target * factor).sum() for target, factor in pairs]).sum() / self.count
        )


def sample_first_axis(log_probabilities: Tensor, generator: torch.Generator) -> Tensor:
    totals = log_probabilities.softmax(0)  # `exp` is slow where it underflows
    if len(totals) > _FEW:
        totals = totals.cumsum(0)
    else:  # over so few, adding whole rows is several times quicker
        for index in range(1, len(totals)):
            totals[index] += totals[index - 1]
    ticket = torch.rand(totals.shape[1:], generator=generator, device=totals.device)
    return (totals <= ticket * totals[-1] * (1 - 1e-6)).sum(0)
