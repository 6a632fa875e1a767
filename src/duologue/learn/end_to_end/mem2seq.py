"""`mem2seq` (Madotto et al. 2018): learning to write, and to point at what should be copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from duologue.agents.end_to_end.cells import Recall, Recollection
from duologue.agents.end_to_end.examples import Example, examples_of
from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.mem2seq import PREFIX, TAGS, Copier, Remembered, load_copier
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.agents.saved import saved_values
from duologue.agents.settings import Chance
from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue
from duologue.engine.records import Ints
from duologue.evaluate.corpus.scoring import held_out_measures
from duologue.learn.end_to_end.material import worded_lessons
from duologue.learn.end_to_end.methods import Settings
from duologue.learn.learner import Positive, Setup
from duologue.learn.supervised import WordSupervised, turns_of
from duologue.nn.pointer import MemoryShape, Pointer
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import END, Vocabulary
from duologue.runs.folder import Arrays, Run

_EVERY = 1 << 30


@dataclass(frozen=True, kw_only=True)
class MemorySettings(MemoryShape, Settings):
    epochs: Positive = 10
    dropout: Chance = 0.2


class Turn(NamedTuple):
    memory: Recollection
    reply: list[str]


class Copying:
    """The turns of some dialogues as numbers, as the supervised loop takes them."""

    def __init__(self, copier: Copier, dialogues: Sequence[Sequence[Turn]]) -> None:
        turns = [turn for dialogue in dialogues for turn in dialogue]
        self.lengths: Ints = np.array([len(dialogue) for dialogue in dialogues])
        self.memories = Remembered(copier, (turn.memory for turn in turns))
        self.replies = Sequences(
            [*self.memories.numbered(n, turn.reply), END] for n, turn in enumerate(turns)
        )
        self.sizes = np.array([max(len(x.memory.cells) for x in each) for each in dialogues])

    def losses(self, network: Pointer, dialogues: Ints, device: torch.device) -> Tensor:
        turns = turns_of(self.lengths, dialogues)
        return network.loss(self.memories.take(turns), self.replies.take(turns, device))


class Mem2Seq(WordSupervised):
    defaults: ClassVar[MemorySettings] = MemorySettings()
    prefix, seconds, evaluation_dialogues = PREFIX, 2400.0, 500

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(MemoryShape, run)

    def __init__(self, setup: Setup, settings: MemorySettings, init: Run | None) -> None:
        desk, hardware = Desk(setup.catalogs[0]), setup.hardware
        self.lessons = worded_lessons(
            setup, settings.without, settings.demonstrations, settings.abusive, with_values=True
        )
        recall = Recall(desk, settings.rows, settings.matching)
        training, held_out = ([_turns(recall, d) for d in each] for each in self.lessons[:2])
        if init:
            self.copier = load_copier(init, desk, hardware, settings.dropout)
        else:
            turns = [turn for dialogue in training for turn in dialogue]
            said = (words for turn in turns for words in (turn.memory.question, turn.reply))
            cells = (cell.tags for turn in turns for cell in turn.memory.cells)
            tags = Vocabulary.counted([*cells, *(turn.memory.facts for turn in turns)], _EVERY)
            words = Vocabulary.counted(said, settings.vocabulary)
            self.copier = Copier(recall, settings, words, tags, hardware, settings.dropout)
        copier = self.copier
        examples = [Copying(copier, training)], [Copying(copier, held_out)]
        super().__init__(setup, settings, copier.network, *examples, copier.vocabulary)

    def sizes(self, examples: Copying) -> Ints:
        return examples.sizes

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | self.copier.tags.arrays(TAGS)

    def measure(self) -> dict[str, float]:
        self.keep_best()
        return held_out_measures(self.copier, self.lessons.held_out)


def _turns(recall: Recall, dialogue: Dialogue) -> list[Turn]:
    return [
        Turn(recall(_with_its_offer(example)), recall.reply(example)[:MAX_WORDS])
        for example in examples_of(recall.desk, dialogue)
    ]


def _with_its_offer(example: Example) -> Situation:
    """Whichever match a person offered is the row on offer, or the model would learn to invent."""
    now = example.situation
    offers = (a for a in example.acts if a.intent == Intent.OFFER and a.service == now.service)
    rows = [act.entity for act in offers if act.entity is not None]
    return replace(now, entity=rows[-1]) if rows else now
