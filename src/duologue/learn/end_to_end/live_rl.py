"""Reinforcement of latent actions against simulated users, in words and by the judge's reward.

Only the policy learns. The decoder, and with it the language, stays as the corpus made it.
"""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.end_to_end.generator import Generator
from duologue.agents.end_to_end.player import Conversations, Reply
from duologue.engine.judge import PASS_REWARD
from duologue.engine.observing import INSIGHTS
from duologue.engine.players import Absent
from duologue.learn.end_to_end.material import in_words
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.on_policy import ActorCritic, Decision, Trainee, Tuning
from duologue.learn.rollout import Dialogues
from duologue.nn.responders import Belief, Latent
from duologue.runs.folder import Arrays, Run

_TUNING = Tuning(horizon=8, epochs=3, max_kl=0.2, gae_lambda=0.7)


@dataclass(frozen=True, kw_only=True)
class LiveTuning:
    live_turns: Annotated[int, Field(ge=0)] = 0
    """Turns to play against `--user`, after the corpus."""
    live_dialogues: Annotated[int, Field(ge=2, le=16384)] = 128
    """Played at once."""
    live_learning_rate: Positive = 4e-4
    live_entropy: Weight = 0.003


class Actions(NamedTuple):
    """A belief about the latent action, as the on-policy update takes choices."""

    belief: Belief

    def sample(self, generator: torch.Generator) -> tuple[Tensor]:
        return (self.belief.sample(generator),)

    def log_probability(self, moves: tuple[Tensor]) -> Tensor:
        return self.belief.log_probability(moves[0])

    def entropy(self) -> Tensor:
        """Its nearness to the uninformed prior: for classes, the entropy less a constant."""
        return -self.belief.kl().mean()


class Policy(nn.Module):
    """The layers after the words have been read."""

    def __init__(self, network: Latent) -> None:
        super().__init__()
        self.summary, self.head = network.summary, network.policy

    def forward(self, view: tuple[Tensor, Tensor]) -> tuple[Actions, Tensor]:
        summary = self.summary(*view)
        return Actions(self.head(summary)), summary.detach()


class LiveRL:
    def __init__(self, setup: Setup, tuning: LiveTuning, generator: Generator) -> None:
        assert isinstance(generator.network, Latent)
        self.generator, self.network = generator, generator.network.eval()
        self.tuning = replace(
            _TUNING, learning_rate=tuning.live_learning_rate, entropy=tuning.live_entropy
        )
        networks = ActorCritic(
            Policy(self.network), self.network.policy.layer.in_features, INSIGHTS
        )
        self.trainee = Trainee("live", networks, self.tuning, setup)
        users = [user.player for user in setup.users]
        self.dialogues = Dialogues(
            in_words(setup), users, Absent(), tuning.live_dialogues, setup.start
        )
        sides = [arena.systems for arena in self.dialogues.arenas]
        talks = [(Conversations(generator.desk, side, {}), len(side.status)) for side in sides]
        self.seats = [(each, row) for each, rows in talks for row in range(rows)]
        self.view = self._listen()

    def step(self, done: float) -> Step:
        left = 1 - done
        self.trainee.begin_step(left)
        decisions, rewards, ends = [self._decide()], [], []
        for _ in range(self.tuning.horizon):
            self._speak(decisions[-1].moves[0])
            feedback = self.dialogues.end_turn()
            shaping = self.tuning.shaping * feedback.progress
            rewards.append((feedback.reward + shaping) / PASS_REWARD)
            ends.append(feedback.ended)
            self.view = self._listen()
            decisions.append(self._decide())
        estimates = self.trainee.estimate(decisions, np.stack(rewards), np.stack(ends))
        step = self.dialogues.take_tally()
        step.diagnostics = self.trainee.improve(decisions, *estimates, self.tuning.entropy * left)
        return step

    @torch.no_grad()
    def _listen(self) -> tuple[Tensor, Tensor]:
        turns = self.generator.turns([talks.listen(row) for talks, row in self.seats])
        return self.network.read(turns), turns.facts

    def _decide(self) -> Decision:
        return self.trainee.decide(self.view, self.dialogues.insights)

    @torch.no_grad()
    def _speak(self, actions: Tensor) -> None:
        written = self.generator.words(self.generator.write(self.network.given(actions)))
        for (talks, row), words in zip(self.seats, written, strict=True):
            talks.speak(row, Reply(words))

    def arrays(self, final: bool) -> Arrays:
        return {} if final else self.trainee.arrays(final)

    def resume(self, run: Run) -> None:
        self.trainee.resume(run)
