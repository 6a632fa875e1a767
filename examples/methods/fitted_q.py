"""Q-learning by least squares, with one linear function for each action of a whole reply."""

from dataclasses import dataclass

import numpy as np

from duologue.agents.systems.actions import LAYOUT, Repertoire
from duologue.agents.systems.values import ValuePlayer
from duologue.learn.learner import Learner, Positive
from duologue.learn.value.partners import RealUser, converse


@dataclass(frozen=True)
class Settings:
    ridge: Positive = 1.0


class Linear:
    def __init__(self, weights):
        self.weights = weights

    def values(self, states):
        allowed = LAYOUT.allowed(states)[:, : LAYOUT.actions]
        return np.where(allowed, states[:, : LAYOUT.whole] @ self.weights, -1)

    def best(self, states):
        return self.values(states).argmax(1)


class FittedQ(Learner):
    defaults, seconds = Settings(), 5

    def __init__(self, setup, settings, init):
        self.settings, self.q = settings, Linear(np.zeros((LAYOUT.whole, LAYOUT.actions)))
        self.repertoire = Repertoire(setup.only_domain(), compound=True)
        user = setup.users[0].player
        self.user = RealUser(setup.conditions, user, self.repertoire, 512, setup.start)
        self.random = np.random.default_rng([setup.conditions.seed, setup.start])
        if init:
            self.resume(init)

    def explore(self, states):
        values = self.q.values(states)
        return (values + self.random.gumbel(scale=0.05, size=values.shape)).argmax(1)

    def step(self, done):
        turns = converse(self.user, self.repertoire, 512, self.explore, discount=0.9)
        targets = turns.reward + turns.carry * self.q.values(turns.after).max(1)
        for action, weights in enumerate(self.q.weights.T):
            taken = turns.action == action
            x, y = turns.state[taken, : LAYOUT.whole], targets[taken]
            damping = self.settings.ridge * np.eye(LAYOUT.whole)
            weights += np.linalg.solve(x.T @ x + damping, x.T @ (y - x @ weights))
        return self.user.dialogues.take_tally()

    def arrays(self, final):
        return {"weights": self.q.weights}

    def resume(self, run):
        self.q = Linear(run.load()[0]["weights"])

    @staticmethod
    def load_player(run, role, domain, hardware):
        return ValuePlayer(Linear(run.load()[0]["weights"]), Repertoire(domain, compound=True))
