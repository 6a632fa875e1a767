"""A memory network that scores candidate replies (Bordes et al. 2017)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from duologue.nn.memory import Bags, Memory
from duologue.nn.sequences.batches import Padded


class Matches(NamedTuple):
    """An entry for each typed value that a candidate shares with the dialogue so far."""

    question: Tensor
    candidate: Tensor
    type: Tensor


class Questions(NamedTuple):
    """Those of one dialogue share its lines."""

    bags: Padded
    lines: Tensor
    """`[dialogue, line]`: numbers of bags."""
    asked: Tensor
    """Each question's bag."""
    seen: Tensor
    """How many of its dialogue's lines each question sees."""
    layout: Padded
    """Its lengths are the dialogues' numbers of questions."""
    matches: Matches


class Ranker(nn.Module):
    def __init__(self, words: int, size: int, hops: int, ages: int, types: int, dropout: float):
        super().__init__()
        self.memory = Memory(words, size, hops, tied=True, ages=ages)
        self.candidates, self.dropout = Bags(words, size), nn.Dropout(dropout)
        self.types = nn.Linear(size, types, bias=False) if types else None

    def forward(self, questions: Questions, candidates: Padded) -> Tensor:
        """`[question, candidate]` logits."""
        layout, bags = questions.layout, self.dropout(self.memory.embed(questions.bags))
        places = torch.arange(questions.lines.shape[1], device=bags.device)
        ages = layout.spread(questions.seen)[..., None] - 1 - places
        cells = bags.index_select(0, questions.lines.flatten()).view(
            *questions.lines.shape, bags.shape[1]
        )
        query = layout.spread(bags.index_select(0, questions.asked))
        query = self.dropout(layout.flat(self.memory(query, cells, ages >= 0, ages).query))
        logits: Tensor = query @ self.candidates(candidates).T
        if self.types is None:
            return logits
        question, candidate, type = questions.matches
        gains = (
            self.types(query).flatten().index_select(0, question * self.types.out_features + type)
        )
        return (
            logits.flatten()
            .index_add(0, question * len(candidates) + candidate, gains)
            .view_as(logits)
        )
