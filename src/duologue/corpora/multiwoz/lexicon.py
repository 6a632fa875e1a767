"""Snaps the words of crowd workers to the tables' spelling, where that is plainly meant."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from rapidfuzz import fuzz, process

from duologue.corpora.multiwoz.names import VENUES
from duologue.corpora.rows import Row
from duologue.corpora.statistics import Draft
from duologue.domain.acts import DONTCARE, UNKNOWN
from duologue.domain.values import fold, format_magnitude, is_dontcare, magnitude, yes_or_no

_BLANKS = {"", "?", "none", "not mentioned"}
_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FILLER = re.compile(r"\b(the|a|an|and|food|cuisine)\b|'s\b|s\b")
_B_AND_B = re.compile(r"\bb ?(&|and) ?b\b")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}(?: ?[:.;] ?\d\d)?(?: ?[ap]\.?m\b)?|\d{4})(?![\d:])")
_AMOUNT = re.compile(r"\d+(\.\d+)?")
_NOT_KNOWN = re.compile(
    r"(\bun|\bno|n't).*(know|list|sure|information|available|show|include|have|see)"
)
_FREE = re.compile(r"\bfree\b|(^no|\bis (no|not an?))( entrance| admission)?( fee| charge)?$")
_KIND_OF_PLACE = re.compile(r"(guest)?house$|hotel$|restaurant$")
_A_KIND_OF_PLACE = re.compile(
    r"(your )?(hotel|guest ?house|rest[a-z]*nt|attraction|museum|college)"
)
_QUANTITIES = ("fare", "fee", "duration")
_CODES = ("phone", "postcode", "id")
"""One wrong character makes these another value, so they are never matched loosely."""
_TYPO = 90
"""The least similarity, of 100, at which a spelling counts as a slip of the keyboard."""


class Lexicon:
    def __init__(self, draft: Draft, tables: Mapping[str, list[Row]]) -> None:
        self._tables = tables
        self._rows: dict[tuple[str, str], list[int]] = {}
        for service, rows in tables.items():
            for index, row in enumerate(rows):
                if name := row.get("name") or row.get("id"):
                    self._rows.setdefault((service, name), []).append(index)
        self._slots: dict[str, Draft] = {
            name: service["slots"] for name, service in draft["services"].items()
        }
        self._spellings = cache(self._find_spellings)
        self.snap = cache(self._snap)

    def has(self, service: str, slot: str | None = None) -> bool:
        return service in self._slots and (slot is None or slot in self._slots[service])

    def is_column(self, service: str, slot: str) -> bool:
        return service in self._tables and slot in self._tables[service][0]

    def cell(self, service: str, row: int | None, slot: str) -> str:
        return "" if row is None else self._tables[service][row].get(slot, "")

    def holds(self, service: str, slot: str, value: str) -> bool:
        return self.is_column(service, slot) and _key(value) in self._spellings(service, slot)

    def is_vague(self, service: str, slot: str, value: str) -> bool:
        """Whether snapped words, such as "every hour" or "nearby", stand for no one value."""
        if self._slots[service][slot]["kind"] == "time":
            return magnitude("time", value) is None
        place = service == "taxi" and slot in ("departure", "destination")
        pointing = value.startswith("the ") or _A_KIND_OF_PLACE.fullmatch(value)
        closed = slot in ("area", "price", "type", "day") or bool(place and pointing)
        return closed and _key(value) not in self._spellings(service, slot)

    def row(self, service: str, name: str, state: Mapping[str, Row]) -> int | None:
        """The row with this name or id. Trains share ids, so what the user asked for decides."""
        asked = state.get(service, {}).items()
        return max(
            self._rows.get((service, name), ()),
            key=lambda row: len(asked & self._tables[service][row].items()),
            default=None,
        )

    def snap_to_row(self, service: str, slot: str, value: str, row: int, people: str) -> str:
        """The row's own value, if `value` is another way to give it."""
        cell = self._tables[service][row].get(slot, "")
        match slot:
            case "address":
                same = len(key := _key(value)) > 3 and fuzz.partial_ratio(key, _key(cell)) >= _TYPO
            case "departure" | "destination":  # "london", of one of its stations
                same = cell.startswith(f"{value} ")
            case "arrive":
                same = cell == re.sub("^00", "24", value)
            case "fare":  # with a booking comes the total for the whole party
                total = (_amount(cell) or 0) * (_amount(people) or 1)
                same = abs((_amount(value) or 0) - total) < 0.015
            case _:
                same = False
        return cell if same and cell else value

    def _snap(self, service: str, slot: str, words: str) -> str:
        """The value that the words mean, or the words themselves; empty for a blank."""
        said = fold(words)
        if said in _BLANKS:
            return ""
        if is_dontcare(said):
            return DONTCARE
        if slot == "reference":
            return words.strip().upper()
        match self._slots[service][slot]["kind"]:
            case "time":
                return _time(said)
            case "number":
                return number(said)
            case "yesno":
                return "yes" if said == "free" else yes_or_no(said) or said
        spellings = self._spellings(service, slot)
        if slot in _QUANTITIES:
            return spellings.get(_quantity(said), UNKNOWN if _NOT_KNOWN.search(said) else said)
        if value := spellings.get(_key(said)):
            return value
        if slot in _CODES:
            code = re.sub(r"[\s-]", "", said)
            return spellings.get(f"tr{code}") or (code if code.isdecimal() else said)
        return _nearest(_key(said), spellings, slot) or said

    def _find_spellings(self, service: str, slot: str) -> dict[str, str]:
        spec = self._slots[service][slot]
        values: Iterable[str] = spec.get("values", ())
        if slot == "day":
            values = _DAYS
        elif self.is_column(service, slot):
            values = (row[slot] for row in self._tables[service] if row[slot])
        elif "values_from" in spec:
            values = (row["name"] for venue in VENUES for row in self._tables[venue])
        key = _quantity if slot in _QUANTITIES else _key
        known = dict.fromkeys(values)
        synonyms = spec.get("synonyms", {})
        others = {key(word): value for value in known for word in synonyms.get(value, ())}
        return others | {key(value): value for value in known}


