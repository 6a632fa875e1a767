"""D3Q's discriminator, which tells real turns from planned ones."""

import numpy as np
import torch
from torch import Tensor, nn

from duologue.agents.systems.actions import LAYOUT
from duologue.agents.users.world_model import SITUATION, situations
from duologue.learn.supervised import descend
from duologue.learn.value.replay import Replay, Transitions
from duologue.nn.weights import Parts

_INPUTS = SITUATION + LAYOUT.whole + LAYOUT.item + 2
_WIDTH, _RATE, _UPDATES, _BATCH = 64, 3e-3, 3, 64
_FIRST_UPDATES = 60
"""Untrained, it could tell nothing apart, and so would let everything through."""


class Discriminator:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        layers = nn.Linear(_INPUTS, _WIDTH), nn.ELU(), nn.Linear(_WIDTH, 1)
        self._network = nn.Sequential(*layers).to(device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), _RATE, fused=True)
        self.parts: Parts = {
            "discriminator.": self._network,
            "discriminator_optimiser.": self._optimiser,
        }

    def assess(
        self, planned: Transitions, real: Replay[Transitions], random: np.random.Generator
    ) -> np.ndarray:
        """Learn a little more, then give the chance that each planned turn is real."""
        updates = _UPDATES if self._optimiser.state else _FIRST_UPDATES
        fakes, count = self._read(planned), updates * _BATCH
        drawn = fakes[random.integers(len(fakes), size=count)]
        labels = (torch.arange(2 * _BATCH, device=self._device) < _BATCH).float()
        reals = self._read(real.sample(count, random))
        for pair in zip(reals.chunk(updates), drawn.chunk(updates), strict=True):
            logits = self._network(torch.cat(pair))[:, 0]
            descend(self._optimiser, nn.functional.binary_cross_entropy_with_logits(logits, labels))
        with torch.no_grad():
            return self._network(fakes)[:, 0].sigmoid().numpy(force=True)

    def _read(self, turns: Transitions) -> Tensor:
        """The situation, and what came of it."""
        going = turns.carry[:, None] > 0
        whole, slots = turns.after[:, : LAYOUT.whole], np.log1p(LAYOUT.items(turns.after).sum(1))
        outcome = whole * going, slots * going, turns.reward[:, None], going
        inputs = np.concatenate([situations(turns.state, turns.action), *outcome], 1)
        return torch.from_numpy(inputs).to(self._device)
