"""Deep Dyna-Q's world model (Peng et al. 2018): the user's next acts, the reward and the end."""

import numpy as np
import torch
from torch import Tensor, nn

from duologue.agents.registry import Hardware
from duologue.agents.systems.actions import LAYOUT
from duologue.agents.users.learned import PREFIX, LearnedUser, check_version
from duologue.agents.users.mlp import MLP
from duologue.agents.users.neural import NeuralModel, Shape
from duologue.domain.schema import Domain
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, TURN_REWARD
from duologue.engine.records import Ints
from duologue.nn.weights import restore
from duologue.runs.folder import Run

SITUATION = LAYOUT.whole + LAYOUT.actions + LAYOUT.item_actions + LAYOUT.item
REPEATS = 3
"""For how many turns back the forecast knows whether the reply was a repeat."""
_WIDTH = 48
_RARE = 4.0
"""The weight of what happens once in a dialogue, against what happens in each turn."""


class WorldModel(nn.Module):
    """One reading of the user's tokens serves both its acts and the forecast of the reply.

    A reward is forecast as a share of the range seen so far, where a sigmoid can settle on the
    exact value. A plain regression wavers by more than the values of two actions differ.
    """

    ranges: Tensor
    """`[whether the turn is the last, least or greatest]`, in units of the reward for a pass."""

    def __init__(self) -> None:
        super().__init__()
        self.speaker = MLP(Shape(width=_WIDTH), 0.0)
        inputs = _WIDTH + SITUATION + REPEATS
        self.heads = nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(True), nn.Linear(_WIDTH, 3))
        endings = torch.tensor([[0.0, 0.0], [FAIL_REWARD, PASS_REWARD]])
        self.register_buffer("ranges", (endings + TURN_REWARD) / PASS_REWARD)

    def forecast(self, summary: Tensor, situations: Tensor) -> tuple[Tensor, Tensor]:
        """The chance of an end, and the rewards as `[turn, whether it is the last]`."""
        chances = self.heads(torch.cat([summary, situations], 1)).sigmoid()
        return chances[:, 2], torch.lerp(self.ranges[:, 0], self.ranges[:, 1], chances[:, :2])

    def forecast_loss(
        self, summary: Tensor, situations: Tensor, rewards: Tensor, ended: Tensor
    ) -> Tensor:
        last, (least, greatest) = ended.long(), self.ranges.T
        least.scatter_reduce_(0, last, rewards, "amin")
        greatest.scatter_reduce_(0, last, rewards, "amax")
        shares = (rewards - least[last]) / (greatest - least + 1e-6)[last]
        targets = torch.stack([shares, shares, ended], 1)
        weights = torch.stack([~ended, ended * _RARE, torch.full_like(shares, _RARE)], 1)
        logits = self.heads(torch.cat([summary, situations], 1))
        losses = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return (losses * weights).sum(1).mean()


def situations(states: np.ndarray, actions: Ints) -> np.ndarray:
    """The dialogue's features, the kind of action, and the features of the slot that it is on."""
    rows, on_slot = np.arange(len(states)), actions >= LAYOUT.actions
    slots, moves = np.divmod((actions - LAYOUT.actions) * on_slot, LAYOUT.item_actions)
    found = np.zeros((len(states), SITUATION), np.float32)
    found[:, : LAYOUT.whole] = states[:, : LAYOUT.whole]
    found[rows, LAYOUT.whole + np.where(on_slot, LAYOUT.actions + moves, actions)] = 1
    found[:, -LAYOUT.item :] = LAYOUT.items(states)[rows, slots] * on_slot[:, None]
    return found


def load(run: Run, domain: Domain, hardware: Hardware) -> LearnedUser:
    check_version(run)
    model = WorldModel()
    restore(run, {PREFIX: model})
    return LearnedUser(NeuralModel(model.speaker, 1.0, hardware), mindful=False)
