"""The word lists of `english.toml`, and the forms of a word."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from itertools import product
from typing import NamedTuple

NOUN, VERB, LEAD, HINT = 1.0, 0.6, 0.5, 0.3
"""How strongly a phrase points at a slot."""


class Concept(NamedTuple):
    named: re.Pattern[str]
    kinds: list[str]
    phrases: dict[str, float]


def phrases(listed: str) -> Iterator[str]:
    """
    >>> list(phrases("hi | good {day,night}"))
    ['hi', 'good day', 'good night']
    """
    for phrase in filter(None, map(str.strip, re.split(r"[|\n]", listed))):
        choices = (part.split(",") for part in re.split(r"[{}]", phrase))
        yield from map("".join, product(*choices))


def any_of(words: str) -> frozenset[str]:
    """The keys of these words. A stop stands for any punctuation, or the sentence's edge."""
    return frozenset(word.strip(".") for word in words.split())


def forms(word: str) -> set[str]:
    """A word's regular inflections, among some that no one writes.

    >>> {"close", "closing", "closed"} <= forms("closes")
    True
    """
    if len(word) < 4 and word not in ("pay", "buy", "add", "set"):
        return {word}
    base = word[:-1] if word.endswith("s") and not word.endswith("ss") else word
    stems = (base.removesuffix("e"), base + base[-1])
    return {word, base, base + "s"} | {stem + end for stem in stems for end in ("ing", "ed")}


def name_words(name: str) -> list[str]:
    """
    >>> name_words("ReserveTable_2"), name_words("Weight (kg)")
    (['reserve', 'table'], ['weight', 'kg'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_\d+$|'s\b", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


_PARTS = {"hints": HINT, "leads": LEAD, "verbs": VERB, "nouns": NOUN}
_LISTS = tomllib.loads((files(__package__) / "english.toml").read_text("utf-8"))
PLAIN = frozenset(_LISTS["plain"].split())
COMMON = PLAIN | frozenset(_LISTS["common"].split())
STREETS = frozenset(_LISTS["streets"].split())
UNITS = frozenset(_LISTS["units"].split())
ALIKE = [list(phrases(line)) for line in _LISTS["alike"].splitlines()]
CUES = {tag: list(phrases(listed)) for tag, listed in _LISTS["cues"].items()}
CONCEPTS = {
    name: Concept(
        re.compile(concept["named"]),
        concept.get("kinds", "").split(),
        {
            phrase: weight
            for part, weight in _PARTS.items()
            for phrase in phrases(concept.get(part, ""))
        },
    )
    for name, concept in _LISTS["concepts"].items()
}
