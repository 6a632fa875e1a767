"""Values in the spelling of the table, where the labels hold the speaker's words."""

import re
from collections.abc import Iterable
from functools import lru_cache

from duologue.corpora.spans import locate
from duologue.domain.acts import DONTCARE
from duologue.domain.values import is_dontcare, tidy

_NOISE = re.compile(r"^the |'?s\b|[\W_]")


@lru_cache(1 << 14)
def squash(text: str) -> str:
    """
    >>> squash("price range") == squash("priceRange"), squash("The Doctor's"), squash("C.B 2, 1")
    (True, 'doctor', 'cb21')
    """
    return _NOISE.sub("", text.lower())


def respell(words: str, known: Iterable[str]) -> str:
    """The known value that the words spell, or are a part of alone; or else the words.

    >>> respell("Coffee", ["coffee or tea place", "home"]), respell("North Indian", ["indian"])
    ('coffee or tea place', 'north indian')
    """
    if is_dontcare(words):
        return DONTCARE
    values = set(known)
    if same := [value for value in values if squash(value) == squash(words)]:
        return min(same)
    wholes = [value for value in values if locate(value, words)]
    return wholes[0] if len(wholes) == 1 else tidy(words).lower()
