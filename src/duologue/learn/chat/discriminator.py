"""Telling people's replies from a model's, word by word."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from duologue.agents.chat.speaker import Lines, Speaker
from duologue.learn.supervised import descend
from duologue.nn.sequences.batches import Padded

_SIZE, _FILTERS, _SPAN = 32, 64, 3
_DROPOUT = 0.25
_HASTE = 50
"""How much faster a pair's weight learns than the rest, since it is seldom met."""


class Discriminator(nn.Module):
    """Each word is judged by a convolution over the last few, and by the pair that it ends.

    Every pair of words in `known` has a weight, and all other pairs share one. A network that
    learns whole replies by heart says nothing of a new reply, but their pairs do recur.
    """

    pairs: Tensor
    """Sorted, and closed by a number that is above any pair's."""

    def __init__(self, tokens: int, known: Lines = ()) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, _SIZE)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.filters = nn.Sequential(
            nn.Linear(_SPAN * _SIZE, _FILTERS), nn.ReLU(), nn.Dropout(_DROPOUT)
        )
        self.verdict = nn.Linear(_SIZE, _FILTERS)
        words = Padded.of(known, "cpu")
        pairs = np.union1d(words.flat(self._pairs_in(words)).numpy(), (tokens + 1) ** 2)
        self.register_buffer("pairs", torch.from_numpy(pairs), persistent=False)
        self.pair_weights = nn.Parameter(torch.zeros(len(pairs)))

    def forward(self, histories: Sequence[Lines], replies: Padded) -> Tensor:
        """The log-odds that a person wrote each token. A history's replies lie side by side."""
        prompts = Padded.of([h[-1] if h else () for h in histories], replies.ids.device)
        totals = (self.embedding(prompts.ids) * prompts.mask[:, :, None]).sum(1)
        wanted = self.verdict(totals / prompts.mask.sum(1, keepdim=True).clamp(min=1))
        vectors = pad(self.embedding(replies.ids), (0, 0, _SPAN - 1, 0))
        found = self.filters(replies.flat(vectors.unfold(1, _SPAN, 1).flatten(2)))
        fit = (found * wanted[replies.owners // (len(replies) // len(histories))]).sum(1)
        pairs = replies.flat(self._pairs_in(replies))
        places = torch.searchsorted(self.pairs, pairs)
        return fit + _HASTE * self.pair_weights[places.where(self.pairs[places] == pairs, -1)]

    def _pairs_in(self, words: Padded) -> Tensor:
        return (words.previous + 1) * self.embedding.num_embeddings + words.ids

    def lesson(
        self,
        optimiser: torch.optim.Optimizer,
        speaker: Speaker,
        histories: Sequence[Lines],
        human: Lines,
    ) -> float:
        """One update on people's replies and the speaker's. Returns its accuracy beforehand."""
        replies = _contest(speaker, histories, human)
        odds = self.train()(histories, replies)
        descend(optimiser, softplus(odds.where(replies.owners % 2 == 1, -odds)).mean())
        self.eval()
        return _share_right(odds, replies)

    @torch.no_grad()
    def accuracy(self, speaker: Speaker, histories: Sequence[Lines], human: Lines) -> float:
        """How often it prefers a person's reply to the speaker's. A tie counts as a half."""
        replies = _contest(speaker, histories, human)
        return _share_right(self.eval()(histories, replies), replies)


def _contest(speaker: Speaker, histories: Sequence[Lines], human: Lines) -> Padded:
    """Each person's reply, and then the speaker's."""
    rivals = zip(human, speaker.sample(histories), strict=True)
    return Padded.of([line for both in rivals for line in both], speaker.device)


def _share_right(odds: Tensor, replies: Padded) -> float:
    verdicts = replies.spread(odds.sigmoid()).sum(1) / replies.mask.sum(1)
    return ((verdicts[::2] - verdicts[1::2]).sign().mean().item() + 1) / 2
