"""Deep reinforcement learning for dialogue generation (Li et al. 2016).

A backward model learns what each reply answers. The policy is then rewarded for mutual information,
on ever more of each reply, and at last for whole conversations with itself, which grow longer.
Beside those rewards, `guidance` keeps its likeliest replies varied and near the starting model's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
from duologue.learn.chat.guidance import Guidance
from duologue.learn.chat.tuning import ChatTuner, Exchanges, Trainable, Tuning
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import descend
from duologue.nn.sequences.reinforce import against_siblings, discounted, policy_gradient_loss
from duologue.runs.folder import Run

_BACKWARD_RATE = 2e-3
_BACKWARD_BATCHES, _MUTUAL_BATCHES, _GUIDED_BATCHES, _MEASURED_BATCHES = 20, 4, 4, 40
"""The size of each job, as a multiple of `batch`."""
_LONGEST_PREFIX = 8
_OPENERS_SEEN = 2
"""For each opener that is used: the one least likely to get a dull answer."""


@dataclass(frozen=True, kw_only=True)
class Settings(Tuning):
    batch: Annotated[int, Field(ge=2, le=4096)] = 6
    """The conversations that are rewarded in each update."""
    learning_rate: Positive = 1.5e-3
    candidates: Annotated[int, Field(ge=2, le=64)] = 3
    """Replies tried at each turn."""
    turns: Annotated[int, Field(ge=2, le=32)] = 5
    """The replies in a conversation grow from two to this many."""
    ease: Weight = 0.25
    flow: Weight = 0.25
    forward: Weight = 0.5
    """Coherence: the weight of the reply's likelihood."""
    backward: Weight = 0.5
    """Coherence: the weight of the prompt's likelihood, given the reply."""
    guidance: Weight = 4.0
    """The weight of the charges for single words, beside the rewards."""
    overuse: Weight = 0.6
    """The charge for a pair of tokens that the policy says more often than people do."""
    staleness: Weight = 1.8
    """The charge for a pair from its speaker's last utterance or from a dull reply."""
    likelihood: Weight = 0.5
    """The weight of people's replies beside guidance. Without them the policy may stutter."""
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
        self.others["backward"] = Trainable(self.backward.tuned(), _BACKWARD_RATE)

    @cached_property
    def guidance(self) -> Guidance:
        settings, human = self.settings, [line for talk in self.talks for line in talk]
        return Guidance(self.start, human, self.dull, settings.overuse, settings.staleness)

    def step(self, done: float) -> Step:
        first, second = self.settings.backward_share, self.settings.mutual_share
        if done < first:
            return self.learn_backward(done / first)
        done = (done - first) / (1 - first)
        rate = self.settings.learning_rate * min(1.0, 0.1 + 20 * done, 1.5 * (1 - done))
        self.policy.optimiser.param_groups[0]["lr"] = rate
        if done < second:
            return self.learn_mutual_information(done / second)
        return self.play((done - second) / (1 - second))

    def learn_backward(self, done: float) -> Step:
        histories, replies = self.exchanges.draw(self.settings.batch * _BACKWARD_BATCHES)
        prompts = [history[-1] for history in histories]
        optimiser = self.others["backward"].optimiser
        loss = -self.backward.score([[reply] for reply in replies], prompts).sum(1).mean()
        optimiser.param_groups[0]["lr"] = _BACKWARD_RATE * (1 - done)
        descend(optimiser, loss)
        return Step(turns=len(replies), diagnostics={"backward_loss": loss.item()})

    def learn_mutual_information(self, done: float) -> Step:
        """A reply starts as a person's did, learnt by likelihood, and that part shrinks to none."""
        settings, kept = self.settings, int(_LONGEST_PREFIX * (1 - done))
        histories, human = self.exchanges.draw(settings.batch * _MUTUAL_BATCHES)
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
        settings, copies = self.settings, self.settings.candidates
        turns = 2 + int(done * (settings.turns - 1))
        histories, replies = self.roll_out(self.openers(), turns, copies, settings.temperature)
        coherence, anchor = self.coherence(histories, replies)
        with torch.no_grad():
            ease = rewards.ease_of_answering(self.start, replies, self.dull)
            flow = rewards.information_flow(self.start, histories, replies)
        reward = coherence + settings.ease * ease + settings.flow * flow
        advantages = against_siblings(reward, copies).view(turns, -1, copies)
        returns = discounted(reward.view(turns, -1, copies).mean(2).T, settings.discount).T
        advantages[:-1, :, 0] += settings.discount * (returns - returns.mean(1, keepdim=True))[1:]
        scores = self.speaker.score(histories, replies)
        loss = policy_gradient_loss(scores, advantages.flatten(), anchor, settings.kl_tie)
        parts = {"reward": reward, "ease": ease, "flow": flow, "coherence": coherence}
        parts["kl"] = (scores.detach() - anchor).sum(1)
        said = len(replies)
        if settings.guidance:
            parts["guidance"], imitation, guided = self.guided_losses()
            loss = loss + settings.guidance * parts["guidance"] + settings.likelihood * imitation
            said += guided
        descend(self.policy.optimiser, loss)
        return Step(turns=said, diagnostics={k: x.mean().item() for k, x in parts.items()})

    def guided_losses(self) -> tuple[Tensor, Tensor, int]:
        """On the policy's likeliest conversations; on people's replies; and how many it said."""
        size = self.settings.batch * _GUIDED_BATCHES
        openers = [self.talks[n][:1] for n in self.random.integers(len(self.talks), size=size)]
        histories, replies = self.roll_out(openers, MOST_TURNS, 1, 0)
        guidance = self.guidance.loss(self.speaker, histories, replies)
        # Guidance sees a few words at each place. People's replies hold the rest in place.
        imitation = -self.speaker.score(*self.exchanges.draw(size)).sum(1).mean()
        return guidance, imitation, len(replies)

    def roll_out(
        self, talks: Sequence[Lines], turns: int, copies: int, temperature: float
    ) -> tuple[list[Lines], list[Line]]:
        """Each turn tries `copies` replies, and the conversation goes on from the first."""
        histories, replies = list[Lines](), list[Line]()
        for _ in range(turns):
            tried = self.speaker.sample(talks, copies, temperature)
            histories, replies = [*histories, *talks], replies + tried
            talks = [[*talk, line] for talk, line in zip(talks, tried[::copies], strict=True)]
        return histories, replies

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
            chats = converse(agent, openers[: _MEASURED_BATCHES * self.settings.batch], MOST_TURNS)
            measures |= {name + suffix: x for name, x in liveliness(chats, self.phrases).items()}
        return dict(sorted(measures.items()))
