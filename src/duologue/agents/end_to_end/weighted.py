"""Weighted decoding (Wen et al. 2017): a beam search that favours replies with the values due."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.search import beam_search
from duologue.nn.sequences.words import PAD
from duologue.nn.trackers import WenShape

_USUAL_LENGTH = 12


class Due(NamedTuple):
    """The placeholders that earn a bonus in one reply, by number. Saying one again costs."""

    answers: list[int]
    details: list[int]
    """These earn only after the name, so that a question is not turned into an offer."""
    name: int


def decode(decoder: Decoder, given: Given, dues: Sequence[Due], shape: WenShape) -> Padded:
    table = np.zeros((2, len(dues), 1, decoder.embedding.num_embeddings), np.float32)
    for row, due in enumerate(dues):
        table[0, row, 0, due.answers] = shape.answer_bonus
        table[1, row, 0, due.details] = shape.detail_bonus
    answers, details = torch.from_numpy(table).to(given.vector.device)
    names = torch.tensor([due.name for due in dues], device=answers.device)[:, None, None]

    def bonus(rows: Tensor, written: Tensor) -> Tensor:
        earned = answers[rows] + details[rows] * (written == names[rows]).any(2, keepdim=True)
        return earned.scatter(2, written, -shape.detail_bonus * earned.gather(2, written).sign())

    beams, totals = beam_search(decoder, given, MAX_WORDS, shape.beam, 0, bonus)
    ids, every = beams.ids.reshape(*totals.shape, -1), torch.arange(len(dues), device=names.device)
    earned = sum(
        bonus(every, ids[..., :place]).gather(2, ids[..., place, None])[..., 0]
        for place in range(ids.shape[2])
    )
    # Each is judged as if it had the usual length, or the shortest would always win.
    lengths = (ids != PAD).sum(2) / _USUAL_LENGTH
    best = ((totals - earned) / lengths**shape.length_power + earned).argmax(1)
    return beams.take(np.arange(len(dues)) * shape.beam + best.numpy(force=True))
