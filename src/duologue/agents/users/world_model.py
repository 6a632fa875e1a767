"""Deep Dyna-Q's world model (Peng et al. 2018): the user's next acts, the reward and the end."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from duologue.agents.registry import Hardware
from duologue.agents.systems.actions import LAYOUT
from duologue.agents.users.learned import PREFIX, LearnedUser, check_version
from duologue.agents.users.mlp import MLP
from duologue.agents.users.neural import NeuralModel, Shape
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

SITUATION = LAYOUT.whole + LAYOUT.actions + LAYOUT.item_actions + LAYOUT.item
_WIDTH = 48


class Forecast(NamedTuple):
    end: Tensor
    """The logit that this reply is the last."""
    last_reward: Tensor
    """The reward if it is, and `reward` if it is not."""
    reward: Tensor


class WorldModel(nn.Module):
    """One reading of the user's tokens serves both its acts and the forecast of the reply."""

    def __init__(self) -> None:
        super().__init__()
        self.speaker = MLP(Shape(width=_WIDTH), 0.0)
        self.heads = nn.Sequential(
            nn.Linear(_WIDTH + SITUATION, _WIDTH), nn.ReLU(True), nn.Linear(_WIDTH, 3)
        )

    def forecast(self, summary: Tensor, situations: Tensor) -> Forecast:
        return Forecast(*self.heads(torch.cat([summary, situations], 1)).unbind(1))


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
    load_arrays(model := WorldModel(), run.load(PREFIX)[0], run.folder)
    return LearnedUser(NeuralModel(model.speaker, 1.0, hardware), mindful=False)
