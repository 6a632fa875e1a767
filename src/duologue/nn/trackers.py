"""The networks of Wen et al. (2017): belief trackers, and a generator that attends to them."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.engine.records import Ints
from duologue.nn.responders import Shape
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import UtteranceEncoder, embedded, word_embedding
from duologue.nn.sequences.recurrent import Recurrent
from duologue.nn.sequences.words import END, UNKNOWN

Bonus = Annotated[float, Field(ge=0, le=100)]

KEEP, NONE, ANY, YES, NO, MENTION = range(6)
"""What a turn can do to a slot. From MENTION on, it takes one of the values that were said."""
MOST_MENTIONS = 6
SUMMARY = ("given", "any", "unmentioned", "changed", "asked", "told", "yes", "no")
POINTER_BINS = 7
"""From no match to five or more, and no table."""
_QUICKLY = 8
"""A lone bias would not move far enough in a short run."""


@dataclass(frozen=True, kw_only=True)
class WenShape(Shape):
    tracker_width: Annotated[int, Field(ge=4, le=2048)] = 96
    beam: Annotated[int, Field(ge=1, le=64)] = 10
    length_power: Annotated[float, Field(ge=0, le=2)] = 0.4
    """A reply's log-probability is divided by this power of its length."""
    answer_bonus: Bonus = 5.0
    """Added to that log-probability for each requested slot that the reply gives."""
    detail_bonus: Bonus = 3.0
    """The same, for a searchable slot that neither side has given yet."""


class Exchanges(NamedTuple):
    """The turns of some dialogues, end to end."""

    words: Padded
    """Two rows a turn: the last reply, then the user's words. Values are placeholders."""
    mentions: Tensor
    """`[mention, 4]`: the row of `words`, the place in it, the slot, and the option's number."""
    lengths: Ints


class Tracked(NamedTuple):
    """Logits."""

    options: Tensor
    """`[turn, slot, option]`."""
    recurrence: Tensor
    """`[2, option]`: what to add to them for a slot that was empty, and one that had a value."""
    requests: Tensor
    """`[turn, slot]`."""
    services: Tensor
    """`[turn, service]`: which is under discussion."""


class Trackers(nn.Module):
    """Convolutions read each turn. A value is scored by its surroundings, so any value will do."""

    def __init__(self, width: int, words: int, slots: int, services: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = word_embedding(words, width), nn.Dropout(dropout)
        self.speakers = nn.Parameter(torch.zeros(2, 1, width))
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(2))
        self.turn, self.context = nn.Linear(2 * width, width), Recurrent(width, width)
        self.fixed = nn.Linear(2 * width, slots * (MENTION + 1))
        self.mention, self.slots = nn.Linear(3 * width, width), word_embedding(slots, width)
        self.service = nn.Linear(2 * width, services)
        self.recurrence = nn.Parameter(torch.zeros(2, MENTION + MOST_MENTIONS))

    def forward(self, exchanges: Exchanges) -> Tracked:
        states = self._read(exchanges.words)
        pooled = states.amax(1).view(-1, 2, states.shape[2])
        turns = self.turn(self.dropout(pooled.flatten(1))).relu()
        seen = self.dropout(
            torch.cat([self.context(turns, exchanges.lengths) + turns, pooled[:, 1]], 1)
        )
        fixed = self.fixed(seen).view(len(seen), -1, MENTION + 1)
        row, place, slot, option = exchanges.mentions.T
        around = self.mention(torch.cat([states[row, place], seen[row // 2]], 1)).relu()
        options = nn.functional.pad(fixed[..., :MENTION], (0, MOST_MENTIONS), value=-1e9)
        options = options.index_put((row // 2, slot, option), (around * self.slots(slot)).sum(1))
        return Tracked(options, _QUICKLY * self.recurrence, fixed[..., MENTION], self.service(seen))

    def _read(self, words: Padded) -> Tensor:
        ids, real = words.ids, words.mask[..., None]
        if self.training:
            hidden = torch.rand(ids.shape, device=ids.device) < self.dropout.p / 4
            ids = ids.masked_fill(hidden & (ids > END), UNKNOWN)
        states = embedded(self.embedding, ids.view(-1, 2, ids.shape[1])) + self.speakers
        states = states.flatten(0, 1) * real
        for layer in self.layers:
            wide = nn.functional.pad(states, (0, 0, 1, 1))
            windows = words.flat(torch.cat([wide[:, :-2], states, wide[:, 2:]], 2))
            states = states + words.spread(layer(self.dropout(windows)).relu())
        return states.relu()


class Summaries(NamedTuple):
    """What the generator is told of each turn."""

    words: Padded
    """As in `Exchanges`."""
    slots: Padded
    """Those of the service under discussion."""
    beliefs: Tensor
    """`[turn, slot of that service, SUMMARY]`."""
    pointers: Tensor
    """`[turn]`: the bin of the number of matches."""


class Wen(nn.Module):
    def __init__(
        self, shape: WenShape, words: int, slots: int, services: int, dropout: float
    ) -> None:
        super().__init__()
        size, embedding = shape.embedding, word_embedding(words, shape.embedding)
        self.trackers = Trackers(shape.tracker_width, words, slots, services, dropout)
        self.intent = UtteranceEncoder(embedding, shape.width, dropout)
        self.from_intent, self.dropout = nn.Linear(2 * shape.width, size), nn.Dropout(dropout)
        self.from_pointer = nn.Parameter(torch.randn(POINTER_BINS, size) * 0.3)
        self.from_beliefs = nn.Parameter(torch.randn(slots, len(SUMMARY), size) * 0.2)
        self.decoder = Decoder(embedding, shape.width, size, memory=size, dropout=dropout)

    def action(self, turns: Summaries) -> Given:
        """An action vector for each tracker, which the decoder attends to, and one for them all."""
        intents = self.intent(turns.words).vectors.unflatten(0, (-1, 2)).flatten(1)
        shared = self.from_intent(self.dropout(intents)) + self.from_pointer[turns.pointers]
        own = (turns.beliefs[:, :, None] @ self.from_beliefs[turns.slots.ids])[:, :, 0]
        return Given((shared + own.sum(1)).tanh(), (shared[:, None] + own).tanh(), turns.slots.mask)

    def attention(self, given: Given, words: Padded) -> Tensor:
        """`[turn, slot]`: the mean weight of each tracker while these words are written."""
        assert self.decoder.query and given.memory is not None and given.present is not None
        queries: list[Tensor] = []
        with self.decoder.query.register_forward_hook(lambda _, __, out: queries.append(out)):
            self.decoder.features(given, words)
        scores = words.spread(queries[0]) @ given.memory.mT
        weights = scores.masked_fill(~given.present[:, None], -1e9).softmax(2)
        return (weights * words.mask[..., None]).sum(1) / words.mask.sum(1, keepdim=True)
