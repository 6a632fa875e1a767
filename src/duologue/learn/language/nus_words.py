"""Learning the word-level NUS from people's dialogues."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from duologue.agents.registry import Role
from duologue.agents.saved import saved_values
from duologue.agents.users.learned import PREFIX
from duologue.agents.writing_users import nus
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.language.delexical import Delexicaliser
from duologue.language.slot_errors import SlotCheck
from duologue.learn.language.spoken_turns import SpokenTurn, spoken_turns
from duologue.learn.learner import Positive, Setup
from duologue.learn.supervised import Schedule, WordSupervised, turns_of
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import Vocabulary
from duologue.runs.folder import Run

_MOST_WORDS = 1200


@dataclass(frozen=True, kw_only=True)
class Settings(nus.Shape, nus.Manner, Schedule):
    epochs: Positive = 16
    learning_rate: Positive = 6e-3


class Sketch(NamedTuple):
    names: list[str]
    flags: list[int]
    words: list[str]


class WordExamples:
    def __init__(self, dialogues: Sequence[Sequence[Sketch]], vocabulary: Vocabulary) -> None:
        turns = [turn for dialogue in dialogues for turn in dialogue]
        self.lengths = np.array([len(dialogue) for dialogue in dialogues])
        self.names = Sequences(vocabulary.encode(turn.names)[:-1] for turn in turns)
        self.flags = np.array([flags for turn in turns for flags in turn.flags])
        self.words = Sequences(vocabulary.encode(turn.words) for turn in turns)

    def losses(self, network: nus.WordNUS, dialogues: Ints, device: torch.device) -> Tensor:
        turns = turns_of(self.lengths, dialogues)
        flags = self.flags[turns_of(self.names.lengths, turns)]
        features = nus.Features.of(self.names.take(turns, device), flags)
        words = self.words.take(turns, device)
        return network.loss(features, words, self.lengths[dialogues].tolist())


class WordNUS(WordSupervised):
    roles: ClassVar[tuple[Role, ...]] = ("user",)
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()
    evaluation_dialogues = 500

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(nus.Shape, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        domain = setup.only_domain()
        ((catalog, lessons),) = setup.lessons(settings.without)
        training, held_out = (
            _sketches(domain, spoken_turns(catalog, part, setup.conditions.seed))
            for part in (lessons.training, lessons.held_out)
        )
        if init:
            network, vocabulary = nus.load_network(init, settings.dropout)
        else:
            tokens = (x for each in training for turn in each for x in (turn.words, turn.names))
            vocabulary = Vocabulary.counted(tokens, _MOST_WORDS, min_count=2)
            network = nus.WordNUS(len(vocabulary), settings, settings.dropout)
        self.unseen = WordExamples(held_out, vocabulary)
        examples = WordExamples(training, vocabulary)
        super().__init__(setup, settings, network, [examples], [self.unseen], vocabulary)

    @torch.no_grad()
    def measure(self) -> dict[str, float]:
        self.keep_best()
        assert isinstance(self.network, nus.WordNUS)
        batches = np.array_split(np.arange(count := len(self.unseen.lengths)), -(-count // 32))
        loss = sum(self.unseen.losses(self.network, x, self.device).sum().item() for x in batches)
        return {"perplexity": exp(loss / self.unseen.words.lengths.sum())}


def _sketches(domain: Domain, dialogues: list[list[SpokenTurn]]) -> list[list[Sketch]]:
    check, delexicalise = SlotCheck(domain), Delexicaliser(domain)

    def sketch(spoken: SpokenTurn) -> Sketch:
        said, items = check.located(spoken.turn.user), spoken.scene.items
        service = next((act.service for act in said.acts if act.service), "")
        words = delexicalise(said.text, said.acts, spoken.turn.state, service)
        names = [nus.name_of(domain, item) for item in items]
        return Sketch(names, [item.flags for item in items], words[: nus.LONGEST])

    return [[sketch(turn) for turn in dialogue] for dialogue in dialogues]
