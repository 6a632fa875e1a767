"""Proximal policy optimisation (Schulman et al. 2017) of a system, from the judge's reward."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.registry import Role
from duologue.agents.settings import Chance
from duologue.agents.systems.policy import PREFIX, load_policy
from duologue.engine.judge import PASS_REWARD
from duologue.engine.observing import INSIGHTS
from duologue.errors import InputError
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.rollout import Dialogues
from duologue.nn.hardware import side_by_side
from duologue.nn.policies import Choices, Moves, Policy, Shape, View, make_policy
from duologue.nn.weights import arrays_of, load_arrays, load_optimiser, optimiser_arrays
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape):
    dialogues: Annotated[int, Field(ge=2, le=16384)] = 512
    """Played at once. One turn of all of them is a minibatch."""
    horizon: Annotated[int, Field(ge=1, le=256)] = 16
    """Turns of each that are collected for an update."""
    epochs: Annotated[int, Field(ge=1, le=100)] = 2
    learning_rate: Positive = 2e-3
    """It falls to zero over the budget, as do `entropy` and `shaping`."""
    entropy: Weight = 0.01
    shaping: Weight = 40.0
    """Extra reward for meeting a whole goal, paid part by part as the judge sees it met."""
    act_cost: Weight = 0.1
    """Charged in training for each slot spoken of, so that the policy says nothing idle."""
    clip: Positive = 0.2
    max_kl: Positive = 0.1
    """An update stops once the policy has moved this far from the one that played."""
    discount: Chance = 0.99
    gae_lambda: Chance = 0.8


class Minibatch(NamedTuple):
    view: View
    insights: Tensor
    moves: Moves
    log_probability: Tensor


class Rollout(NamedTuple):
    batches: list[Minibatch]
    advantages: Tensor
    returns: Tensor


class ActorCritic(nn.Module):
    """Only the critic sees the judge's insights, so the policy cannot learn to lean on the goal."""

    def __init__(self, policy: Policy, width: int) -> None:
        super().__init__()
        self.policy = policy
        self.critic = nn.Sequential(nn.Linear(width + INSIGHTS, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, view: View, insights: Tensor) -> tuple[Choices, Tensor]:
        choices, summary = self.policy(view)
        return choices, self.critic(torch.cat([summary, insights], 1))[:, 0]


class PPO:
    """Each step learns from the last rollout while a copy of the networks plays the next."""

    role: ClassVar[Role] = "system"
    defaults: ClassVar[Settings] = Settings()
    shape: ClassVar[type[Shape]] = Shape
    seconds: ClassVar[float] = 60.0

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        if setup.system:
            raise InputError("ppo trains a system and takes no --system; --init gives a warm start")
        if len(setup.catalogs) > 1:
            raise InputError("ppo plays one domain; name only one")
        domain, seed = setup.conditions.codec.catalog.domain, setup.conditions.seed
        self.settings, self.device, self.threads = settings, setup.device, setup.threads
        policy = load_policy(init, domain) if init else make_policy(settings, domain)
        self.learner = ActorCritic(policy, settings.width).to(self.device)
        self.actor = deepcopy(self.learner)
        self.optimiser = torch.optim.Adam(self.learner.parameters(), eps=1e-5, fused=True)
        self.dialogues = Dialogues(setup, settings.dialogues)
        self.generator = torch.Generator(self.device).manual_seed(seed + setup.start)
        self.shuffler = np.random.default_rng([seed, setup.start])
        self.rollout: Rollout | None = None

    def step(self, done: float) -> Step:
        left, last = 1 - done, self.rollout
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * left
        self.actor.load_state_dict(self.learner.state_dict())
        self.rollout, diagnostics = side_by_side(
            lambda: self.collect(self.settings.shaping * left),
            lambda: self.update(last, self.settings.entropy * left) if last else {},
            self.threads,
        )
        step = self.dialogues.take_tally()
        step.diagnostics = diagnostics
        return step

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @torch.no_grad()
    def collect(self, shaping: float) -> Rollout:
        settings = self.settings
        batches: list[Minibatch] = []
        values, rewards, ends = [], [], []
        while True:
            view = View.of(self.dialogues.observe(), self.device)
            insights = self.tensor(self.dialogues.insights)
            choices, value = self.actor(view, insights)
            values.append(value)
            if len(batches) == settings.horizon:
                break
            moves = choices.sample(self.generator)
            batches.append(Minibatch(view, insights, moves, choices.log_probability(moves)))
            main, slot_moves = (each.numpy(force=True) for each in moves)
            feedback = self.dialogues.step(main, slot_moves)
            cost = settings.act_cost * np.count_nonzero(slot_moves, 1).astype(np.float32)
            rewards.append((feedback.reward + shaping * feedback.progress - cost) / PASS_REWARD)
            ends.append(feedback.ended)
        estimates = torch.stack(values).numpy(force=True)
        advantages = generalised_advantages(
            np.stack(rewards), estimates, np.stack(ends), settings.discount, settings.gae_lambda
        )
        returns = advantages + estimates[:-1]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        return Rollout(batches, self.tensor(advantages), self.tensor(returns))

    def update(self, rollout: Rollout, entropy_weight: float) -> dict[str, float]:
        clip, parameters = self.settings.clip, list(self.learner.parameters())
        turns = len(rollout.batches)
        order = [self.shuffler.permutation(turns) for _ in range(self.settings.epochs)]
        for index in np.concatenate(order).tolist():
            batch, advantage = rollout.batches[index], rollout.advantages[index]
            choices, value = self.learner(batch.view, batch.insights)
            change = choices.log_probability(batch.moves) - batch.log_probability
            ratio, entropy = change.exp(), choices.entropy()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
            error = nn.functional.mse_loss(value, rollout.returns[index])
            kl = (ratio - 1 - change).mean().item()
            if kl > self.settings.max_kl:
                break
            self.optimiser.zero_grad()
            (error - gain - entropy_weight * entropy).backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            self.optimiser.step()
        return {"kl": kl, "entropy": entropy.item(), "value_error": error.item()}

    def arrays(self, final: bool) -> Arrays:
        policy = arrays_of(self.learner.policy, PREFIX)
        if final:
            return policy
        critic = arrays_of(self.learner.critic, "critic.")
        return policy | critic | optimiser_arrays(self.optimiser, "optimiser.")

    def resume(self, run: Run) -> None:
        load_arrays(self.learner.policy, run.load(PREFIX)[0], run.folder)
        load_arrays(self.learner.critic, run.load("critic.")[0], run.folder)
        load_optimiser(self.optimiser, run.load("optimiser.")[0])


def generalised_advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, discount: float, decay: float
) -> np.ndarray:
    """GAE over `[turn, dialogue]`. `values` has one more turn, from which the last is estimated.

    >>> generalised_advantages(np.ones((2, 1)), np.zeros((3, 1)), np.zeros((2, 1), bool), 1, 0.5).T
    array([[1.5, 1. ]])
    """
    carried = (discount * ~ended).astype(values.dtype)
    advantages = rewards + carried * values[1:] - values[:-1]
    for turn in reversed(range(len(rewards) - 1)):
        advantages[turn] += decay * carried[turn] * advantages[turn + 1]
    return advantages
