"""Independent Q-learning, and WoLF policy hill-climbing on top of it.

A turn is many small choices, so Q is in duelling form: the critic's value, plus for each choice
how far its logit lies below the best one's. A warm start thus gives Q its first ranking.
"""

from collections import deque
from copy import deepcopy
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from duologue.agents.registry import Role
from duologue.learn.joint import Experience, Joint
from duologue.learn.learner import Setup
from duologue.learn.on_policy import ActorCritic, Decision, Trainee, Tuning
from duologue.learn.value.update import q_error
from duologue.nn.choices import Choices

_SCALE = 0.01
"""What a unit of logit is worth, in returns. Play is Boltzmann exploration at this temperature."""
_REPLAYED = 2
"""Rollouts. The other side keeps changing, so older experience would mislead."""
_WINNING, _LOSING = 0.05, 0.2
_AVERAGING = 0.05


class QTrainee(Trainee):
    def __init__(self, name: str, networks: ActorCritic, tuning: Tuning, setup: Setup) -> None:
        super().__init__(name, networks, tuning, setup)
        self.replay: deque[tuple[Decision, Tensor]] = deque(maxlen=_REPLAYED * tuning.horizon)

    def study(self, decisions: list[Decision], returns: np.ndarray) -> dict[str, float]:
        self.replay += zip(decisions, self.tensor(returns), strict=False)
        for index in self.shuffler.integers(
            len(self.replay), size=self.tuning.epochs * len(returns)
        ):
            decision, target = self.replay[index]
            choices, value, loss = self.assess(decision)
            error = q_error(choices, value, decision.moves, target, _SCALE)
            self.descend(error + loss)
        return {f"{self.name}_q_error": error.item()}

    def assess(self, decision: Decision) -> tuple[Choices, Tensor, Tensor | float]:
        """Q's logits and value, and any other loss."""
        choices, value = self.networks(decision.view, decision.insights)
        return choices, value, _SCALE * self.tie(decision, choices)


class IQL(Joint):
    trainee: ClassVar[type[Trainee]] = QTrainee

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        side, decisions = self.sides[role], experience.decisions(role)
        assert isinstance(side, QTrainee)
        # The critic's value is the greatest Q, so these are Peng's Q(lambda) targets.
        _, returns = side.estimate(
            decisions, experience.rewards(role, "shared"), experience.ended()
        )
        return side.study(decisions, returns)


class HillClimber(QTrainee):
    """Its policy is apart from Q, and climbs towards Q's best choice: slowly where it wins."""

    def __init__(self, name: str, networks: ActorCritic, tuning: Tuning, setup: Setup) -> None:
        networks.q = deepcopy(networks.policy)
        super().__init__(name, networks, tuning, setup)
        self.mean_policy = deepcopy(networks.policy)
        self._compared: dict[int, list[tuple[Tensor, ...]]] = {}
        """By a decision's id, what the playing and the mean policy choose. It lasts for a step."""

    def warmed(self) -> None:
        super().warmed()
        for copy in (self.networks.get_submodule("q"), self.mean_policy):
            copy.load_state_dict(self.networks.policy.state_dict())

    def begin_step(self, left: float) -> None:
        super().begin_step(left)
        self._compared.clear()
        with torch.no_grad():
            pairs = zip(
                self.mean_policy.parameters(), self.networks.policy.parameters(), strict=True
            )
            for mean, now in pairs:
                mean.lerp_(now, _AVERAGING)

    def assess(self, decision: Decision) -> tuple[Choices, Tensor, Tensor | float]:
        policy, value = self.networks(decision.view, decision.insights)
        q, _ = self.networks.get_submodule("q")(decision.view)
        with torch.no_grad():
            if (key := id(decision)) not in self._compared:
                both = self.actor.policy, self.mean_policy
                self._compared[key] = [each(decision.view)[0].factors for each in both]
            targets = list(map(climb, q.factors, *self._compared[key]))
        return q, value, _SCALE * (policy.cross_entropy(targets) + self.tie(decision, policy))

    def kept(self) -> dict[str, nn.Module]:
        return super().kept() | {"q": self.networks.get_submodule("q"), "mean": self.mean_policy}


def climb(q: Tensor, policy: Tensor, mean_policy: Tensor) -> Tensor:
    """Bowling and Veloso 2002: one step of WoLF-PHC for each choice, with options on axis 0."""
    chances = policy.softmax(0)
    winning = ((chances - mean_policy.softmax(0)) * q).sum(0, keepdim=True) > 0
    step = torch.where(winning, _WINNING, _LOSING)
    return (chances * (1 - step)).scatter_add(0, q.max(0, keepdim=True).indices, step)


class WolfPHC(IQL):
    """Papangelis et al. 2019, with networks in place of its tables."""

    trainee: ClassVar[type[Trainee]] = HillClimber
