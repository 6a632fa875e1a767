"""Reading an utterance, and a conversation of utterances."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from duologue.engine.records import Ints
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.recurrent import Recurrent


def word_embedding(words: int, size: int) -> nn.Embedding:
    """At a scale that also suits the decoder's output layer, which shares it."""
    embedding = nn.Embedding(words, size)
    nn.init.normal_(embedding.weight, std=size**-0.5)
    return embedding


def embedded(embedding: nn.Embedding, ids: Tensor) -> Tensor:
    return embedding(ids) * (embedding.embedding_dim**0.5 / 2)


class Encoded(NamedTuple):
    vectors: Tensor
    """`[row, width]`."""
    states: Tensor
    """`[token, width]`. `Padded.spread` makes a memory of them, to attend to."""


class UtteranceEncoder(nn.Module):
    """It reads both ways, with half of the width for each, and pools the tokens."""

    def __init__(self, embedding: nn.Embedding, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, nn.Dropout(dropout)
        self.onward = Recurrent(embedding.embedding_dim, width // 2)
        self.backward = Recurrent(embedding.embedding_dim, width - width // 2)

    def forward(self, words: Padded) -> Encoded:
        inputs = self.dropout(embedded(self.embedding, words.flat(words.ids)))
        onward = self.onward(inputs, words.lengths)
        states = torch.cat([onward, self.backward(inputs, words.lengths, backwards=True)], 1)
        sums = states.new_zeros(len(words), states.shape[1]).index_add(0, words.owners, states)
        return Encoded(sums * words.mask.sum(1, keepdim=True).rsqrt(), states)


class Read(NamedTuple):
    """Each is `[utterance, width]`."""

    utterances: Tensor
    before: Tensor
    """The conversation up to each utterance: what it is predicted from. Zero for the first."""
    after: Tensor
    """With that utterance too."""


class ContextEncoder(nn.Module):
    """One recurrence over each utterance's words, and another over the utterances."""

    def __init__(self, embedding: nn.Embedding, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.utterances = UtteranceEncoder(embedding, width, dropout)
        self.context, self.dropout = Recurrent(width, width), nn.Dropout(dropout)

    def forward(self, words: Padded, counts: Ints) -> Read:
        """`words` holds conversation after conversation, with `counts` utterances in each."""
        vectors = self.utterances(words).vectors
        after = self.over(vectors, counts)
        follows = np.ones((len(words), 1), np.float32)
        follows[(np.cumsum(counts) - counts)[counts > 0]] = 0
        before = after.roll(1, 0) * torch.from_numpy(follows).to(after.device)
        return Read(vectors, before, after)

    def over(self, vectors: Tensor, counts: Ints) -> Tensor:
        """The sum lets the last utterance reach a decoder before the context has learnt to."""
        return self.context(self.dropout(vectors), counts) + vectors
