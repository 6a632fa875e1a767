"""Learning to reply as a corpus does: the bounds that the models maximise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from duologue.agents.end_to_end.examples import Example
from duologue.agents.end_to_end.generator import MAX_WORDS, Coded, Generator
from duologue.engine.records import Ints
from duologue.learn.supervised import WordSupervised, turns_of
from duologue.nn.responders import Belief, Latent, Responder, Turns
from duologue.nn.sequences.batches import Padded, Sequences
from duologue.nn.sequences.latents import Categorical

Loss = Callable[[Responder, Turns, Padded], Tensor]
"""Of each turn's reply."""


class Corpus:
    """The turns of some dialogues as numbers, end to end."""

    def __init__(self, generator: Generator, dialogues: Sequence[Sequence[Example]]) -> None:
        self.lengths: Ints = np.array([len(each) for each in dialogues])
        self.examples = [example for each in dialogues for example in each]
        self.situations = Coded(generator, (each.situation for each in self.examples))
        encode = generator.vocabulary.encode
        self.replies = Sequences(encode(each.reply.words[:MAX_WORDS]) for each in self.examples)


@dataclass
class Bound:
    """A corpus with one of the losses below, as the supervised loop takes it."""

    corpus: Corpus
    loss: Loss

    def __post_init__(self) -> None:
        self.lengths = self.corpus.lengths

    def losses(self, network: Responder, dialogues: Ints, device: torch.device) -> Tensor:
        turns = turns_of(self.lengths, dialogues)
        replies = self.corpus.replies.take(turns, device)
        return self.loss(network, self.corpus.situations.take(turns), replies)


class Likelihood(WordSupervised):
    prefix = "best."


def direct(network: Responder, turns: Turns, replies: Padded) -> Tensor:
    return network.decoder.loss(network.likeliest(turns), replies)


def lite(beta: float, network: Latent, turns: Turns, replies: Padded) -> Tensor:
    """The action is drawn without a look at the reply, as it will be in use."""
    choices = network.choices(turns)
    return _rebuilt(network, choices, replies) + beta * choices.kl()


def full(beta: float, network: Latent, turns: Turns, replies: Padded) -> Tensor:
    """The evidence lower bound."""
    summary = network.summarise(turns)
    recognised = network.recognise(replies, summary)
    return _rebuilt(network, recognised, replies) + beta * _kl(recognised, network.policy(summary))


def auto_encoding(beta: float, network: Latent, turns: Turns, replies: Padded) -> Tensor:
    recognised = network.recognise(replies)
    return _rebuilt(network, recognised, replies) + beta * recognised.kl()


def informed(beta: float, network: Latent, turns: Turns, replies: Padded) -> Tensor:
    """The lite bound, with the auto-encoder's reading of the reply as its prior."""
    network.reply_encoder.eval()
    with torch.no_grad():
        prior = network.recognise(replies)
    choices = network.choices(turns)
    return _rebuilt(network, choices, replies) + beta * _kl(choices, prior)


def _rebuilt(network: Latent, belief: Belief, replies: Padded) -> Tensor:
    actions = belief.relaxed(hard=True) if isinstance(belief, Categorical) else belief.sample()
    return network.decoder.loss(network.given(actions), replies)


def _kl(belief: Belief, prior: Belief) -> Tensor:
    return belief.kl(prior)  # type: ignore[arg-type]  # both come from heads of one kind
