"""A memory of bags of words, read in several hops (Sukhbaatar et al. 2015)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from duologue.nn.sequences.batches import Padded

_SPREAD = 0.1
_HIDDEN = -1e9
"""Finite, so that a query with no cell to see reads nothing, and not NaN."""


class Bags(nn.Module):
    """The sum of each row's word vectors. Padding costs nothing."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(words, size) * _SPREAD)

    def forward(self, bags: Padded) -> Tensor:
        starts = torch.from_numpy(bags.lengths.cumsum() - bags.lengths).to(self.weight.device)
        return nn.functional.embedding_bag(bags.flat(bags.ids), self.weight, starts, mode="sum")


class Reading(NamedTuple):
    query: Tensor
    """After the last hop: `[row, query, size]`."""
    reads: list[Tensor]
    """What each hop read, in the same shape."""
    logits: list[Tensor]
    """Each hop's attention before its softmax: `[row, query, cell]`."""


class Memory(nn.Module):
    """Hop k attends with table k, reads with table k + 1, and adds what it read to the query.

    If `tied`, one table serves for all, and what is read passes through a matrix first. With
    `ages`, a cell also holds a vector for how long ago it was written, up to that many steps.
    """

    def __init__(self, words: int, size: int, hops: int, tied: bool = False, ages: int = 0) -> None:
        super().__init__()
        self.size, self.hops, self.tables = size, hops, 1 if tied else hops + 1
        self.embed = Bags(words, self.tables * size)
        """Makes cells of bags: all the tables side by side, in one pass over the words."""
        self.carry = nn.Linear(size, size, bias=False) if tied else nn.Identity()
        self.times = nn.Parameter(torch.randn(self.tables, ages, size) * _SPREAD) if ages else None

    def forward(
        self, query: Tensor, cells: Tensor, visible: Tensor, ages: Tensor | None = None
    ) -> Reading:
        """All of a row's queries share its `cells`, which are `[row, cell, what embed gives]`.

        `visible` is `[row, query or 1, cell]`, and `ages`, from 0, `[row, query, cell]`.
        """
        tables = [each.contiguous() for each in cells.chunk(self.tables, -1)]
        bias, sees = torch.where(visible, 0.0, _HIDDEN), visible.any(-1, keepdim=True)
        times: Tensor | None = self.times if ages is not None else None
        if times is not None and ages is not None:
            times = times[:, : cells.shape[1]]  # no cell is older than there are cells
            ages = ages.clamp(0, times.shape[1] - 1)
        reads, logits = [], []
        for hop in range(self.hops):
            key, value = hop % self.tables, (hop + 1) % self.tables
            scores = torch.baddbmm(bias, query, tables[key].mT)
            # Time is scored and read apart from the words, so cells are never copied by query.
            if times is not None and ages is not None:
                scores = scores + (query @ times[key].T).gather(-1, ages)
            weights = scores.softmax(-1)
            read = weights @ tables[value]
            if times is not None and ages is not None:
                by_age = weights.new_zeros(*weights.shape[:2], times.shape[1])
                read = read + by_age.scatter_add(-1, ages, weights) @ times[value]
            reads.append(read * sees)
            logits.append(scores)
            query = query + self.carry(reads[-1])
        return Reading(query, reads, logits)
