"""When a conversation has died (Li et al. 2016)."""

from collections.abc import Sequence
from functools import lru_cache

from duologue.nn.sequences.words import tokenise

DULL = (
    "I don't know.",
    "I have no idea.",
    "I'm not sure.",
    "I don't know what you mean.",
    "I don't think so.",
    "I'm sorry.",
    "I see.",
    "OK.",
)
MOST_TURNS = 8
_ALIKE = 0.8


@lru_cache(1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """Without punctuation."""
    return tuple(token for token in tokenise(text) if any(map(str.isalnum, token)))


def repeats(text: str, earlier: str) -> bool:
    """Whether over four in five of its words were in the earlier utterance. Silence always does.

    >>> repeats("I'm sorry, I'm sorry!", "I'm so sorry."), repeats("I'm so sorry.", "I'm sorry.")
    (True, False)
    """
    words, known = words_of(text), set(words_of(earlier))
    return not words or sum(word in known for word in words) > _ALIKE * len(words)


def is_dull(text: str, dull: Sequence[str] = DULL) -> bool:
    return any(repeats(text, phrase) for phrase in dull)


def turns_until_dull(chat: Sequence[str], dull: Sequence[str] = DULL) -> int:
    """The replies before one that is dull or repeats its speaker's last. The opener is not one.

    >>> turns_until_dull(["Hi.", "How are you?", "Fine, and you?", "How are you?", "Good."])
    2
    """
    for number, text in enumerate(chat[1 : MOST_TURNS + 1]):
        if is_dull(text, dull) or (number and repeats(text, chat[number - 1])):
            return number
    return min(len(chat) - 1, MOST_TURNS)
