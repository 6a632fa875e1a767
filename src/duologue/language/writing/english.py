"""The little grammar that the writer needs."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


KNOWN = read_data("english")
MASS, SINGULAR, FITTINGS, ACRONYMS, PREPOSITIONS, FILLER = (
    frozenset(KNOWN[key].split())
    for key in ("mass", "singular", "fittings", "acronyms", "prepositions", "filler")
)
NUMBERS, MONTHS, WEEKDAYS = (KNOWN[key].split() for key in ("numbers", "months", "weekdays"))
_SINGULARS = {many: one for one, many in KNOWN["plurals"].items()}
_VOWEL_SOUND = re.compile(
    r"(?i:(?!uni[^mn]|us[aeu]|ut[ei]|uk|eu|one\b|once)[aeiou]|hour|honest)"
    r"|[FHLMNRSX](?=[B-DF-HJ-NP-TV-Z\d]|\b)|8|1[18](?!\d)"
)


def words_of(name: str) -> str:
    """A name from a schema as plain words.

    >>> words_of("BuyBusTicket"), words_of("has_wifi")
    ('buy bus ticket', 'has wifi')
    """
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[_?#:]", " ", name).lower().split())


@lru_cache(maxsize=4096)
def takes_an(word: str) -> bool:
    """
    >>> [takes_an(word) for word in ("inn", "8", "European", "SKU", "hour", "18:00", "100")]
    [True, True, False, True, True, True, False]
    """
    return _VOWEL_SOUND.match(word) is not None


def indefinite(phrase: str) -> str:
    """
    >>> indefinite("old inn"), indefinite("film tickets"), indefinite("money")
    ('an old inn', 'film tickets', 'money')
    """
    if not is_countable(phrase):
        return phrase
    return f"{'an' if takes_an(phrase) else 'a'} {phrase}"


@lru_cache(maxsize=4096)
def is_countable(phrase: str) -> bool:
    """Whether "a" can stand before it."""
    return phrase.rpartition(" ")[2].lower() not in MASS and singular(phrase) == phrase


def singular(phrase: str) -> str:
    """
    >>> [singular(noun) for noun in ("ferries", "buses", "houses", "people", "bus", "movies")]
    ['ferry', 'bus', 'house', 'person', 'bus', 'movie']
    """
    before, word, after = _head(phrase)
    if word in _SINGULARS:
        word = _SINGULARS[word]
    elif word.removesuffix("es") in SINGULAR:
        word = word if word in SINGULAR else word[:-2]
    elif word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    else:
        word = re.sub(r"(?:(?<=ss|sh|ch)|(?<=x))es$|(?<![su])s$", "", word)
    return before + word + after


def plural(phrase: str) -> str:
    """
    >>> plural("place to stay"), plural("ferry"), plural("bus")
    ('places to stay', 'ferries', 'buses')
    """
    before, word, after = _head(phrase)
    if not is_countable(word):
        return phrase
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", word) + "e" * word.endswith(("s", "x", "ch", "sh"))
    return before + KNOWN["plurals"].get(word, regular + "s") + after


def participle(verb: str) -> str:
    stem = re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e")
    return KNOWN["participles"].get(verb, stem + "ed")


def with_synonyms(phrase: str) -> list[str]:
    """
    >>> with_synonyms("film tickets")
    ['film tickets', 'movie tickets']
    """
    words = phrase.split()
    return [phrase] + [
        " ".join([*words[:place], other, *words[place + 1 :]])
        for place, word in enumerate(words)
        for other in KNOWN["synonyms"].get(word, ())
        if place == len(words) - 1 or " " not in other
    ]


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """
    >>> listed(["a", "b", "c"], "or")
    'a, b or c'
    """
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def _head(phrase: str) -> tuple[str, str, str]:
    """The noun that carries a phrase's number, and what stands around it."""
    start, mark, rest = phrase.partition(" to " if " to " in phrase else " of ")
    before, space, word = start.rpartition(" ")
    return before + space, word, mark + rest
