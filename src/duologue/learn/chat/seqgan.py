"""SeqGAN (Yu et al. 2017): a discriminator's verdict is the reward.

What each word is worth is found by finishing the reply from there, several times over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.chat.speaker import Lines
from duologue.agents.settings import Chance
from duologue.learn.chat.discriminator import Discriminator
from duologue.learn.chat.tuning import ChatTuner, Exchanges, Trainable, Tuning
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import descend
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.reinforce import discounted, policy_gradient_loss
from duologue.runs.folder import Run

_LESSON_BATCHES = 4
"""The discriminator's batch, in the generator's."""


@dataclass(frozen=True, kw_only=True)
class Settings(Tuning):
    learning_rate: Positive = 1e-4
    kl_tie: Weight = 0.5
    rollouts: Annotated[int, Field(ge=0, le=256)] = 2
    """How often a reply is finished from each word, besides the way that it did go on."""
    discount: Chance = 0.5
    """A word's share in the verdict on the next one."""
    discriminator_rate: Positive = 2e-3
    discriminator_steps: Annotated[int, Field(ge=1, le=1000)] = 1
    """For each of the generator's."""
    warm_up: Chance = 0.2
    """The share of the budget in which only the discriminator learns."""


class SeqGAN(ChatTuner):
    defaults: ClassVar[Settings] = Settings()

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.settings, self.exchanges = settings, Exchanges(self.talks, self.random, 0)
        known = [line for talk in self.talks for line in talk]
        self.discriminator = Discriminator(self.speaker.token_count, known).to(self.device).eval()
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
        with torch.no_grad():
            advantages, reward = self.advantages(histories, replies)
            anchor = self.start.score(histories, replies)
        scores = self.speaker.score(histories, replies)
        loss = policy_gradient_loss(scores, advantages, anchor, self.settings.kl_tie)
        descend(self.policy.optimiser, loss)
        return {"reward": reward, "kl": (scores - anchor).sum(1).mean().item()}

    def advantages(self, histories: Sequence[Lines], replies: Lines) -> tuple[Tensor, float]:
        """What each `[reply, place]` is worth, in standard deviations, and the mean verdict."""
        words, copies = Padded.of(replies, self.device), self.settings.rollouts
        usual = self.discriminator(histories, words).sigmoid().mean()

        def returns(contexts: Sequence[Lines], lines: Padded) -> Tensor:
            rewards = lines.spread(self.discriminator(contexts, lines).sigmoid() - usual)
            return discounted(rewards, self.settings.discount)

        worth = words.flat(returns(histories, words))
        if copies:
            contexts = [histories[row] for row in words.owners.tolist()]
            prefixes = [reply[: place + 1] for reply in replies for place in range(len(reply))]
            finished = self.speaker.sample(contexts, copies, prefixes=prefixes)
            totals = returns(contexts, Padded.of(finished, self.device))
            totals = totals.view(len(prefixes), copies, -1).sum(1)
            worth += totals[range(len(prefixes)), [len(prefix) - 1 for prefix in prefixes]]
        return words.spread(worth / (worth.std() + 1e-6)), usual.item()

    def measure(self) -> dict[str, float]:
        talks = [[*map(self.speaker.encode, talk)] for talk in self.unseen]
        drawn = Exchanges(talks, self.random, 0).draw(self.settings.batch * 32)
        return {
            "perplexity": self.speaker.measure(self.unseen)["perplexity"],
            "perplexity_at_start": self.start.measure(self.unseen)["perplexity"],
            "discriminator_accuracy": self.discriminator.accuracy(self.speaker, *drawn),
        }
