"""SeqGAN (Yu et al. 2017): a discriminator's verdict on a whole reply is the reward.

What each word is worth is found by finishing the reply from there, several times over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from duologue.agents.chat.speaker import Line, Lines
from duologue.agents.settings import Chance
from duologue.learn.chat.discriminator import Discriminator
from duologue.learn.chat.tuning import ChatTuner, Exchanges, Trainable, Tuning
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import descend
from duologue.nn.sequences.reinforce import policy_gradient_loss
from duologue.runs.folder import Run

_LESSON_BATCHES = 4
"""The discriminator's batch, in the generator's."""


@dataclass(frozen=True, kw_only=True)
class Settings(Tuning):
    learning_rate: Positive = 1e-4
    kl_tie: Weight = 0.05
    rollouts: Annotated[int, Field(ge=1, le=256)] = 4
    discriminator_rate: Positive = 2e-3
    discriminator_steps: Annotated[int, Field(ge=1, le=1000)] = 4
    """For each of the generator's."""
    warm_up: Chance = 0.2
    """The share of the budget in which only the discriminator learns."""


class SeqGAN(ChatTuner):
    defaults: ClassVar[Settings] = Settings()

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.settings, self.exchanges = settings, Exchanges(self.talks, self.random, 0)
        self.discriminator = Discriminator(self.speaker.token_count).to(self.device).eval()
        self.others["discriminator"] = Trainable(self.discriminator, settings.discriminator_rate)

    def step(self, done: float) -> Step:
        """A turn is a reply that the discriminator learns from."""
        settings, optimiser = self.settings, self.others["discriminator"].optimiser
        count, figures = settings.batch * _LESSON_BATCHES, dict[str, float]()
        for _ in range(settings.discriminator_steps):
            accuracy = self.discriminator.lesson(
                optimiser, self.speaker, *self.exchanges.draw(count)
            )
        if done >= settings.warm_up:
            figures = self.improve()
        figures["discriminator_accuracy"] = accuracy
        return Step(turns=count * settings.discriminator_steps, diagnostics=figures)

    def improve(self) -> dict[str, float]:
        histories, _ = self.exchanges.draw(self.settings.batch)
        replies = self.speaker.sample(histories)
        values = self.values(histories, replies)
        gains = [row.diff() for row in values]  # the value before a word is its baseline
        advantages = pad_sequence(gains, batch_first=True) / (torch.cat(gains).std() + 1e-6)
        with torch.no_grad():
            anchor = self.start.score(histories, replies)
        scores = self.speaker.score(histories, replies)
        loss = policy_gradient_loss(scores, advantages, anchor, self.settings.kl_tie)
        descend(self.policy.optimiser, loss)
        reward = torch.stack([row[-1] for row in values]).mean().item()
        return {"reward": reward, "kl": (scores - anchor).sum(1).mean().item()}

    @torch.no_grad()
    def values(self, histories: Sequence[Lines], replies: Lines) -> list[Tensor]:
        """For each reply, the verdict to expect after none, one and so on to all of its tokens."""
        contexts, prefixes, copies = list[Lines](), list[Line](), self.settings.rollouts
        for history, reply in zip(histories, replies, strict=True):
            contexts += [history] * len(reply)
            prefixes += [reply[:place] for place in range(len(reply))]
        finished = self.speaker.sample(contexts, copies, prefixes=prefixes)
        expected = self.discriminator(contexts, finished).sigmoid().view(-1, copies).mean(1)
        verdicts = self.discriminator(histories, replies).sigmoid()
        parts = zip(expected.split([*map(len, replies)]), verdicts.split(1), strict=True)
        return [torch.cat(part) for part in parts]

    def measure(self) -> dict[str, float]:
        talks = [[*map(self.speaker.encode, talk)] for talk in self.unseen]
        drawn = Exchanges(talks, self.random, 0).draw(self.settings.batch * 32)
        return {
            "perplexity": self.speaker.measure(self.unseen)["perplexity"],
            "perplexity_at_start": self.start.measure(self.unseen)["perplexity"],
            "discriminator_accuracy": self.discriminator.accuracy(self.speaker, *drawn),
        }
