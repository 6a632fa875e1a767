"""The network that answers an utterance's questions, from bags of hashed features."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from duologue.language.reading.questions import AGREED, FEATURES, LABELS, OFFERED, VOTES, Sheet

_IMPOSSIBLE = -1e4


class Batch(NamedTuple):
    """Sheets as flat arrays. Those of several are joined end to end."""

    features: Any
    feature_counts: Any
    """For each sheet."""
    question_counts: Any
    local_features: Any
    local_counts: Any
    """For each question, like the next."""
    answer_counts: Any
    codes: Any
    marked: Any
    """For each question's "nothing" and then its answers: whether it is right, or was chosen."""

    @classmethod
    def of(cls, sheets: Sequence[Sheet], marked: Sequence[bool] = ()) -> "Batch":
        questions = [question for sheet in sheets for question in sheet.questions]

        def flat(rows: Any) -> Any:
            return np.fromiter(chain.from_iterable(rows), np.int32)

        return cls(
            flat(sheet.features for sheet in sheets),
            np.array([len(sheet.features) for sheet in sheets], np.int32),
            np.array([len(sheet.questions) for sheet in sheets], np.int32),
            flat(question.features for question in questions),
            np.array([len(question.features) for question in questions], np.int32),
            np.array([len(question.codes) for question in questions], np.int32),
            flat(chain.from_iterable(question.codes for question in questions)).reshape(-1, 7),
            np.array(marked, bool),
        )

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


class ReaderNetwork(nn.Module):
    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.features = nn.Parameter(0.1 * torch.randn(FEATURES, width))
        self.labels = nn.Parameter(0.02 * torch.randn(LABELS, width))
        self.votes = nn.Parameter(torch.zeros(VOTES, 1))
        self.votes.data[AGREED], self.votes.data[OFFERED] = 2.5, -4.0
        self.whole, self.share = nn.Linear(width, width), nn.Linear(width, width)
        self.dropout = dropout

    def forward(self, batch: Batch) -> Tensor:
        """Log-probabilities by question and answer. Answer 0 is "nothing"."""
        whole = self._bags(batch.features, batch.feature_counts)
        whole = whole + torch.relu(self.whole(whole))
        sheets = self._tensor(np.repeat(np.arange(len(whole)), batch.question_counts))
        local = np.flatnonzero(batch.local_counts)
        placed = self._bags(batch.local_features, batch.local_counts[local])
        placed = placed + self.share(whole).index_select(0, sheets[self._tensor(local)])
        # A question about the whole utterance reads its sheet's row; any other has its own.
        rows = np.repeat(np.arange(len(whole)), batch.question_counts)
        rows[local] = len(whole) + np.arange(len(local))
        hidden = torch.cat((whole, torch.relu(placed)))
        hidden = functional.dropout(hidden, self.dropout, self.training)
        codes, counts = self._tensor(batch.codes), batch.answer_counts
        labels = functional.embedding_bag(codes[:, :3], self.labels, mode="sum")
        scores = (hidden.index_select(0, self._tensor(np.repeat(rows, counts))) * labels).sum(1)
        scores = scores + functional.embedding_bag(codes[:, 3:], self.votes, mode="sum")[:, 0]
        present = self._tensor(np.arange(counts.max(initial=0)) < counts[:, None])
        table = scores.new_full(present.shape, _IMPOSSIBLE).masked_scatter(present, scores)
        return functional.pad(table, (1, 0)).log_softmax(1)

    def log_likelihoods(self, batch: Batch) -> Tensor:
        """For each sheet, that each of its questions gets one of the marked answers."""
        chances, counts = self(batch), batch.answer_counts
        marked = np.zeros(chances.shape, bool)
        marked[np.arange(chances.shape[1]) <= counts[:, None]] = batch.marked
        each = chances.masked_fill(~self._tensor(marked), _IMPOSSIBLE).logsumexp(1)
        sheets = np.repeat(np.arange(len(batch.question_counts)), batch.question_counts)
        return each.new_zeros(len(batch.question_counts)).index_add(0, self._tensor(sheets), each)

    def _tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self.features.device)

    def _bags(self, features: Any, counts: Any) -> Tensor:
        offsets = self._tensor((np.cumsum(counts) - counts).astype(np.int32))
        sums = functional.embedding_bag(self._tensor(features), self.features, offsets, mode="sum")
        return sums * self._tensor(np.maximum(counts, 1).astype(np.float32) ** -0.25)[:, None]
