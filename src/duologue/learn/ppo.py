"""Proximal policy optimisation (Schulman et al. 2017) of a system, and its forerunners."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from duologue.agents.saved import saved_values
from duologue.agents.systems.policy import load_policy
from duologue.engine.judge import PASS_REWARD
from duologue.engine.observing import INSIGHTS
from duologue.engine.players import Absent, Player
from duologue.learn.learner import Learner, Setup, Step
from duologue.learn.on_policy import ActorCritic, Decision, Trainee, Tuning, generalised_advantages
from duologue.learn.rollout import Dialogues
from duologue.nn.hardware import side_by_side
from duologue.nn.policies import Shape, View, make_policy
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Tuning):
    pass


class Rollout(NamedTuple):
    decisions: list[Decision]
    advantages: np.ndarray
    returns: np.ndarray | None


class PPO(Learner):
    """Each step learns from the last rollout while it plays the next."""

    defaults: ClassVar[Settings] = Settings()
    changes_in_words: ClassVar[Mapping[str, Any]] = {"dialogues": 128, "horizon": 8}
    """Smaller rollouts learn more from each turn."""

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(Shape, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        setup.refuse_system()
        self.setup, self.settings, domain = setup, settings, setup.only_domain()
        policy = load_policy(init, domain) if init else make_policy(settings, domain)
        self.system = Trainee(
            "system", ActorCritic(policy, settings.width, INSIGHTS), settings, setup
        )
        self.rollout: Rollout | None = None
        self.meet([user.player for user in setup.users], setup.start)

    def meet(self, users: list[Player], start: int) -> None:
        conditions, rows = self.setup.conditions, self.settings.dialogues
        self.dialogues = Dialogues(conditions, users, Absent(), rows, start)

    def step(self, done: float) -> Step:
        left, last = 1 - done, self.rollout
        self.system.begin_step(left)
        self.rollout, diagnostics = side_by_side(
            lambda: self.collect(self.settings.shaping * left),
            lambda: self.system.improve(*last, self.settings.entropy * left) if last else {},
            self.setup.threads,
        )
        step = self.dialogues.take_tally()
        step.diagnostics = diagnostics
        return step

    def collect(self, shaping: float) -> Rollout:
        decisions, rewards, ends = [self.decide()], [], []
        for _ in range(self.settings.horizon):
            main, moves = (each.numpy(force=True) for each in decisions[-1].moves)
            self.dialogues.reply(main, moves)
            feedback = self.dialogues.end_turn()
            cost = self.settings.act_cost * np.count_nonzero(moves, 1).astype(np.float32)
            rewards.append((feedback.reward + shaping * feedback.progress - cost) / PASS_REWARD)
            ends.append(feedback.ended)
            decisions.append(self.decide())
        return self.estimate(decisions, np.stack(rewards), np.stack(ends))

    def estimate(self, decisions: list[Decision], rewards: np.ndarray, ends: np.ndarray) -> Rollout:
        return Rollout(decisions, *self.system.estimate(decisions, rewards, ends))

    def decide(self) -> Decision:
        view = View.of(self.dialogues.observe(), self.setup.device)
        return self.system.decide(view, self.dialogues.insights)

    def arrays(self, final: bool) -> Arrays:
        return self.system.arrays(final)

    def resume(self, run: Run) -> None:
        self.system.resume(run)


_UNLIMITED = 1e9
_PLAIN = Settings(dialogues=128, epochs=1, clip=_UNLIMITED, max_kl=_UNLIMITED)


class A2C(PPO):
    """Advantage actor-critic: one pass, with no limit on how far the policy moves."""

    defaults = replace(_PLAIN, horizon=8)


class Reinforce(PPO):
    """Williams 1992: the returns of finished dialogues, less their mean, and no critic."""

    defaults = replace(_PLAIN, horizon=24, gae_lambda=1.0, discount=0.9, learning_rate=1e-3)
    changes_in_words = {}  # a dialogue must end within a rollout to count

    def estimate(self, decisions: list[Decision], rewards: np.ndarray, ends: np.ndarray) -> Rollout:
        nothing = np.zeros((len(decisions), ends.shape[1]), np.float32)
        returns, _ = generalised_advantages(rewards, nothing, ends, self.settings)
        finished = np.logical_or.accumulate(ends[::-1])[::-1]
        baseline = returns[finished].mean() if finished.any() else 0
        return Rollout(decisions, (returns - baseline) * finished, None)
