"""The chance of each word, in two levels: a common word or "a rare one", and then which.

Most tokens are common, so most never pay for the whole vocabulary.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from duologue.nn.hardware import low_precision

COMMON = 767
_NEVER = -1e9
_ROUND = 32


class WordSoftmax(nn.Module):
    """Its word vectors are the embedding's. `banned` is `[word]` or `[row, word]`, or None."""

    def __init__(self, embedding: nn.Embedding, common: int = COMMON) -> None:
        super().__init__()
        words, size = embedding.weight.shape
        self.bias = nn.Parameter(torch.zeros(words))
        self._tied = (embedding,)  # its owner trains and saves it
        self.common = common if words > 2 * common else words
        self.rare = nn.Linear(size, 1) if self.common < words else None

    @torch.no_grad()
    def start_from(self, counts: Tensor) -> None:
        """Begin at the words' frequencies, which saves the first part of training."""
        self.bias.copy_((counts + 0.1).log())
        if self.rare is not None:
            self.rare.bias.copy_(self.bias[self.common :].logsumexp(0))

    def forward(self, features: Tensor, banned: Tensor | None = None) -> Tensor:
        """`[row, word]` log-probabilities."""
        head = self._head(features, banned).log_softmax(1)
        if self.rare is None:
            return head
        tail = self._tail(features, banned).log_softmax(1)
        return torch.cat([head[:, :-1], tail + head[:, -1:]], 1)

    def of(self, features: Tensor, words: Tensor, banned: Tensor | None = None) -> Tensor:
        """The log-probability of one word for each row."""
        chances = _of(self._head(features, banned), words.clamp(max=self.common))
        if self.rare is None:
            return chances
        rows = (words >= self.common).nonzero()[:, 0]
        tail = self._tail(features[rows], banned_in(banned, rows))
        return chances.index_add(0, rows, _of(tail, words[rows] - self.common))

    def pick(
        self,
        features: Tensor,
        temperature: float,
        banned: Tensor | None = None,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """A word for each row: sampled, or at a temperature of 0 the likeliest."""
        if temperature > 1:
            return draw(self(features, banned) / temperature, generator)
        head = self._head(features, banned)
        words = draw(head / temperature, generator) if temperature else head.argmax(1)
        if self.rare is None or not len(rows := (words == self.common).nonzero()[:, 0]):
            return words
        tail = self._tail(features[rows], banned_in(banned, rows))
        if temperature == 1:
            words[rows] += draw(tail, generator)
            return words
        # Cooled as one word, the rare ones got more than their due. The excess is drawn afresh.
        head, tail = head[rows], tail.log_softmax(1)
        every = torch.cat([head[:, :-1], tail + head[:, -1:]], 1)
        if temperature:
            due = (tail / temperature).exp().sum(1)
            kept = torch.rand(len(rows), generator=generator, device=rows.device) < due
            every[:, : self.common].masked_fill_(kept[:, None], -torch.inf)
        words[rows] = draw(every / temperature, generator) if temperature else every.argmax(1)
        return words

    def _head(self, features: Tensor, banned: Tensor | None) -> Tensor:
        weight, bias = self._tied[0].weight[: self.common], self.bias[: self.common]
        if self.rare is not None:
            weight, bias = torch.cat([weight, self.rare.weight]), torch.cat([bias, self.rare.bias])
            if banned is not None:
                every = banned[..., self.common :].all(-1, keepdim=True)
                banned = torch.cat([banned[..., : self.common], every], -1)
        return _logits(features, weight, bias, banned)

    def _tail(self, features: Tensor, banned: Tensor | None) -> Tensor:
        rare = slice(self.common, None)
        banned = None if banned is None else banned[..., rare]
        return _logits(features, self._tied[0].weight[rare], self.bias[rare], banned)


def banned_in(banned: Tensor | None, rows: Tensor) -> Tensor | None:
    return banned if banned is None or banned.ndim == 1 else banned[rows]


def _logits(features: Tensor, weight: Tensor, bias: Tensor, banned: Tensor | None) -> Tensor:
    if banned is not None:
        bias = torch.where(banned, _NEVER, bias)
    rows, shared = len(features), bias if bias.ndim == 1 else None
    if rows < _ROUND or features.device.type != "cpu":
        logits = linear(features, weight, shared)
    else:
        with low_precision(features.device, features.shape[1]):  # each new shape is compiled
            logits = linear(pad(features, (0, 0, 0, -rows % _ROUND)), weight, shared)[:rows].float()
    return logits + bias if shared is None else logits


def _of(logits: Tensor, words: Tensor) -> Tensor:
    return -nn.functional.cross_entropy(logits, words, reduction="none")


def draw(logits: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """One random number a row, where `multinomial` draws one for each word."""
    totals = logits.softmax(1).cumsum_(1)
    shares = 1 - torch.rand(len(logits), 1, generator=generator, device=logits.device)
    return torch.searchsorted(totals, shares * totals[:, -1:])[:, 0]
