"""Deep reinforcement learning for dialogue generation (Li et al. 2016).

A backward model learns what each reply answers. The policy is then rewarded for mutual information,
on ever more of each reply, and at last for whole conversations with itself, which grow longer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.chat.speaker import Line, Lines, SpeakerChat
from duologue.agents.registry import Hardware
from duologue.agents.settings import Chance
from duologue.errors import InputError
from duologue.evaluate.chat.dullness import DULL, MOST_TURNS
from duologue.evaluate.chat.measures import liveliness
from duologue.evaluate.chat.playing import converse
from duologue.learn.chat import rewards
from duologue.learn.chat.tuning import ChatTuner, Exchanges, Trainable, Tuning
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import descend
from duologue.nn.sequences.reinforce import against_siblings, discounted, policy_gradient_loss
from duologue.runs.folder import Run

_BACKWARD_RATE, _BACKWARD_BATCHES = 2e-3, 4
_LONGEST_PREFIX = 8
_OPENERS_SEEN = 2
"""For each opener that is used: the one least likely to get a dull answer."""


@dataclass(frozen=True, kw_only=True)
class Settings(Tuning):
    learning_rate: Positive = 6e-4
    kl_tie: Weight = 0.02
    candidates: Annotated[int, Field(ge=2, le=64)] = 3
    """Replies tried at each turn."""
    turns: Annotated[int, Field(ge=2, le=32)] = 5
    """The replies in a conversation grow from two to this many."""
    ease: Weight = 0.25
    flow: Weight = 2.0
    forward: Weight = 0.5
    """Coherence: the weight of the reply's likelihood."""
    backward: Weight = 1.0
    """Coherence: the weight of the prompt's likelihood, given the reply."""
    overuse: Weight = 0.15
    """The cost of a pair of tokens that the policy says more often than people do."""
    likelihood: Weight = 0.1
    """The weight of people's replies, which self-play goes on learning from."""
    temperature: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Candidates are drawn near the likeliest reply, since that is where conversations loop."""
    discount: Chance = 0.99
    dull: str = "|".join(DULL)
    """Dull replies, separated by `|`."""
    backward_share: Annotated[float, Field(ge=0, lt=1)] = 0.65
    """Of the budget, for learning the backward model."""
    mutual_share: Chance = 0.05
    """Of the rest, for the mutual-information stage."""


class ChatRL(ChatTuner):
    defaults: ClassVar[Settings] = Settings()

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        self.phrases = [phrase for phrase in settings.dull.split("|") if phrase.strip()]
        if not self.phrases:
            raise InputError("dull lists no reply; give some, separated by |")
        super().__init__(setup, settings, init)
        self.settings, self.exchanges = settings, Exchanges(self.talks, self.random, 1)
        self.dull, self.backward = [*map(self.speaker.encode, self.phrases)], self.start.copy()
        self.overuse = rewards.Overuse([line for talk in self.talks for line in talk], self.device)
        self.others["backward"] = Trainable(self.backward.tuned(), _BACKWARD_RATE)

    def step(self, done: float) -> Step:
        first, second = self.settings.backward_share, self.settings.mutual_share
        if done < first:
            return self.learn_backward(done / first)
        done = (done - first) / (1 - first)
        rate = self.settings.learning_rate * min(1.0, 3 * (1 - done))
        self.policy.optimiser.param_groups[0]["lr"] = rate
        if done < second:
            return self.learn_mutual_information(done / second)
        return self.play((done - second) / (1 - second))

    def learn_backward(self, done: float) -> Step:
        histories, replies = self.exchanges.draw(self.settings.batch * _BACKWARD_BATCHES)
        prompts, optimiser = (
            [history[-1] for history in histories],
            self.others["backward"].optimiser,
        )
        loss = -self.backward.score([[reply] for reply in replies], prompts).sum(1).mean()
        optimiser.param_groups[0]["lr"] = _BACKWARD_RATE * (1 - done)
        descend(optimiser, loss)
        return Step(turns=len(replies), diagnostics={"backward_loss": loss.item()})

    def learn_mutual_information(self, done: float) -> Step:
        """A reply starts as a person's did, learnt by likelihood, and that part shrinks to none."""
        settings, kept = self.settings, int(_LONGEST_PREFIX * (1 - done))
        histories, human = self.exchanges.draw(settings.batch * 2)
        prefixes = [line[:kept] for line in human]
        replies = self.speaker.sample(
            histories, settings.candidates, settings.temperature, prefixes
        )
        reward, anchor = self.coherence(histories, replies)
        scores = self.speaker.score(histories, replies)
        loss = policy_gradient_loss(
            scores[:, kept:],
            against_siblings(reward, settings.candidates),
            anchor[:, kept:],
            settings.kl_tie,
        )
        descend(self.policy.optimiser, loss - scores[:, :kept].sum(1).mean() / _LONGEST_PREFIX)
        return Step(turns=len(replies), diagnostics={"coherence": reward.mean().item()})

    def play(self, done: float) -> Step:
        """Each turn tries several replies, and the conversation goes on from the first."""
        settings, copies = self.settings, self.settings.candidates
        turns = 2 + int(done * (settings.turns - 1))
        talks, histories, replies = self.openers(), list[Lines](), list[Line]()
        for _ in range(turns):
            tried = self.speaker.sample(talks, copies, settings.temperature)
            histories, replies = histories + talks, replies + tried
            talks = [[*talk, line] for talk, line in zip(talks, tried[::copies], strict=True)]
        coherence, anchor = self.coherence(histories, replies)
        with torch.no_grad():
            ease = rewards.ease_of_answering(self.start, replies, self.dull)
            flow = rewards.information_flow(self.start, histories, replies)
        reward = coherence + settings.ease * ease + settings.flow * flow
        advantages = against_siblings(reward, copies).view(turns, -1, copies)
        returns = discounted(reward.view(turns, -1, copies).mean(2).T, settings.discount).T
        advantages[:-1, :, 0] += settings.discount * (returns - returns.mean(1, keepdim=True))[1:]
        scores = self.speaker.score(histories, replies)
        by_token = advantages.view(-1, 1) - settings.overuse * self.overuse(replies)
        loss = policy_gradient_loss(scores, by_token, anchor, settings.kl_tie)
        human = self.speaker.score(*self.exchanges.draw(settings.batch * 2))
        loss -= settings.likelihood * human.sum(1).mean()
        descend(self.policy.optimiser, loss)
        parts = {"reward": reward, "ease": ease, "flow": flow, "coherence": coherence}
        parts["kl"] = (scores.detach() - anchor).sum(1)
        return Step(turns=len(replies), diagnostics={k: x.mean().item() for k, x in parts.items()})

    @torch.no_grad()
    def openers(self) -> list[Lines]:
        histories, _ = self.exchanges.draw(self.settings.batch * _OPENERS_SEEN)
        lines = [history[-1] for history in histories]
        ease = rewards.ease_of_answering(self.start, lines, self.dull)
        return [[lines[row]] for row in ease.topk(self.settings.batch).indices.tolist()]

    @torch.no_grad()
    def coherence(self, histories: Sequence[Lines], replies: Lines) -> tuple[Tensor, Tensor]:
        """The weighted reward, and the starting model's log-probabilities."""
        anchor = self.start.score(histories, replies)
        forward = self.settings.forward * rewards.by_token(anchor, replies)
        backward = self.settings.backward * rewards.recall(self.backward, histories, replies)
        return forward + backward, anchor

    def measure(self) -> dict[str, float]:
        """Beside the starting model's, each saying its likeliest words."""
        openers, measures = [talk[:1] for talk in self.unseen], dict[str, float]()
        for suffix, speaker in (("", self.speaker), ("_at_start", self.start)):
            agent = SpeakerChat("", speaker, Hardware(threads=torch.get_num_threads()), 0, 0.0)
            chats = converse(agent, openers[: 8 * self.settings.batch], MOST_TURNS)
            measures |= {name + suffix: x for name, x in liveliness(chats, self.phrases).items()}
        return dict(sorted(measures.items()))
