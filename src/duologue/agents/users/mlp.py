"""A small user for reinforcement learning: MADPL's MLP, with its weights shared across tokens."""

import torch
from torch import Tensor, nn

from duologue.agents.users.neural import Inputs, Shape, TokenPolicy
from duologue.agents.users.tokens import CHOICES, SILENT, THIS_TURN
from duologue.nn.choices import IMPOSSIBLE

_RETICENCE = 2.0


class MLP(TokenPolicy):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        width = shape.width
        self.encode = nn.Linear(THIS_TURN, width)
        self.summarise = nn.Linear(width, width)
        self.broadcast = nn.Linear(width, width)
        self.head = nn.Linear(width, len(CHOICES))
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.zero_()[SILENT] = _RETICENCE

    def read(self, inputs: Inputs, hint: Tensor) -> tuple[Tensor, Tensor]:
        flags, barred, owners = inputs.packed
        codes = self.encode(flags).relu_()
        pooled = codes.new_zeros(len(hint), codes.shape[1]).index_add_(0, owners, codes).log1p()
        summary = (self.summarise(pooled) + hint).relu_()
        hidden = self.broadcast(summary).index_select(0, owners).add_(codes).relu_()
        logits = torch.addmm(self.head.bias[:, None], self.head.weight, hidden.T)
        return logits + barred * IMPOSSIBLE, summary
