"""NUS (Kreyssig et al. 2018): an RNN reads each turn's goal features, and a decoder says the acts.

The paper's vector has a place for each slot of one domain. Pooling the tokens gives the same
facts (the system's acts, open requests, contradictions, constraints) for any domain.
"""

import torch
from torch import Tensor, nn

from duologue.agents.users.neural import Inputs, Shape, UserNetwork, certain, over_turns
from duologue.agents.users.tokens import CHOICES, THIS_TURN
from duologue.nn.decoder import ActDecoder


class NUS(UserNetwork):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        width = self.state_size = shape.width
        self.embed = nn.Sequential(nn.Linear(THIS_TURN, width, bias=False), nn.Dropout(dropout))
        self.history = nn.GRU(width, width, batch_first=True)
        self.decoder = ActDecoder(width, len(CHOICES))

    def read(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """A code for each token, and one for the turn. Earlier turns are the RNN's to remember."""
        keys = self.embed(inputs.flags[..., :THIS_TURN])
        return keys, keys.relu().sum(1).log1p()

    def loss(self, inputs: Inputs, labels: Tensor, lengths: list[int]) -> Tensor:
        keys, turns = self.read(inputs)
        intent = over_turns(self.history, turns, lengths)
        return self.decoder.loss(intent, keys, inputs.allowed, labels)

    def choose(
        self, inputs: Inputs, state: Tensor, temperature: float, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        keys, turn = self.read(inputs)
        state = self.history(turn[:, None], state[None])[1][0]
        chosen = self.decoder.sample(state, keys, inputs.allowed, temperature, generator)
        return certain(chosen), state
