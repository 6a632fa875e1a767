"""The ways in which people write one value."""

import re
from datetime import date

from duologue.domain.schema import Kind, Slot
from duologue.domain.values import magnitude, tidy
from duologue.language.writing.english import KNOWN, MONTHS, NUMBERS, PREPOSITIONS, WEEKDAYS

_WEEKDAY = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)})\b")
_DERIVED = re.compile(r"(?:ly|er|al|ern|ing|ed|ic)\b")
_ADVERBIAL = PREPOSITIONS | set(KNOWN["adverbs"].split())
_DAY = 24 * 60


def spellings(slot: Slot, value: str, *, counted: bool = False, year: int = 0) -> list[str]:
    """Each means the value and can stand in its place. A common one is listed more than once.

    A `counted` number may be a word, and a date in `year` may leave the year out.

    >>> sorted(set(spellings(Slot(name="time", kind=Kind.TIME), "19:30")))
    ['19:30', '7:30 in the evening', '7:30 pm', '7:30pm', 'half past 7 in the evening']
    """
    plain = tidy(value)
    size = magnitude(slot.kind, plain) if slot.kind.ordered else None
    if size is not None and slot.kind == Kind.TIME and size < _DAY and size.is_integer():
        return [plain, plain, *_times(*divmod(int(size), 60))]
    if size is not None and slot.kind == Kind.DATE:
        return _dates(date.fromordinal(int(size)), year)
    if counted and plain in map(str, range(len(NUMBERS))):
        return [plain, plain, NUMBERS[int(plain)]]
    synonyms = filter(None, map(tidy, slot.synonyms.get(value, ())))
    others = [other for other in synonyms if _fits(other, plain, slot)]
    named = _WEEKDAY.sub(lambda day: day[0].title(), plain)
    return [named] * max(2 * len(others), 1) + others


def _times(hours: int, minutes: int) -> list[str]:
    hour, half = hours % 12 or 12, "am" if hours < 12 else "pm"
    clock = f"{hour}:{minutes:02}"
    brief = clock if minutes else str(hour)
    found = [f"{brief} {half}"] * 3 + [f"{brief}{half}"] * 2 + [f"{clock} {half}"]
    if (hours, minutes) == (12, 0):
        return [*found, "noon"]
    if 5 <= hours < 22 and hours != 12:
        part = "morning" if hours < 12 else "afternoon" if hours < 18 else "evening"
        spoken = [brief, f"half past {hour}"] if minutes == 30 else [brief]
        found += [f"{each} in the {part}" for each in spoken]
    return found


def _dates(day: date, year: int) -> list[str]:
    number, month = day.day, MONTHS[day.month - 1]
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 if number // 10 != 1 else 0, "th")
    ways = [f"{month} {number}{ending}", f"{number} {month}", f"the {number}{ending} of {month}"]
    return ways if day.year == year else [f"{way} {day.year}" for way in ways]


def _fits(synonym: str, value: str, slot: Slot) -> bool:
    """Whether it is the same part of speech as the value: "cheaply" is for reading only."""
    words = synonym.lower().split()
    is_longer = words[0][:4] == value[:4].lower() and len(words[0]) > len(value)
    derived = is_longer and _DERIVED.search(words[0])
    return not (derived or words[0] in _ADVERBIAL or slot.name in words)
