"""TUS (Lin et al. 2021): a transformer reads the tokens, and picks a source of value for each.

The paper lays three turns' tokens end to end. Here each token carries its own last two turns,
which tells the network as much in a third of the length.
"""

import torch
from torch import Tensor, nn

from duologue.agents.users.neural import Inputs, Shape, TokenPolicy
from duologue.agents.users.tokens import CHOICES, FLAGS, RANDOM, SERVICE_NUMBER, SERVICE_NUMBERS
from duologue.nn.choices import IMPOSSIBLE

_HEADS = 4
_RANDOM_WEIGHT = 0.2
"""A value from nowhere is mostly a slip of the labels, so it counts for less."""


class TUS(TokenPolicy):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.embed = nn.Linear(FLAGS, shape.width)
        self.summary = nn.Parameter(torch.zeros(1, 1, shape.width))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(
                shape.width, _HEADS, 2 * shape.width, dropout, batch_first=True, norm_first=True
            )
            for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)
        self.choice_head = nn.Linear(shape.width, len(CHOICES))
        self.service_head = nn.Linear(shape.width, SERVICE_NUMBERS)

    def encode(self, inputs: Inputs, hint: Tensor) -> tuple[Tensor, Tensor]:
        """Logits as `[turn, token, choice]`, and a summary of each turn."""
        hidden = self.embed(inputs.flags) + hint[:, None]
        hidden = torch.cat([self.summary.expand(len(hidden), -1, -1), hidden], 1)
        padding = nn.functional.pad(~inputs.real, (1, 0))
        for block in self.blocks:
            hidden = block(hidden, src_key_padding_mask=padding)
        hidden = self.norm(hidden)
        logits = self.choice_head(hidden[:, 1:]).masked_fill(~inputs.allowed, IMPOSSIBLE)
        return logits, hidden[:, 0]

    def read(self, inputs: Inputs, hint: Tensor) -> tuple[Tensor, Tensor]:
        logits, summary = self.encode(inputs, hint)
        return logits[inputs.real].T, summary

    def loss(self, inputs: Inputs, labels: Tensor, lengths: list[int]) -> Tensor:
        logits, summary = self.encode(inputs, inputs.hints @ self.hint)
        errors = nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
        errors = errors * torch.where(labels == RANDOM, _RANDOM_WEIGHT, 1.0)
        numbers = inputs.flags[..., SERVICE_NUMBER : SERVICE_NUMBER + SERVICE_NUMBERS]
        addressed = (numbers * (labels > 0)[..., None]).amax(1)
        service_errors = nn.functional.binary_cross_entropy_with_logits(
            self.service_head(summary), addressed, reduction="none"
        )
        return errors.sum(1) + service_errors.sum(1)
