"""Writing words, given a vector and perhaps a memory to attend to."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.encoders import embedded
from duologue.nn.sequences.recurrent import Recurrent, State
from duologue.nn.sequences.softmax import COMMON, WordSoftmax, banned_in
from duologue.nn.sequences.words import START, UNKNOWN


class Given(NamedTuple):
    """What each row is written from."""

    vector: Tensor
    """`[row, condition]`."""
    memory: Tensor | None = None
    """`[row, cell, memory]`, for a decoder with attention."""
    present: Tensor | None = None
    """`[row, cell]`: which cells are real. By default all."""
    banned: Tensor | None = None
    """`[word]` or `[row, word]`: what may not be written. Scores leave these words out too."""

    def take(self, rows: Tensor) -> "Given":
        memory, present = (None if each is None else each[rows] for each in self[1:3])
        return Given(self.vector[rows], memory, present, banned_in(self.banned, rows))


class Decoder(nn.Module):
    """The vector sets the first state, and is added to every input and every output."""

    def __init__(
        self,
        embedding: nn.Embedding,
        width: int,
        condition: int,
        *,
        memory: int = 0,
        dropout: float = 0.0,
        word_dropout: float = 0.0,
        common: int = COMMON,
    ) -> None:
        super().__init__()
        size = embedding.embedding_dim
        self.embedding, self.dropout, self.word_dropout = (
            embedding,
            nn.Dropout(dropout),
            word_dropout,
        )
        self.first, self.steer = nn.Linear(condition, width), nn.Linear(condition, 2 * size)
        self.recurrent = Recurrent(size, width)
        self.query = nn.Linear(width, memory, bias=False) if memory else None
        self.project = nn.Linear(width + memory, size)
        self.softmax = WordSoftmax(embedding, common)

    def forward(self, given: Given, words: Padded) -> Tensor:
        """The `[row, place]` log-probabilities of these words, and zero for padding."""
        features, banned = self.features(given, words), banned_in(given.banned, words.owners)
        return words.spread(self.softmax.of(features, words.flat(words.ids), banned))

    def loss(self, given: Given, words: Padded) -> Tensor:
        """The negative log-likelihood of each row."""
        return -self(given, words).sum(1)

    def features(self, given: Given, words: Padded) -> Tensor:
        """What each real token is predicted from, as `[token, embedding]`."""
        previous = words.flat(nn.functional.pad(words.ids[:, :-1], (1, 0), value=START))
        if self.training and self.word_dropout:
            dropped = torch.rand(previous.shape, device=previous.device) < self.word_dropout
            previous = previous.masked_fill(dropped & (previous != START), UNKNOWN)
        into, out = self.steer(given.vector).index_select(0, words.owners).chunk(2, 1)
        inputs = self.dropout(embedded(self.embedding, previous)) + into
        states = self.recurrent(inputs, words.lengths, self.start(given))
        if self.query is not None:
            read = words.flat(_attend(words.spread(self.query(states)), given))
            states = torch.cat([states, read], 1)
        return self.project(self.dropout(states)) + out

    def start(self, given: Given) -> State:
        cell = self.first(given.vector)
        return cell.tanh(), cell

    def step(
        self, given: Given, steering: Tensor, previous: Tensor, state: State
    ) -> tuple[Tensor, State]:
        """The features for each row's next word. `steering` is `steer(given.vector)`."""
        into, out = steering.chunk(2, 1)
        state = self.recurrent.step(embedded(self.embedding, previous) + into, state)
        states = state[0]
        if self.query is not None:
            states = torch.cat([states, _attend(self.query(states)[:, None], given)[:, 0]], 1)
        return self.project(states) + out, state


def _attend(queries: Tensor, given: Given) -> Tensor:
    assert given.memory is not None
    scores = queries @ given.memory.mT
    if given.present is not None:
        scores = scores.masked_fill(~given.present[:, None], -1e9)
    return scores.softmax(2) @ given.memory
