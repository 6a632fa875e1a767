"""The one policy gradient for sequences, whether their steps are words or latent choices."""

import torch
from torch import Tensor


def policy_gradient_loss(
    log_probabilities: Tensor, advantages: Tensor, anchor: Tensor | None = None, tie: float = 0.0
) -> Tensor:
    """REINFORCE on fresh samples, as a mean over rows.

    `log_probabilities` is `[row, step]`, with zero for padding; `advantages` is that or `[row]`.
    `anchor` holds another model's for the same steps, and `tie` weighs the KL divergence from it.
    """
    if advantages.ndim == 1:
        advantages = advantages[:, None]
    if anchor is not None:
        drift = (log_probabilities - anchor).detach()
        advantages = advantages - tie * drift.flip(1).cumsum(1).flip(1)
    return -(log_probabilities * advantages.detach()).sum(1).mean()


def against_siblings(rewards: Tensor, copies: int) -> Tensor:
    """Each reward less the mean of the other samples for its input, which lie beside it.

    >>> against_siblings(torch.tensor([1.0, 0.0, 5.0, 5.0]), 2).tolist()
    [1.0, -1.0, 0.0, 0.0]
    """
    groups = torch.unflatten(rewards, 0, (-1, copies))
    return ((groups - groups.mean(1, keepdim=True)) * copies / (copies - 1)).flatten(0, 1)


def discounted(rewards: Tensor, discount: float) -> Tensor:
    """The return from each step of `[row, step]` on.

    >>> discounted(torch.tensor([[1.0, 0.0, 4.0]]), 0.5).tolist()
    [[2.0, 2.0, 4.0]]
    """
    returns = rewards.clone()
    for step in reversed(range(rewards.shape[1] - 1)):
        returns[:, step] += discount * returns[:, step + 1]
    return returns
