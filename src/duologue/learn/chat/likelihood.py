"""Learning a chat model from people's conversations."""

from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.chat.conversations import ChatLessons, Talks, chat_lessons
from duologue.agents.chat.hierarchical import Hierarchical, Shape
from duologue.agents.chat.loading import load_speaker, saved_shape
from duologue.agents.chat.speaker import PREFIX
from duologue.agents.chat.vectors import pretrained_vectors
from duologue.agents.registry import Hardware, Role
from duologue.agents.settings import Chance
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import Schedule, WordSupervised, turns_of
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import Vocabulary, tokenise
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Schedule):
    epochs: Positive = 5
    batch: Annotated[int, Field(ge=1)] = 32
    updates: Annotated[int, Field(ge=0)] = 300
    """A small corpus gets more epochs, to make at least this many updates."""
    learning_rate: Positive = 5e-3
    weight_decay: Weight = 0.1
    words: Annotated[int, Field(ge=1, le=200_000)] = 8000
    """The size of the vocabulary."""
    vectors: str = ""
    """Word vectors to start from: a GloVe or word2vec text file, or `hf:NAME`."""
    word_dropout: Chance = 0.0
    anneal: Chance = 0.75
    """The share of the run over which the KL's weight rises to one."""


def read_lessons(setup: Setup, without: str = "") -> list[ChatLessons]:
    if setup.system:
        raise InputError(f"{setup.method} takes no --system; --init gives a warm start")
    services = setup.left_out(without)
    lessons = [chat_lessons(catalog.domain, services) for catalog in setup.catalogs]
    setup.sources.extend(each.source for each in lessons)
    return lessons


class ChatExamples:
    """Each utterance counts as a turn."""

    def __init__(self, talks: Talks, speaker: Hierarchical) -> None:
        self.lengths: Ints = np.array([*map(len, talks)])
        self.lines = Sequences(speaker.encode(text) for talk in talks for text in talk)
        self.kl_weight, self.last_kl = 1.0, torch.zeros(())

    def losses(self, network: Hierarchical, dialogues: Ints, device: torch.device) -> Tensor:
        words = self.lines.take(turns_of(self.lengths, dialogues), device)
        losses, kl = network.losses(words, self.lengths[dialogues])
        if kl is None:
            return losses
        self.last_kl = kl.detach().mean()
        return losses + self.kl_weight * kl


class HRED(WordSupervised):
    roles: ClassVar[tuple[Role, ...]] = ()
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        """A run without a latent variable can gain one."""
        shape = asdict(saved_shape(run))
        return {name: value for name, value in shape.items() if value or name != "latent"}

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        lessons, self.settings = read_lessons(setup, settings.without), settings
        texts = (text for each in lessons for talk in each.training for text in talk)
        vocabulary = Vocabulary.counted(map(tokenise, texts), settings.words)
        shape = Shape(**{field.name: getattr(settings, field.name) for field in fields(Shape)})
        self.speaker = Hierarchical(shape, vocabulary, settings.dropout, settings.word_dropout)
        self.examples = [ChatExamples(each.training, self.speaker) for each in lessons]
        held_out = [ChatExamples(each.held_out, self.speaker) for each in lessons]
        self.unseen = [talk for each in lessons for talk in each.held_out]
        counts = sum(each.lines.counts(len(vocabulary)) for each in self.examples)
        self.speaker.decoder.softmax.start_from(torch.as_tensor(counts))
        if settings.vectors:
            _start_from_vectors(self.speaker, settings.vectors)
        if init:
            _carry_over(load_speaker(init, Hardware()), self.speaker)
        super().__init__(setup, settings, self.speaker, self.examples, held_out, vocabulary)
        batches = -(-sum(len(each.training) for each in lessons) // settings.batch)
        self.total *= max(1.0, settings.updates / (batches * settings.epochs))

    def step(self, done: float) -> Step:
        share, anneal = max(done, self.turns / self.total), self.settings.anneal
        for examples in self.examples:
            examples.kl_weight = 1.0 if share >= anneal else share / anneal
        step = super().step(done)
        if self.settings.latent:
            step.diagnostics["kl"] = self.examples[0].last_kl.item()
        return step

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | self.speaker.outline()

    def measure(self) -> dict[str, float]:
        self.keep_best()
        return self.speaker.measure(self.unseen)


class VHRED(HRED):
    defaults: ClassVar[Settings] = Settings(latent=32, word_dropout=0.25)


@torch.no_grad()
def _start_from_vectors(speaker: Hierarchical, source: str) -> None:
    """Their leading components, at the scale of the random vectors that they replace."""
    table, numbers = speaker.decoder.embedding.weight, speaker.vocabulary.numbers
    known = pretrained_vectors(source, numbers)
    vectors = torch.from_numpy(np.stack(list(known.values())))
    vectors -= vectors.mean(0)
    leading = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: table.shape[1]].T
    scale = table.std() / (leading.square().mean().sqrt() + 1e-9)
    table[[numbers[word] for word in known], : leading.shape[1]] = leading * scale


@torch.no_grad()
def _carry_over(old: Any, new: Hierarchical) -> None:
    """The new corpus has its own vocabulary. Words that both have keep their vectors."""
    shared = [word for word in new.vocabulary.words if word in old.vocabulary.numbers]
    here, there = ([each.vocabulary.numbers[word] for word in shared] for each in (new, old))
    same_words, learnt = new.vocabulary.words == old.vocabulary.words, old.state_dict()
    for name, weights in new.named_parameters():
        if name.endswith("embedding.weight"):
            weights[here] = learnt[name][there]
        elif name in learnt and (same_words or ".softmax." not in name):
            weights.copy_(learnt[name])
