"""Sides that each treat the other as part of the world."""

from typing import ClassVar

import numpy as np

from duologue.agents.registry import Hardware, Role, load_agent
from duologue.engine.players import Player
from duologue.learn.game import Rewards
from duologue.learn.joint import Experience, Joint

_PHASE = 8
"""Steps for which one side learns while the other is frozen."""


class Independent(Joint):
    """Both learn at once, each by its own critic, from its own reward and the shared one."""

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        side, decisions = self.sides[role], experience.decisions(role)
        rewards = experience.rewards(role, "shared")
        advantages, returns = side.estimate(decisions, rewards, experience.ended())
        return side.improve(decisions, advantages, returns, self.entropy_weight(role, left))


class RLUser(Independent):
    """Only the user learns, against `--system`."""

    roles: ClassVar[tuple[Role, ...]] = ("user",)
    seconds = 60.0

    def opponent(self) -> Player:
        rule = load_agent("system", "rule", self.setup.only_domain(), Hardware())
        return (self.setup.system or rule).player


class IterDPL(Independent):
    """Liu and Lane 2017: the sides take turns to learn, each with a partner that holds still."""

    steps = 0

    def rewards(self, given: Rewards, left: float) -> dict[str, np.ndarray]:
        """The task's reward is the only one."""
        return super().rewards(given, left) | {"user": 0 * given.user, "system": 0 * given.system}

    def prepare(self, experience: Experience, left: float) -> None:
        self.steps += 1

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        active = "user" if self.steps // _PHASE % 2 else "system"
        return super().learn(role, experience, left) if role == active else {}
