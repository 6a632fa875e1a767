"""How a user's words compare with people's, in the same recorded contexts."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from sacrebleu.metrics import BLEU

from duologue.domain.dialogues import Utterance
from duologue.evaluate.corpus.wording import bleu, richness
from duologue.language.delexical import words
from duologue.language.slot_errors import SlotCheck, error_rate

_SAMPLE = 300
"""Self-BLEU grows with the number of references, so that is fixed."""


@dataclass(frozen=True, kw_only=True)
class Phrasing:
    bleu: float | None
    """Against what people said at the same turns, from 0 to 1."""
    slot_error_rate: float
    """The values that its text lacks or has to spare, over the values in its acts."""
    self_bleu: float
    """Of some of its utterances against others. The lower, the more varied."""
    distinct_words: int
    distinct_bigrams: int
    mean_length: float
    """In words."""
    own_words: float | None = None
    """The share of its turns that a model worded, and not the writer behind it."""


def phrasing(
    check: SlotCheck,
    said: Sequence[Utterance],
    references: Sequence[str] | None,
    own_words: float | None = None,
) -> Phrasing:
    texts = [_spaced(each.text) for each in said]
    variety = richness(texts)
    return Phrasing(
        bleu=None if references is None else overlap(texts, references),
        slot_error_rate=error_rate(map(check.count, said)),
        self_bleu=self_bleu(texts),
        distinct_words=variety.words,
        distinct_bigrams=variety.bigrams,
        mean_length=variety.mean_length,
        own_words=own_words,
    )


def overlap(texts: Sequence[str], references: Sequence[str]) -> float:
    """Corpus BLEU, whatever the letter case and spacing.

    >>> overlap(["I don't mind the area."], ["i do n't mind the area ."])
    1.0
    """
    return bleu([*map(_spaced, texts)], [*map(_spaced, references)])


def self_bleu(texts: Sequence[str]) -> float:
    """
    >>> round(self_bleu(["a cheap one"] * 4), 2), self_bleu(["north", "south"])
    (1.0, 0.0)
    """
    drawn = Random(0).sample(texts, min(len(texts), 2 * _SAMPLE))
    tried, others = drawn[::2], drawn[1::2]
    if not others:
        return 0.0
    metric = BLEU(force=True, effective_order=True, references=[[each] for each in others])
    return min(fmean(metric.corpus_score([each], None).score for each in tried) / 100, 1.0)


def _spaced(text: str) -> str:
    return " ".join(words(text))
