"""Mem2Seq (Madotto et al. 2018): the last hop's attention over a memory is a pointer into it."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.nn.memory import Bags, Memory
from duologue.nn.responders import Shape
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import word_embedding
from duologue.nn.sequences.words import END, PAD, START, UNKNOWN

SENTINEL = 0
"""The cell to point at for a word from the vocabulary."""


@dataclass(frozen=True, kw_only=True)
class MemoryShape(Shape):
    hops: Annotated[int, Field(ge=1, le=12)] = 3
    rows: Annotated[int, Field(ge=1, le=256)] = 8
    """Of the tables, in one turn's memory."""
    matching: bool = True
    """Whether a cell is told which of its row's values have been said. The paper's are not."""


class Memories(NamedTuple):
    questions: Padded
    """A bag for each turn, which the first hop starts from."""
    bags: Padded
    """One for each cell, turn after turn."""
    says: Padded
    """The word of each `[turn, cell]`. One that the vocabulary lacks has a number past its end."""


class Written(NamedTuple):
    words: Tensor
    """`[turn, place]`, numbered as in `Memories.says`, and PAD after the end."""
    cells: Tensor
    """`[turn, place]`: the cell that each was copied from, or the sentinel."""
    attention: Tensor
    """`[turn, cell]`: the mean over the hops and the words."""


class Pointer(nn.Module):
    """Bags hold words, numbered from 0, and tags, numbered after them."""

    def __init__(self, shape: MemoryShape, words: int, tags: int, dropout: float) -> None:
        super().__init__()
        size, self.words, self.dropout = shape.embedding, words, nn.Dropout(dropout)
        self.question = Bags(words + tags, size)
        self.encoder = Memory(words + tags, size, shape.hops)
        self.memory = Memory(words + tags, size, shape.hops)
        self.decoder = Decoder(word_embedding(words, size), shape.width, size, dropout=dropout)
        self.blend = nn.Linear(size, size, bias=False)

    def loss(self, memories: Memories, replies: Padded) -> Tensor:
        """Of each reply: the vocabulary's loss plus the pointer's, to any cell with the word."""
        given, cells = self._encode(memories)
        known = Padded(self._known(replies.ids), replies.lengths)
        states = self.decoder.features(given, known)
        reading = self.memory(replies.spread(states), cells, memories.says.mask[:, None])
        features = states + self.blend(self.dropout(replies.flat(reading.reads[0])))
        spoken = self.decoder.softmax.of(features, known.flat(known.ids))
        holds = replies.flat(memories.says.ids[:, None] == replies.ids[:, :, None])
        holds[:, SENTINEL] = ~holds.any(1)
        pointed = replies.flat(reading.logits[-1]).log_softmax(1).masked_fill(~holds, -1e9)
        return -replies.spread(spoken + pointed.logsumexp(1)).sum(1)

    @torch.no_grad()
    def write(self, memories: Memories, banned: Tensor, max_length: int) -> Written:
        """Greedily. A word's chance is that of its cells, plus the sentinel's times its own."""
        given, cells = self._encode(memories)
        says, visible = memories.says.ids, memories.says.mask[:, None]
        steering, state = self.decoder.steer(given.vector), self.decoder.start(given)
        words, sources = (says.new_zeros(len(says), max_length) for _ in range(2))
        attention = torch.zeros_like(says, dtype=torch.float)
        alive, previous = torch.arange(len(says), device=says.device), says[:, 0] * 0 + START
        for place in range(max_length):
            states, state = self.decoder.step(given, steering, self._known(previous), state)
            reading = self.memory(states[:, None], cells, visible)
            hops = torch.cat(reading.logits, 1).softmax(2)
            spoken = self.decoder.softmax(states + self.blend(reading.reads[0][:, 0]), banned).exp()
            own = nn.functional.pad(spoken * hops[:, -1, SENTINEL, None], (0, says.shape[1]))
            chances = own.scatter_add(1, says, hops[:, -1])
            chances[:, PAD] = 0
            previous = chances.argmax(1)
            offers = hops[:, -1] * (says == previous[:, None])
            offers[:, SENTINEL] = own.gather(1, previous[:, None])[:, 0]
            words[alive, place], sources[alive, place] = previous, offers.argmax(1)
            attention[alive] += hops.mean(1)
            if not len(going := (previous != END).nonzero()[:, 0]):
                break
            if len(going) < len(alive):
                alive, previous, steering = alive[going], previous[going], steering[going]
                says, visible, cells = says[going], visible[going], cells[going]
                given, state = given.take(going), (state[0][going], state[1][going])
        return Written(words, sources, attention / attention.sum(1, keepdim=True))

    def _encode(self, memories: Memories) -> tuple[Given, Tensor]:
        questions, bags, says = self._masked(memories.questions), *memories[1:]
        cells = says.spread(self.encoder.embed(self._masked(bags)))
        summary = self.encoder(self.question(questions)[:, None], cells, says.mask[:, None]).query
        return Given(self.dropout(summary[:, 0])), says.spread(
            self.memory.embed(self._masked(bags))
        )

    def _known(self, words: Tensor) -> Tensor:
        return words.masked_fill(words >= self.words, UNKNOWN)

    def _masked(self, bags: Padded) -> Padded:
        """Words are hidden at random, so that it learns to copy ones that it does not know."""
        if not self.training:
            return bags
        hidden = torch.rand(bags.ids.shape, device=bags.ids.device) < self.dropout.p
        return Padded(bags.ids.masked_fill(hidden & (bags.ids < self.words), UNKNOWN), bags.lengths)
