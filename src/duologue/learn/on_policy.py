"""The one on-policy update: clipped policy gradients with generalised advantages."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.settings import Chance
from duologue.learn.learner import Positive, Setup, Weight
from duologue.learn.supervised import descend
from duologue.nn.choices import Choices, Moves
from duologue.nn.weights import Parts, restore, stored
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Tuning:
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
    """Charged in training for each slot spoken of, so that a policy says nothing idle."""
    clip: Positive = 0.2
    max_kl: Positive = 0.1
    """An update stops once the policy has moved this far from the one that played."""
    discount: Chance = 0.99
    gae_lambda: Chance = 0.8
    kl_tie: Weight = 0.0
    """The weight of a policy's KL divergence from its warm start."""


class Decision(NamedTuple):
    """One turn of one side, in all the dialogues."""

    view: Any
    insights: Tensor
    moves: Moves
    log_probability: Tensor
    value: Tensor


class ActorCritic(nn.Module):
    """Only the critic sees the insights, so the policy cannot learn to lean on them."""

    def __init__(self, policy: nn.Module, width: int, insights: int) -> None:
        super().__init__()
        self.policy = policy
        self.critic = nn.Sequential(nn.Linear(width + insights, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, view: Any, insights: Tensor) -> tuple[Choices, Tensor]:
        choices, summary = self.policy(view)
        return choices, self.critic(torch.cat([summary, insights], 1))[:, 0]


class Trainee:
    """One side's networks. A copy of them plays, so that learning can go on beside it."""

    def __init__(self, name: str, networks: ActorCritic, tuning: Tuning, setup: Setup) -> None:
        self.name, self.tuning, self.device = name, tuning, setup.device
        self.networks = networks.to(self.device)
        self.actor, self.anchor = deepcopy(networks), deepcopy(networks.policy)
        self.optimiser = torch.optim.Adam(networks.parameters(), eps=1e-5, fused=True)
        self.shuffler = np.random.default_rng([setup.conditions.seed, setup.start, *name.encode()])
        self.generator = torch.Generator(self.device).manual_seed(
            int(self.shuffler.integers(1 << 62))
        )

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def warmed(self) -> None:
        """The policy has just been taught its warm start."""
        self.anchor.load_state_dict(self.networks.policy.state_dict())

    def begin_step(self, left: float) -> None:
        self.optimiser.param_groups[0]["lr"] = self.tuning.learning_rate * left
        self.actor.load_state_dict(self.networks.state_dict())

    @torch.no_grad()
    def decide(self, view: Any, insights: np.ndarray) -> Decision:
        known = self.tensor(insights)
        choices, value = self.actor(view, known)
        moves = choices.sample(self.generator)
        return Decision(view, known, moves, choices.log_probability(moves), value)

    def estimate(
        self, decisions: list[Decision], rewards: np.ndarray, ended: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Advantages and returns by its own critic. The last decision only lends its value."""
        values = torch.stack([decision.value for decision in decisions]).numpy(force=True)
        return generalised_advantages(rewards, values, ended, self.tuning)

    def improve(
        self,
        decisions: list[Decision],
        advantages: np.ndarray,
        returns: np.ndarray | None,
        entropy_weight: float,
    ) -> dict[str, float]:
        """Without `returns`, its own critic is left untrained."""
        tuning, clip = self.tuning, self.tuning.clip
        scaled = self.tensor((advantages - advantages.mean()) / (advantages.std() + 1e-6))
        for index in self.minibatches(len(advantages)):
            decision, advantage = decisions[index], scaled[index]
            choices, value = self.networks(decision.view, decision.insights)
            change = choices.log_probability(decision.moves) - decision.log_probability
            ratio, entropy = change.exp(), choices.entropy()
            if (kl := (ratio - 1 - change).mean().item()) > tuning.max_kl:
                break
            gain = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
            loss = self.tie(decision, choices) - gain - entropy_weight * entropy
            if returns is not None:
                loss += nn.functional.mse_loss(value, self.tensor(returns[index]))
            self.descend(loss)
        return {f"{self.name}_kl": kl, f"{self.name}_entropy": entropy.item()}

    def minibatches(self, turns: int) -> list[int]:
        order = [self.shuffler.permutation(turns) for _ in range(self.tuning.epochs)]
        return np.concatenate(order).tolist()

    def tie(self, decision: Decision, choices: Choices) -> Tensor | float:
        """The KL divergence from the warm start, up to a constant, and weighted."""
        if not self.tuning.kl_tie:
            return 0.0
        with torch.no_grad():
            start = [factor.softmax(0) for factor in self.anchor(decision.view)[0].factors]
        return self.tuning.kl_tie * choices.cross_entropy(start)

    def descend(self, loss: Tensor) -> None:
        descend(self.optimiser, loss)

    def kept(self) -> dict[str, nn.Module]:
        """What a checkpoint holds besides the policy and the optimiser."""
        return {"critic": self.networks.critic, "anchor": self.anchor}

    def _parts(self, final: bool) -> Parts:
        others: Parts = {} if final else {"optimiser": self.optimiser, **self.kept()}
        named = {f"{self.name}_{name}.": part for name, part in others.items()}
        return {f"{self.name}.": self.networks.policy, **named}

    def arrays(self, final: bool) -> Arrays:
        return stored(self._parts(final))

    def resume(self, run: Run) -> None:
        restore(run, self._parts(False))


def generalised_advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """Advantages and returns over `[turn, dialogue]`. `values` has one more turn than the rest."""
    carried = (tuning.discount * ~ended).astype(values.dtype)
    advantages = rewards + carried * values[1:] - values[:-1]
    for turn in reversed(range(len(rewards) - 1)):
        advantages[turn] += tuning.gae_lambda * carried[turn] * advantages[turn + 1]
    return advantages, advantages + values[:-1]
