"""Turning values into codes and back."""

from collections.abc import Iterable
from functools import cached_property
from math import prod
from string import ascii_uppercase, digits

from duologue.domain import acts
from duologue.domain.schema import Kind, Slot
from duologue.domain.values import (
    DECIMALS,
    comparison_key,
    fold,
    format_magnitude,
    is_dontcare,
    is_unknown,
    tidy_and_fold,
)
from duologue.engine.codes import BLANK, DONTCARE, FIRST_WORD, GENERATED, LEAST, ORDERED, UNKNOWN

_SCALE = 10**DECIMALS
_ALPHABETS = {"#": digits, "?": ascii_uppercase}
_MOST_GENERATED = 1 << 52  # what one random draw can tell apart


class Words:
    """The domain's texts. Slots share them, so that a hotel's name can be a taxi's start."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}
        self.texts: list[str] = []

    def add(self, key: str, text: str) -> int:
        code = self.codes.setdefault(key, FIRST_WORD + len(self.texts))
        if code == FIRST_WORD + len(self.texts):
            self.texts.append(text)
        return code


class Lexicon:
    """One slot's values."""

    def __init__(self, slot: Slot, words: Words) -> None:
        self.slot, self._words = slot, words
        self._alphabets = [_ALPHABETS.get(mark, mark) for mark in slot.pattern]
        fitting = prod(map(len, self._alphabets)) if slot.pattern else 0
        self.pattern_size = min(fitting, _MOST_GENERATED)
        self._learned: list[tuple[list[int], list[str]]] = []

    def learn(self, values: Iterable[str]) -> list[int]:
        """Give codes to values of the domain itself."""
        texts, kind = list(values), self.slot.kind
        if kind.ordered or kind == Kind.YESNO:
            codes = [self._learn_key(comparison_key(kind, text), text) for text in texts]
        else:  # the same keys, for a million names at once
            codes = list(map(self._words.add, tidy_and_fold(texts)[1], texts))
        self._learned.append((codes, texts))
        return codes

    def _learn_key(self, key: str | float | None, text: str) -> int:
        assert key is not None, "the loader checks that values fit their kind"
        return self._words.add(key, text) if isinstance(key, str) else _ordered(key)

    @cached_property
    def _spellings(self) -> dict[int, str]:
        spellings = {BLANK: "", DONTCARE: acts.DONTCARE, UNKNOWN: acts.UNKNOWN}
        for codes, texts in reversed(self._learned):
            spellings.update(zip(codes, texts, strict=True))
        return spellings

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {text: code for code, text in self._spellings.items()}

    @cached_property
    def _synonyms(self) -> dict[str, str]:
        return {
            fold(other): value for value, others in self.slot.synonyms.items() for other in others
        }

    def code(self, text: str) -> int | None:
        """The code of any spelling of a value, or None if it is not of the domain."""
        if (known := self._codes.get(text)) is not None:
            return known
        if not text.strip():
            return BLANK
        generated = self._read_pattern(text.strip())  # first, as a reference may spell "TBA"
        if generated is None and (is_dontcare(text) or is_unknown(text)):
            return DONTCARE if is_dontcare(text) else UNKNOWN
        if self.slot.pattern:
            return generated
        key = comparison_key(self.slot.kind, self._synonyms.get(fold(text), text))
        if key is None:
            return None
        return self._words.codes.get(key) if isinstance(key, str) else _ordered(key)

    def text(self, code: int) -> str:
        if (known := self._spellings.get(code)) is not None:
            return known
        if code >= LEAST:
            kind = self.slot.kind if self.slot.kind.ordered else Kind.NUMBER
            return format_magnitude(kind, (code - ORDERED) / _SCALE)
        if code < GENERATED:
            return self._words.texts[code - FIRST_WORD]
        position, letters = code - GENERATED, []
        for alphabet in reversed(self._alphabets):
            position, index = divmod(position, len(alphabet))
            letters.append(alphabet[index])
        return "".join(reversed(letters))

    def _read_pattern(self, text: str) -> int | None:
        if len(text) != len(self._alphabets):
            return None
        position = 0
        for letter, alphabet in zip(text, self._alphabets, strict=True):
            if (index := alphabet.upper().find(letter.upper())) < 0:
                return None
            position = position * len(alphabet) + index
        return GENERATED + position if position < self.pattern_size else None


def _ordered(magnitude: float) -> int:
    return ORDERED + round(magnitude * _SCALE)
