"""How alike two utterances are, by word vectors that owe nothing to any one agent."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from duologue.agents.chat.vectors import Vector, pretrained_vectors
from duologue.evaluate.chat.dullness import words_of

_WORDS, _SIZE, _TEXTS, _REACH = 3000, 128, 50_000, 10
_SMOOTHING = 1e-3
"""A word with this share of the text counts half in what an utterance is about."""

Matrix = NDArray[np.float32]


class Meanings:
    """Without a `source`, vectors are counted from the `background` text, if any.

    A word with no vector gets a random one of its own, and so is like itself alone.
    """

    def __init__(self, background: Sequence[str], texts: Sequence[str], source: str | None) -> None:
        lines = [*map(words_of, background[:_TEXTS])]
        self._counts = Counter(word for line in lines or map(words_of, texts) for word in line)
        self._total = max(self._counts.total(), 1)
        wanted = {word for text in texts for word in words_of(text)}
        known = pretrained_vectors(source, wanted) if source else _counted(lines, self._counts)
        self._size = len(next(iter(known.values()), np.empty(_SIZE)))
        self._vectors = {word: unit(known[word]) for word in wanted & known.keys()}

    def of_words(self, text: str) -> Matrix:
        return np.stack([*map(self._vector, words_of(text) or [""])])

    def topic(self, text: str) -> Vector:
        """A unit vector in which rare words count most."""
        shares = np.array([self._counts[word] for word in words_of(text) or [""]]) / self._total
        return unit((_SMOOTHING / (_SMOOTHING + shares)).astype(np.float32) @ self.of_words(text))

    def likeness(self, reply: str, reference: str) -> dict[str, float]:
        one, other = self.of_words(reply), self.of_words(reference)
        cosines = one @ other.T
        return {
            "embedding_average": float(unit(one.mean(0)) @ unit(other.mean(0))),
            "embedding_extrema": float(unit(_extrema(one)) @ unit(_extrema(other))),
            "embedding_greedy": float(cosines.max(0).mean() + cosines.max(1).mean()) / 2,
        }

    def _vector(self, word: str) -> Vector:
        if word not in self._vectors:
            random = np.random.default_rng(zlib.crc32(word.encode(errors="replace")))
            self._vectors[word] = unit(random.standard_normal(self._size, np.float32)) * bool(word)
        return self._vectors[word]


def unit(vector: Vector) -> Vector:
    return vector / (np.linalg.norm(vector) + np.float32(1e-9))


def _extrema(vectors: Matrix) -> Vector:
    return np.where(vectors.max(0) >= -vectors.min(0), vectors.max(0), vectors.min(0))


def _counted(lines: list[tuple[str, ...]], counts: Counter[str]) -> dict[str, Vector]:
    """The leading components of the positive mutual information between nearby words."""
    words = [word for word, count in counts.most_common(_WORDS) if count > 2]
    if not lines or (size := len(words)) <= _SIZE:
        return {}
    numbers = {word: number for number, word in enumerate(words)}
    stream = np.array([numbers[word] for line in lines for word in line if word in numbers])
    pairs = np.concatenate([stream[:-gap] * size + stream[gap:] for gap in range(1, _REACH + 1)])
    together = np.bincount(pairs, minlength=size**2).reshape(size, size).astype(np.float32)
    together += together.T
    totals = together.sum(0)
    information = np.log(np.maximum(together * totals.sum() / np.outer(totals, totals), 1))
    information -= information.mean(0)
    basis = np.random.default_rng(0).standard_normal((size, _SIZE), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(information.T @ (information @ basis)).Q
    return dict(zip(words, information @ basis, strict=True))
