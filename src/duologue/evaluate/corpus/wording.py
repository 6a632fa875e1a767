"""Measures of the replies' words: overlap with the corpus's, richness, and the values named."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log2
from statistics import fmean

from sacrebleu.metrics import BLEU

_WINDOW = 50
_PUNCTUATION = re.compile(r"[^\w\s]")


@dataclass(frozen=True, kw_only=True)
class Richness:
    mean_length: float
    """In words, without punctuation."""
    words: int
    """Distinct ones, like `bigrams` and `trigrams`."""
    bigrams: int
    trigrams: int
    entropy: float
    """Of a word, in bits."""
    conditional_entropy: float
    """Of a word, given the one before it."""
    type_token_ratio: float
    """The mean over windows of 50 words."""


def bleu(replies: Sequence[str], references: Sequence[str]) -> float:
    """Corpus BLEU from 0 to 1."""
    return min(BLEU(force=True).corpus_score(replies, [references]).score / 100, 1.0)


def richness(replies: Sequence[str]) -> Richness:
    """
    >>> found = richness(["a b a c.", "a b"])
    >>> found.mean_length, found.words, found.bigrams, round(found.conditional_entropy, 2)
    (3.0, 3, 3, 0.63)
    """
    split = [_PUNCTUATION.sub("", reply.lower()).split() for reply in replies]
    tokens = [word for reply in split for word in reply]
    words, total = Counter(tokens), len(tokens)
    pairs = Counter(pair for reply in split for pair in pairwise(reply))
    starts = range(0, max(total - _WINDOW, 0) + 1, _WINDOW)
    windows = [tokens[start : start + _WINDOW] for start in starts]
    return Richness(
        mean_length=total / len(split),
        words=len(words),
        bigrams=len(pairs),
        trigrams=len({each for r in split for each in zip(r, r[1:], r[2:], strict=False)}),
        entropy=sum(n / total * log2(total / n) for n in words.values()),
        conditional_entropy=sum(n / total * log2(words[h] / n) for (h, _), n in pairs.items()),
        type_token_ratio=fmean(len(set(each)) / max(len(each), 1) for each in windows),
    )


def entity_f1(pairs: Iterable[tuple[Collection[str], Collection[str]]]) -> float | None:
    """Micro-averaged over the values in each reply and its reference (Madotto et al. 2018).

    As there, a turn counts only if its reference has a value.

    >>> entity_f1([({"a", "b"}, {"a"}), ({"c"}, set()), (set(), {"d"})])
    0.5
    """
    counted = [({*said}, {*wanted}) for said, wanted in pairs if wanted]
    total = sum(len(said) + len(wanted) for said, wanted in counted)
    return 2 * sum(len(said & wanted) for said, wanted in counted) / total if total else None
