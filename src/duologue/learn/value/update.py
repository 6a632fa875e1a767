"""The one Q update, and a network that learns by it from replayed turns."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.settings import Chance
from duologue.engine.records import Ints
from duologue.learn.learner import Positive, Weight
from duologue.learn.supervised import descend
from duologue.learn.value.replay import Replay, Transitions, joined
from duologue.nn.choices import Choices, Moves
from duologue.nn.values import QNetwork
from duologue.nn.weights import Parts, arrays_of, restore, stored
from duologue.runs.folder import Arrays, Run

_ROUND = 4
"""Minibatches whose targets are made at once, which is far quicker than one by one."""
_MARGIN = 0.2
"""By how much a shown action should beat every other, in units of the reward for a pass."""


def q_of(choices: Choices, value: Tensor, moves: Moves, scale: float = 1.0) -> Tensor:
    """Q in dueling form: the state's value, less how far each choice lies below the best."""
    best = choices.total(factor.amax(0) for factor in choices.factors)
    return value + scale * (choices.log_probability(moves) - best)


def q_error(
    choices: Choices, value: Tensor, moves: Moves, target: Tensor, scale: float = 1.0
) -> Tensor:
    return nn.functional.mse_loss(q_of(choices, value, moves, scale), target)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    updates: Annotated[int, Field(ge=1, le=1000)] = 16
    """Minibatches in an epoch."""
    batch: Annotated[int, Field(ge=1, le=4096)] = 128
    replay: Annotated[int, Field(ge=100, le=1_000_000)] = 20_000
    """How many turns a buffer holds."""
    learning_rate: Positive = 1.5e-3
    discount: Chance = 0.95
    exploration: Chance = 0.05
    """The chance of a random action, among those allowed."""
    target_rate: Annotated[float, Field(gt=0, le=1)] = 0.3
    """How far the target network moves towards the learning one after each round."""
    imitation: Weight = 1.0
    """The weight of a margin in favour of shown actions (Hester et al. 2018)."""


class QLearner:
    """Double Q-learning (van Hasselt et al. 2016). The steadier target network is the one kept."""

    def __init__(
        self, prefix: str, network: QNetwork, tuning: Tuning, random: np.random.Generator
    ) -> None:
        self.prefix, self.tuning, self.random = prefix, tuning, random
        self.online, self.target = network, deepcopy(network).requires_grad_(False)
        self.optimiser = torch.optim.Adam(network.parameters(), tuning.learning_rate, fused=True)
        self.replay = Replay(Transitions, tuning.replay)
        name = prefix.rstrip(".")
        self._replay_prefix = f"{name}_replay."
        self._learning: Parts = {f"{name}_online.": network, f"{name}_optimiser.": self.optimiser}

    def explore(self, states: np.ndarray) -> Ints:
        actions = self.online.best(states)
        if (straying := self.random.random(len(states)) < self.tuning.exploration).any():
            allowed = self.online.layout.allowed(states[straying])
            actions[straying] = (allowed * (1 + self.random.random(allowed.shape))).argmax(1)
        return actions

    def learn(self, plans: Replay[Transitions] | None = None) -> float:
        """An epoch's minibatches. Plans get a share in proportion to their number."""
        share = len(plans) / (len(plans) + len(self.replay)) if plans else 0
        for done in range(0, self.tuning.updates, _ROUND):
            batches = min(_ROUND, self.tuning.updates - done)
            planned = int(batches * self.tuning.batch * share)
            turns = self.replay.sample(batches * self.tuning.batch - planned, self.random)
            if plans:
                turns = joined([turns, plans.sample(planned, self.random)])
            error = self._learn_round(turns, batches)
        return error.item()

    def _learn_round(self, turns: Transitions, batches: int) -> Tensor:
        device, tuning = self.online.encode.weight.device, self.tuning
        state, action, reward, carry, after, shown = (torch.from_numpy(x).to(device) for x in turns)
        with torch.no_grad():
            best = self.online(after)[0].argmax(0)
            target = reward + carry * q_of(*_assess(self.target, after), (best,))
        imitating = tuning.imitation and turns.shown.any()
        for batch in (slice(first, None, batches) for first in range(batches)):
            choices, value = _assess(self.online, state[batch])
            loss = error = q_error(choices, value, (action[batch],), target[batch])
            if imitating:
                shortfall = _shortfall(choices.factors[0], action[batch])
                loss = error + tuning.imitation * (shortfall * shown[batch]).mean()
            descend(self.optimiser, loss)
        with torch.no_grad():
            for old, new in zip(self.target.parameters(), self.online.parameters(), strict=True):
                old.lerp_(new, tuning.target_rate)
        return error

    def arrays(self, final: bool, keep: int) -> Arrays:
        """A finished run keeps its last `keep` turns, so that learning more forgets less."""
        arrays = arrays_of(self.target, self.prefix)
        arrays |= self.replay.arrays(self._replay_prefix, keep if final else None)
        return arrays if final else arrays | stored(self._learning)

    def start_from(self, run: Run, same_domain: bool) -> None:
        for network in (self.online, self.target):
            restore(run, {self.prefix: network})
        self.replay = Replay(Transitions, self.tuning.replay)
        if same_domain:
            self.replay.load(run.load(self._replay_prefix)[0])

    def resume(self, run: Run) -> None:
        self.start_from(run, same_domain=True)
        restore(run, self._learning)


def _assess(network: QNetwork, states: Tensor) -> tuple[Choices, Tensor]:
    advantages, value = network(states)
    return Choices((advantages,), len(states)), value


def _shortfall(advantages: Tensor, actions: Tensor) -> Tensor:
    """By how much each action fails to beat all the others by the margin."""
    margins = torch.full_like(advantages, _MARGIN).scatter_(0, actions[None], 0.0)
    return (advantages + margins).amax(0) - advantages.gather(0, actions[None])[0]
