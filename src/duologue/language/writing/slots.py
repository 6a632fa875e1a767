"""The phrases for one slot, and for each of its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from duologue.domain.acts import DONTCARE, UNKNOWN
from duologue.domain.schema import Kind, Match, Slot
from duologue.domain.values import date_readings, fold, yes_or_no
from duologue.language.writing import english
from duologue.language.writing.phrasebook import Phrasebook, Share, lineage
from duologue.language.writing.spellings import spellings

SENSES = english.read_data("slots")

_REMEMBERED = 20_000
_RELATIVE = re.compile(r"(?i)(to(day|morrow|night)|(the )?day after|this|next|every)\b")


class Saying(NamedTuple):
    spellings: Sequence[str]
    """Empty where the phrase itself holds the value, as in "without wifi"."""
    wish: Phrasebook
    fact: Phrasebook


@dataclass(eq=False)
class SlotWords:
    slot: Slot
    kind: Kind
    """As it is spoken of: weekdays are dates, and counts are numbers."""
    values: Sequence[str]
    is_input: bool
    is_column: bool
    share: Share
    sense: str = ""
    parts: dict[str, str] = field(default_factory=dict)
    """What the sense's pattern found in the name."""
    given: dict[str, Sequence[str]] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """Its values that another slot has too, folded."""
    _books: dict[tuple[str, str], Phrasebook] = field(default_factory=dict)
    _sayings: dict[str, Saying] = field(default_factory=dict)

    @cached_property
    def is_detail(self) -> bool:
        return self.is_input and not self.is_column

    def saying(self, value: str) -> Saying:
        if found := self._sayings.get(value):
            return found
        variant, ways = self._variant(value), []
        if variant not in (DONTCARE, UNKNOWN, "yes", "no"):
            ways = spellings(self.slot, value, counted="unit" in self.parts, year=self._year)
        found = Saying(ways, self.book(variant, self.slot.match), self.book(variant))
        if len(self._sayings) < _REMEMBERED:
            self._sayings[value] = found
        return found

    def book(self, variant: str = "", match: Match = Match.EQUAL) -> Phrasebook:
        if (variant, match) not in self._books:
            senses = [*(lineage(SENSES, self.sense) if self.sense else ()), self.kind, "any"]
            special = [f"{sense} {variant}" for sense in senses]
            role = "detail" if self.is_detail else ""
            usual = [f"{sense} {each}".strip() for sense in senses for each in (match, role, "")]
            tables = [SENSES[name] for name in dict.fromkeys(special + usual) if name in SENSES]
            given = dict(self.given)
            if variant == "one":
                given |= {"unit": [english.singular(self.parts["unit"])], "several": []}
            elif variant == "shared":
                given["distinct"] = []
            self._books[variant, match] = Phrasebook(tables, given, self.share)
        return self._books[variant, match]

    @cached_property
    def _year(self) -> int:
        """The year of all its dates, if they have but one; else 0."""
        days = map(date_readings, self.values if self.slot.kind == Kind.DATE else ())
        years = {date.fromordinal(int(day)).year for each in days for day in each.values()}
        return years.pop() if len(years) == 1 else 0

    def _variant(self, value: str) -> str:
        if value in (DONTCARE, UNKNOWN) or not value.strip():
            return value.strip() or UNKNOWN
        if self.kind == Kind.YESNO:
            return yes_or_no(value) or UNKNOWN
        if self.kind == Kind.DATE and _RELATIVE.match(value):
            return "relative"
        if "unit" in self.parts:
            return "one" if value == "1" else ""
        folded = fold(value)
        if folded in self.shared:
            return "shared"
        if self.sense == "sort" and not english.is_countable(folded):
            return "uncounted"
        if self.sense == "money" and folded.isalpha():
            return "wordy"
        labels = self.given["label"] if self.sense == "venue" else ()
        return "labelled" if any(label in folded for label in labels) else ""
