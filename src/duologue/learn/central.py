"""Sides that act on their own views, but learn from a critic that sees the joint state."""

import numpy as np
import torch
from torch import nn

from duologue.agents.registry import Role
from duologue.agents.users.tokens import THIS_TURN
from duologue.engine.features import DIALOGUE_FEATURES
from duologue.engine.players import Player
from duologue.errors import InputError
from duologue.learn.game import STATE_SIZE
from duologue.learn.joint import Experience, Joint, Settings
from duologue.learn.learner import Setup
from duologue.learn.on_policy import generalised_advantages
from duologue.nn.policies import View
from duologue.nn.weights import Parts, restore, stored
from duologue.runs.folder import Arrays, Run


class CRL(Joint):
    """One critic judges the sum of all rewards, and both actors follow its advantage."""

    judged: tuple[str, ...] = ("user", "system", "shared")

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        layers = (
            nn.Linear(STATE_SIZE, 64),
            nn.ReLU(),
            nn.Linear(64, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )
        self.critic = nn.Sequential(*layers).to(setup.device)
        self.optimiser = torch.optim.Adam(self.critic.parameters(), fused=True)
        self._parts: Parts = {"critic.": self.critic, "optimiser.": self.optimiser}

    def prepare(self, experience: Experience, left: float) -> None:
        side = self.sides["user"]
        states = side.tensor(np.stack([turn.state for turn in experience]))
        with torch.no_grad():
            values = self.critic(states)[..., 0].numpy(force=True)
        self.advantages, returns = generalised_advantages(
            experience.rewards(*self.judged), values, experience.ended(), self.settings
        )
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * left
        for turn in side.shuffler.permutation(len(returns)).tolist():
            self.optimiser.zero_grad()
            error = nn.functional.mse_loss(
                self.critic(states[turn])[:, 0], side.tensor(returns[turn])
            )
            error.backward()  # type: ignore[no-untyped-call]
            self.optimiser.step()

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        entropy = self.entropy_weight(role, left)
        return self.sides[role].improve(experience.decisions(role), self.advantages, None, entropy)

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | ({} if final else stored(self._parts))

    def resume(self, run: Run) -> None:
        super().resume(run)
        restore(run, self._parts)


class MADPL(CRL):
    """Takanobu et al. 2020: a side follows its role's advantage plus the shared reward's."""

    judged = ("shared",)

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        side, decisions = self.sides[role], experience.decisions(role)
        own, returns = side.estimate(decisions, experience.rewards(role), experience.ended())
        return side.improve(
            decisions, own + self.advantages, returns, self.entropy_weight(role, left)
        )


class Centralised(CRL):
    """One agent in both seats: each half is told what the other sees. It cannot be deployed."""

    deployable = False

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        if settings.styles:
            raise InputError("centralised is a single agent, so it has no styles")
        super().__init__(setup, settings, init)

    def user_hints(self, state: np.ndarray) -> torch.Tensor:
        return self.sides["user"].tensor(state[:, THIS_TURN : THIS_TURN + DIALOGUE_FEATURES])

    def hinted(self, view: View, state: np.ndarray) -> View:
        return view._replace(hints=self.sides["system"].tensor(state[:, :THIS_TURN]))

    def players(self) -> dict[Role, Player]:
        return {}  # neither half can play with anyone else