def number(said: str) -> str:
    """
    >>> number("four star"), number("3 nights"), number("a few"), number("2 or 3")
    ('4', '3', 'a few', '2 or 3')
    """
    words = re.findall(r"\w+", said)
    found = [str(_NUMERALS.index(w)) if w in _NUMERALS else w for w in words]
    digits = [word for word in found if word.isdecimal()]
    return digits[0] if len(digits) == 1 else said


def _amount(said: str) -> float | None:
    found = _AMOUNT.search(said)
    return float(found[0]) if found else None


def _key(said: str) -> str:
    """Letters and digits, without articles or plurals."""
    return re.sub(r"\W", "", _FILLER.sub("", _B_AND_B.sub("bed breakfast", said.lower())))


def _quantity(said: str) -> str:
    """One key for `10.1 GBP` and `10.10 pounds`, and one for all the ways to say `free`."""
    if (size := _amount(said)) is None and number(said) != said:
        size = float(number(said))
    if size is None:
        return "free" if _FREE.search(said) else said
    return said if "hour" in said else f"{size:g}"


def _time(said: str) -> str:
    """
    >>> _time("after 9:15"), _time("5 pm"), _time("1730"), _time("every 2 hours")
    ('09:15', '17:00', '17:30', 'every 2 hours')
    """
    clocks = _CLOCK.findall(said)
    clock = re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", clocks[0]) if len(clocks) == 1 else said
    minutes = magnitude("time", clock.replace(";", ":"))
    return said if minutes is None else format_magnitude("time", minutes)


def _nearest(key: str, spellings: dict[str, str], slot: str) -> str | None:
    """The one value that the words misspell, abbreviate or pad."""
    if len(key) < 4 or slot == "address":
        return None
    alike = [known for known in spellings if known[:1] == key[0]]
    if typo := process.extractOne(key, alike, scorer=fuzz.ratio, score_cutoff=_TYPO):
        return spellings[typo[0]]
    if slot == "food":
        return None  # "north indian" is not "indian"
    inside = {known for known in spellings if len(known) > 3 and known in key}
    fitting = {spellings[known] for known in inside if sum(known in other for other in inside) == 1}
    if not fitting and slot in ("name", "departure", "destination"):
        core = _KIND_OF_PLACE.sub("", key)  # "acorn house" is the Acorn Guest House
        fitting = {value for known, value in spellings.items() if len(core) > 3 and core in known}
    return fitting.pop() if len(fitting) == 1 else None
