"""Sentences about objects, which know nothing of any game, and learning from them."""

from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from duologue.domain.acts import Act, Intent
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.language.context import Context
from duologue.language.writing import load_writer
from duologue.learn.emergent.objects import Objects
from duologue.learn.supervised import WordSupervised
from duologue.nn.sequences.batches import Padded, Sequences
from duologue.nn.sequences.words import Vocabulary, tokenise
from duologue.nn.speakers import Pretrained

PRETRAINED = "pretrained."
_MOST_STATED = 2


class Caption(NamedTuple):
    cells: Ints
    stated: list[int]
    """Those of the object's values that it gives."""
    tokens: list[str]


def write_captions(
    domain: Domain, objects: Objects, about: Ints, count: int, random: Random
) -> list[Caption]:
    """Each gives one or two values of a random object, as a user would put them."""
    chosen = random.choices(list(about), k=count)
    stated = [random.sample(cells.tolist(), random.randint(1, _MOST_STATED)) for cells in chosen]
    meanings = [
        [Act(Intent.INFORM, objects.service, *objects.values[value]) for value in values]
        for values in stated
    ]
    contexts = [Context(service=objects.service)] * count
    written = load_writer(None, domain).write("user", meanings, contexts, [random] * count)
    return list(map(Caption, chosen, stated, (tokenise(each.text) for each in written)))


class Captions:
    def __init__(self, captions: list[Caption], objects: Objects, vocabulary: Vocabulary) -> None:
        self.words = Sequences(vocabulary.encode(caption.tokens) for caption in captions)
        self.cells = np.stack([caption.cells for caption in captions])
        self.stated = np.zeros((len(captions), len(objects.values)), np.float32)
        for row, caption in zip(self.stated, captions, strict=True):
            row[caption.stated] = 1

    def take(self, rows: Ints, device: torch.device) -> tuple[Padded, Tensor, Tensor]:
        cells, stated = (torch.from_numpy(each[rows]) for each in (self.cells, self.stated))
        return self.words.take(rows, device), cells.to(device), stated.to(device)


class CaptionExamples:
    """The captioner learns from the first half of some captions, and the judges from the rest."""

    def __init__(self, captions: Captions) -> None:
        self.captions = captions
        self.lengths: Ints = np.ones(len(captions.words) // 2, np.int64)

    def losses(self, network: Pretrained, dialogues: Ints, device: torch.device) -> Tensor:
        words, cells, _ = self.captions.take(dialogues, device)
        others, _, stated = self.captions.take(dialogues + len(self.lengths), device)
        misread = binary_cross_entropy_with_logits(network.reader(others), stated, reduction="none")
        return network.language(others) + misread.sum(1) - network.captioner(words, cells).sum(1)


class Pretraining(WordSupervised):
    prefix = PRETRAINED
