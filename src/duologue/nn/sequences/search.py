"""Decoding whole batches. A row that has ended costs nothing more."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.recurrent import State
from duologue.nn.sequences.words import END, PAD, START, UNKNOWN


def unsayable(words: int, device: torch.device | str, *others: int) -> Tensor:
    """The usual `Given.banned`: the special tokens but END, and any others."""
    banned = torch.zeros(words, dtype=torch.bool)
    banned[[PAD, START, UNKNOWN, *others]] = True
    return banned.to(device)


class _Rows(NamedTuple):
    given: Given
    steering: Tensor
    previous: Tensor
    state: State

    @classmethod
    def start(cls, decoder: Decoder, given: Given) -> "_Rows":
        previous = torch.full((len(given.vector),), START, device=given.vector.device)
        return cls(given, decoder.steer(given.vector), previous, decoder.start(given))

    def take(self, rows: Tensor) -> "_Rows":
        state = self.state[0][rows], self.state[1][rows]
        return _Rows(self.given.take(rows), self.steering[rows], self.previous[rows], state)

    def after(self, decoder: Decoder, prefix: Padded) -> "_Rows":
        rows = self
        for place in range(prefix.lengths.max()):
            real, (output, cell) = prefix.mask[:, place], decoder.step(*rows)[1]
            state = (
                output.where(real[:, None], rows.state[0]),
                cell.where(real[:, None], rows.state[1]),
            )
            rows = rows._replace(
                previous=prefix.ids[:, place].where(real, rows.previous), state=state
            )
        return rows


@torch.no_grad()
def generate(
    decoder: Decoder,
    given: Given,
    max_length: int,
    *,
    temperature: float = 1.0,
    copies: int = 1,
    prefix: Padded | None = None,
    generator: torch.Generator | None = None,
) -> Padded:
    """`copies` sequences for each row, side by side; at a temperature of 0, the greedy one.

    Each starts with its row's prefix, if any, and ends with END or at `max_length`.
    """
    device, count = given.vector.device, len(given.vector)
    rows = _Rows.start(decoder, given)
    ids = torch.full((count, max_length), PAD, device=device)
    lengths = torch.zeros(count, dtype=torch.long, device=device)
    if prefix is not None:
        prefix = prefix.cut(np.full(count, max_length))
        rows, lengths = rows.after(decoder, prefix), prefix.mask.sum(1)
        ids[:, : prefix.ids.shape[1]] = prefix.ids[:, :max_length]
    source = torch.arange(count, device=device).repeat_interleave(copies)
    ids, lengths, rows = ids[source], lengths[source], rows.take(source)
    alive = torch.arange(len(source), device=device)
    while len(going := ((rows.previous != END) & (lengths[alive] < max_length)).nonzero()[:, 0]):
        if len(going) < len(alive):
            alive, rows = alive[going], rows.take(going)
        features, state = decoder.step(*rows)
        words = decoder.softmax.pick(features, temperature, rows.given.banned, generator)
        ids[alive, lengths[alive]] = words
        lengths[alive] += 1
        rows = rows._replace(previous=words, state=state)
    return _trimmed(ids, lengths)


@torch.no_grad()
def beam_search(
    decoder: Decoder,
    given: Given,
    max_length: int,
    width: int,
    length_power: float = 1.0,
    bonus: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> tuple[Padded, Tensor]:
    """Each row's `width` best sequences, side by side and best first, and `[row, width]` scores.

    A score is the log-probability over the length to the `length_power`. Given the unfinished
    rows and their `[row, width, place]` words, `bonus` says what each next word adds to it.
    """
    device, count = given.vector.device, len(given.vector)
    alive, beams = torch.arange(count, device=device), torch.arange(width, device=device)
    rows = _Rows.start(decoder, given).take(alive.repeat_interleave(width))
    ids = torch.full((count, width, max_length), PAD, device=device)
    totals = torch.zeros(count, width, device=device).masked_fill(beams > 0, -torch.inf)
    ended = torch.zeros(count, width, dtype=torch.bool, device=device)
    for place in range(max_length):
        features, state = decoder.step(*rows)
        chances = decoder.softmax(features, rows.given.banned)
        if bonus:
            chances += bonus(alive, ids[alive, :, :place]).flatten(0, 1)
        chances[:, PAD] = -torch.inf
        chances, words = chances.topk(min(width, chances.shape[1]))
        kept = ended.view(-1, 1)  # an ended sequence goes on in one way only, at no cost
        chances = chances.masked_fill(kept, -torch.inf)
        chances[:, :1].masked_fill_(kept, 0.0)
        totals[alive], best = (totals[alive].view(-1, 1) + chances).view(len(alive), -1).topk(width)
        parents = best // chances.shape[1]
        words = words.masked_fill(kept, PAD).view(len(alive), -1).gather(1, best)
        ids[alive] = ids[alive[:, None], parents]
        ids[alive, :, place] = words
        ended = (words == END) | (words == PAD)
        if not len(going := (~ended.all(1)).nonzero()[:, 0]):
            break
        rows = rows._replace(state=state).take((going[:, None] * width + parents[going]).flatten())
        rows, alive, ended = (
            rows._replace(previous=words[going].flatten()),
            alive[going],
            ended[going],
        )
    lengths = (ids != PAD).sum(2)
    scores, order = (totals / lengths**length_power).sort(1, descending=True)
    ids = ids.take_along_dim(order[:, :, None], 1)
    return _trimmed(ids.flatten(0, 1), lengths.gather(1, order).flatten()), scores


def _trimmed(ids: Tensor, lengths: Tensor) -> Padded:
    known = lengths.numpy(force=True)
    return Padded(ids[:, : known.max(initial=0)], known)
