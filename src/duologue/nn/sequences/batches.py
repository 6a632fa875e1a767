"""Sequences of unequal length. Lengths stay on the host, so that a GPU is never waited for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import torch
from torch import Tensor

from duologue.engine.records import Ints
from duologue.nn.sequences.words import PAD

_POOL = 32
"""How many batches' worth are sorted by length together. More would make every pass alike."""


@dataclass(frozen=True)
class Padded:
    """A batch. Blocks work on its real tokens alone, row after row: on "flat" tensors."""

    ids: Tensor
    """`[row, place]`, with PAD after each row's length."""
    lengths: Ints

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device | str) -> "Padded":
        return Sequences(sequences).take(np.arange(len(sequences)), device)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def _places(self) -> Tensor:
        real = np.arange(self.ids.shape[1]) < self.lengths[:, None]
        return torch.from_numpy(np.flatnonzero(real)).to(self.ids.device)

    @cached_property
    def owners(self) -> Tensor:
        """The row of each real token."""
        return self._places // max(self.ids.shape[1], 1)

    @cached_property
    def mask(self) -> Tensor:
        return self.spread(torch.ones_like(self._places, dtype=torch.bool))

    @cached_property
    def previous(self) -> Tensor:
        """The token before each, and -1 before a row's first."""
        return torch.nn.functional.pad(self.ids, (1, 0), value=-1)[:, :-1]

    def flat(self, padded: Tensor) -> Tensor:
        """`[row, place, ...]` as `[token, ...]`."""
        return padded.flatten(0, 1).index_select(0, self._places)

    def spread(self, flat: Tensor) -> Tensor:
        """`[token, ...]` as `[row, place, ...]`, with zeros for padding."""
        padded = flat.new_zeros(self.ids.numel(), *flat.shape[1:])
        return padded.index_copy(0, self._places, flat).view(*self.ids.shape, *flat.shape[1:])

    def take(self, rows: Ints) -> "Padded":
        lengths, chosen = self.lengths[rows], torch.from_numpy(rows).to(self.ids.device)
        return Padded(self.ids[chosen, : lengths.max(initial=0)], lengths)

    def cut(self, lengths: Ints) -> "Padded":
        """The first tokens of each row."""
        kept = Padded(self.ids, np.minimum(lengths, self.lengths))
        return Padded(self.ids.masked_fill(~kept.mask, PAD), kept.lengths)

    def tolist(self) -> list[list[int]]:
        return [row[:length] for row, length in zip(self.ids.tolist(), self.lengths, strict=True)]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        width = max(part.ids.shape[1] for part in parts)
        ids = [torch.nn.functional.pad(p.ids, (0, width - p.ids.shape[1])) for p in parts]
        return cls(torch.cat(ids), np.concatenate([part.lengths for part in parts]))


class Sequences:
    """A whole corpus, end to end."""

    def __init__(self, sequences: Iterable[Sequence[int]]) -> None:
        listed = list(sequences)
        self.lengths: Ints = np.fromiter(map(len, listed), np.int64)
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._ids = np.fromiter(chain.from_iterable(listed), np.int32)

    def __len__(self) -> int:
        return len(self.lengths)

    def counts(self, words: int) -> Ints:
        return np.bincount(self._ids, minlength=words)

    def take(self, rows: Ints, device: torch.device | str) -> Padded:
        lengths = self.lengths[rows]
        places = np.arange(lengths.max(initial=0))
        real = places < lengths[:, None]
        ids = np.full(real.shape, PAD, np.int64)
        ids[real] = self._ids[(self._starts[rows, None] + places)[real]]
        return Padded(torch.from_numpy(ids).to(device), lengths)


def one_pass(
    count: int, batch: int, random: np.random.Generator, sizes: Ints | None = None
) -> list[Ints]:
    """Batches that hold each example once. With `sizes`, a batch's examples are of a like size."""
    order = random.permutation(count)
    if sizes is not None:
        order = order[np.lexsort((sizes[order], np.arange(count) // (batch * _POOL)))]
    batches = np.array_split(order, -(-count // batch))
    return [batches[index] for index in random.permutation(len(batches))]
