"""What can be said of conversations with no task (Ghandeharioun et al. 2019; Li et al. 2016).

A conversation's first utterance is given, so only those after it are measured.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from random import Random
from statistics import fmean
from typing import Any

import numpy as np

from duologue.agents.chat import History
from duologue.evaluate.chat.dullness import DULL, is_dull, repeats, turns_until_dull, words_of
from duologue.evaluate.chat.meanings import Meanings

_ASKING = frozenset(["who", "what", "why", "where", "how", "when"])

Features = dict[str, float]


def distinct(texts: Iterable[str], n: int) -> float:
    """The different runs of `n` words, for each word said.

    >>> distinct(["a b a", "a b"], 2)
    0.4
    """
    lines = [*map(words_of, texts)]
    runs = {line[start : start + n] for line in lines for start in range(len(line) - n + 1)}
    return len(runs) / max(sum(map(len, lines)), 1)


def equal_samples(groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """Texts drawn from each group, to as many words as the smallest has.

    `distinct` falls as a sample grows, so without this it favours whoever says least.

    >>> equal_samples([["a b", "a b"], ["c d e"]])
    [['a b', 'a'], ['c d e']]
    """
    size = min(sum(len(words_of(text)) for text in group) for group in groups)
    samples = []
    for group in groups:
        sample, left = [], size
        for text in Random(0).sample(group, len(group)):
            if words := words_of(text)[:left]:
                sample.append(" ".join(words))
                left -= len(words)
        samples.append(sample)
    return samples


def variety(chats: Sequence[History]) -> Features:
    replies = [text for chat in chats for text in chat[1:]]
    return {"distinct_unigrams": distinct(replies, 1), "distinct_bigrams": distinct(replies, 2)}


def liveliness(chats: Sequence[History], dull: Sequence[str] = DULL) -> Features:
    turns = fmean(turns_until_dull(chat, dull) for chat in chats)
    return {"turns_until_dull": turns} | variety(chats)


def features(
    chats: Sequence[History], meanings: Meanings, dull: Sequence[str] = DULL
) -> list[Features]:
    """Of each conversation.

    Coherence is how much more a reply is like its prompt than like the others at that turn. So
    a reply that would suit any conversation scores none, as does one that suits another.
    """
    topics = [np.stack([*map(meanings.topic, chat)]) for chat in chats]
    sums, counts = (
        np.zeros((longest := max(map(len, chats)), topics[0].shape[1])),
        np.zeros(longest),
    )
    for own in topics:
        sums[: len(own)] += own
        counts[: len(own)] += 1
    found = []
    for chat, own in zip(chats, topics, strict=True):
        others = (sums[: len(own)] - own) / np.maximum(counts[: len(own), None] - 1, 1)
        found.append(_features(chat, (own[1:] * (own - others)[:-1]).sum(1), dull))
    return found


def _features(chat: History, coherence: np.ndarray, dull: Sequence[str]) -> Features:
    replies = chat[1:]
    stale = np.array([is_dull(text, dull) for text in replies])
    repeated = np.array(
        [any(repeats(text, old) for old in chat[:number]) for number, text in enumerate(replies, 1)]
    )
    moods = [_analyser().polarity_scores(text[:1000])["compound"] for text in replies]
    return {
        "substance": float((coherence * ~(stale | repeated)).mean()),
        "turns_until_dull": turns_until_dull(chat, dull),
        "dull_replies": float(stale.mean()),
        "repetition": float(repeated.mean()),
        "coherence": float(coherence.mean()),
        "questions": fmean(map(_question_score, replies)),
        "sentiment": fmean(moods),
        "sentiment_change": float(np.abs(np.diff(moods)).sum() / max(len(moods) - 1, 1)),
        "sentiment_range": max(moods) - min(moods),
        "words": fmean(len(words_of(text)) for text in replies),
    }


def _question_score(text: str) -> float:
    return (("?" in text or "\uff1f" in text) + (not _ASKING.isdisjoint(words_of(text)))) / 2


@cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
