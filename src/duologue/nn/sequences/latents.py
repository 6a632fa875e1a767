"""A latent variable between a context and its words. Figures are per row."""

from math import log, pi
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Gaussian(NamedTuple):
    """Each is `[row, size]`."""

    mean: Tensor
    log_variance: Tensor

    def sample(self, generator: torch.Generator | None = None) -> Tensor:
        """Gradients pass through it. Detach it for a policy gradient."""
        noise = torch.randn(self.mean.shape, generator=generator, device=self.mean.device)
        return self.mean + noise * (self.log_variance / 2).exp()

    def mode(self) -> Tensor:
        return self.mean

    def log_probability(self, value: Tensor) -> Tensor:
        squares = (value - self.mean) ** 2 * (-self.log_variance).exp()
        return -(squares + self.log_variance + log(2 * pi)).sum(1) / 2

    def kl(self, prior: "Gaussian | None" = None) -> Tensor:
        """From the prior, which by default is the standard normal."""
        mean, log_variance = prior or (0.0, torch.zeros_like(self.mean))
        ratio = self.log_variance - log_variance
        return (ratio.exp() + (self.mean - mean) ** 2 * (-log_variance).exp() - 1 - ratio).sum(
            1
        ) / 2


class Categorical(NamedTuple):
    """Values are one-hot, and like the chances are `[row, variable, class]`."""

    log_chances: Tensor

    def sample(self, generator: torch.Generator | None = None) -> Tensor:
        return self._one_hot(self._perturbed(generator))

    def relaxed(self, temperature: float = 1.0, hard: bool = False) -> Tensor:
        """A Gumbel-softmax sample, which gradients pass through. A `hard` one is one-hot."""
        soft = (self._perturbed(None) / temperature).softmax(2)
        return self._one_hot(soft) + (soft - soft.detach()) if hard else soft

    def mode(self) -> Tensor:
        return self._one_hot(self.log_chances)

    def log_probability(self, value: Tensor) -> Tensor:
        return (self.log_chances * value).sum((1, 2))

    def kl(self, prior: "Categorical | None" = None) -> Tensor:
        """From the prior, which by default is uniform."""
        other = prior.log_chances if prior else -log(self.log_chances.shape[2])
        return (self.log_chances.exp() * (self.log_chances - other)).sum((1, 2))

    def _perturbed(self, generator: torch.Generator | None) -> Tensor:
        waits = torch.empty_like(self.log_chances).exponential_(generator=generator)
        return self.log_chances - waits.clamp(min=1e-20).log()

    def _one_hot(self, scores: Tensor) -> Tensor:
        return nn.functional.one_hot(scores.argmax(2), scores.shape[2]).float()


class GaussianHead(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.layer = nn.Linear(inputs, 2 * size)

    def forward(self, features: Tensor) -> Gaussian:
        mean, log_variance = self.layer(features).chunk(2, 1)
        return Gaussian(mean, log_variance.clamp(-10, 10))


class CategoricalHead(nn.Module):
    def __init__(self, inputs: int, variables: int, classes: int) -> None:
        super().__init__()
        self.classes, self.layer = classes, nn.Linear(inputs, variables * classes)

    def forward(self, features: Tensor) -> Categorical:
        return Categorical(self.layer(features).unflatten(1, (-1, self.classes)).log_softmax(2))
