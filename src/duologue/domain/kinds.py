"""Reading the values of one slot together: their kind, and one spelling for each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from msgspec import Struct

from duologue.domain import values
from duologue.domain.schema import Kind
from duologue.domain.sheets import column_key
from duologue.domain.values import DateOrder, Decimal, Exact, Number, fold, tidy

T = TypeVar("T")

_SAMPLE = 200

_BLANKS = {"na", "nan", "nat", "inf", "infinity", "none", "nil", "."}
"""Blanks among numbers, times, dates and answers, though not among words."""
_EXAMPLES = {
    Kind.NUMBER: "a number, such as 12.5",
    Kind.TIME: "a time, such as 17:30",
    Kind.DATE: "a date, such as 2030-12-31",
    Kind.YESNO: "yes or no",
}
_CONTACTS = re.compile(
    r"phone ?(?:no|num|$)|\btel\b|t[eé]l[eé]f|\bfax\b|\bmobile?$|\bzip|post ?code|postal"
    r"|\b(?:plz|cp|cep)\b|телефон|индекс|電話|电话|郵便|邮编"
)
_SIGN = re.compile(r"[$£¥€₹].*[-)]|-.*€")
_OWED = re.compile(r"^ *(\W?) *\(([^()]+)\) *$")
_ZERO = re.compile(r"^ *([$£¥€₹]?) *- *(€?) *$")
_CODES = re.compile(r"code$|\b(?:id|sku|isbn|ean)$")


class Conventions(NamedTuple):
    """How to read what could be read two ways. None leaves it to the values to show."""

    decimal: Decimal | None = None
    dates: DateOrder | None = None


class Value(Struct, frozen=True, gc=False):
    key: str | float
    text: str


class MisfitError(Exception):
    """A text is not of the kind, or its value is in doubt."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{text.strip()!r} {cause}")
        self.text = text


def known_texts(texts: Iterable[str]) -> dict[str, str]:
    """The texts that are values and not blanks, each with its folded form."""
    return {text: key for text in texts if (key := fold(text)) not in values.NOT_VALUES}


def read_as(kind: Kind, known: Mapping[str, str], conventions: Conventions) -> dict[str, Value]:
    """The value of each known text, spelt so that it can be read without the others.

    Raises MisfitError at the first text that is not of the kind.
    """
    if kind in (Kind.CATEGORY, Kind.TEXT):
        keys = word_keys(list(known.values()))
        return {text: Value(key, tidy(text)) for text, key in zip(known, keys, strict=True)}
    texts = [text for text, key in known.items() if key not in _BLANKS]
    if kind == Kind.NUMBER:
        return _numbers(texts, conventions.decimal)
    if kind == Kind.DATE:
        return _dates(texts, conventions.dates)
    if kind == Kind.YESNO:
        nothing = [text for text, key in known.items() if key == "none"]
        answers = _parse_all(kind, texts, values.yes_or_no) | dict.fromkeys(nothing, "no")
        return {text: Value(answer, answer) for text, answer in answers.items()}
    minutes = _parse_all(kind, texts, lambda text: values.magnitude(kind, text))
    return {text: Value(key, tidy(text)) for text, key in minutes.items()}


def word_keys(folded: list[str]) -> list[str]:
    """A full stop at the end tells no two values apart.

    >>> word_keys(["north.", "north", "st."])
    ['north', 'north', 'st.']
    """
    stopped = {key[:-1] for key in folded if key[-1:] == "." and key not in values.NOT_VALUES}
    twins = {f"{key}.": key for key in stopped.intersection(folded) - values.NOT_VALUES}
    return [twins.get(key, key) for key in folded] if twins else folded


def likely_kind(name: str, folded: Iterable[str], ordered: bool = False) -> Kind | None:
    """The kind, other than words, that nearly all the texts have; or most, if it must be ordered.

    >>> print(likely_kind("", ["9h", "9h30"]), likely_kind("", ["a4"]))
    time None
    """
    keys = list(filterfalse((_BLANKS | values.NOT_VALUES).__contains__, folded))
    sample = keys[:: len(keys) // _SAMPLE + 1]
    if not sample or (not ordered and _are_codes(name, sample)):
        return None
    answers = [values.yes_or_no(key) for key in sample]
    numbers = [number for key in sample if (number := _parse_amount(key))]
    fine = [number.size for number in numbers if re.search(r"[.,]\d{5}", number.digits)]
    if len(set(fine)) < len(fine) and not ordered:  # as numbers, these coordinates would merge
        return None
    units = Counter(number.unit[:3] for number in numbers if number.unit)
    fitting = {
        # A lone 1 or 0 is a number.
        Kind.YESNO: 0 if ordered or sample in (["0"], ["1"]) or None in answers else len(sample),
        # Street addresses start with numbers too, but each has a unit of its own.
        Kind.NUMBER: len(numbers) if ordered else len(numbers) - units.total() + _most(units),
        Kind.TIME: sum(values.magnitude(Kind.TIME, key) is not None for key in sample),
        Kind.DATE: sum(bool(values.date_readings(key)) for key in sample),
    }
    kind = max(fitting, key=fitting.__getitem__)
    return kind if fitting[kind] >= len(sample) * (0.5 if ordered else 0.8) else None


def names_a_contact(header: str) -> bool:
    """Whether the header says that the column holds phone numbers or postcodes."""
    return _CONTACTS.search(column_key(header)) is not None


def _most(counts: Counter[str]) -> int:
    return max(counts.values(), default=0)


def _are_codes(name: str, keys: list[str]) -> bool:
    """Whether these are digits that label and do not measure, as a phone number's do."""
    if names_a_contact(name) or _CODES.search(column_key(name)):
        return True
    codes = [key.replace(" ", "") for key in keys if re.fullmatch(r"\+?[\d ]+", key)]
    if len(codes) < len(keys) * 0.8:
        return False
    if any(re.match(r"0\d|\+\d{6}", code) for code in codes):
        return True
    # Amounts vary in length or are round; postcodes and phone numbers are neither. A spreadsheet
    # may have dropped the zeros of a few.
    length, alike = Counter(map(len, codes)).most_common(1)[0]
    even = (length >= 5 and alike >= len(codes) * 0.85) or min(map(len, codes)) >= 8
    return even and sum(code.endswith("0") for code in codes) <= len(codes) * 2 / 3


def _parse_all(kind: Kind, texts: list[str], parse: Callable[[str], T | None]) -> dict[str, T]:
    parsed = {}
    for text in texts:
        if (result := parse(text)) is None:
            raise MisfitError(text, f"is not {_EXAMPLES[kind]}; mend it, or change the slot's kind")
        parsed[text] = result
    return parsed


def _signed(text: str) -> str:
    """An amount that was written as in accounts, with its sign or its zero.

    >>> _signed("($25.00)"), _signed(" $ (1,200)"), _signed(" $-   "), _signed("(3)")
    ('-$25.00', '-$1,200', '$0', '(3)')
    """
    return _ZERO.sub(r"\g<1>0\2", _OWED.sub(r"-\1\2", text)) if _SIGN.search(text) else text


def _parse_amount(text: str) -> Number | None:
    return values.parse_number(text) or values.parse_number(_signed(text))


def _numbers(texts: list[str], decimal: Decimal | None) -> dict[str, Value]:
    numbers = _parse_all(Kind.NUMBER, texts, _parse_amount)
    _check_units(numbers)
    written = {text: n for text, n in numbers.items() if not isinstance(text, Exact)}
    mark = _settle(
        {text: number.readings for text, number in written.items()},
        decimal or _decimal_by_habit(list(written.values())),
        "write `decimal: point` or `decimal: comma` in the service",
    )
    found = {}
    for text, number in numbers.items():
        plain = number.size
        size = number.readings.get(mark if text in written else "point", plain)
        spelling = tidy(_signed(text))
        if size != plain or (mark == "comma" and "," in text and text in written):
            spelling = re.sub(r"(?<=\d)[.,](?=\d)", lambda m: "." * (m[0] == ","), spelling)
        if size != plain and values.magnitude(Kind.NUMBER, spelling) != size:
            spelling = f"{values.format_magnitude(Kind.NUMBER, size)} {number.unit}".strip()
        found[text] = Value(size, spelling)
    return found


def _check_units(numbers: Mapping[str, Number]) -> None:
    """Refuse to compare minutes with hours. A unit may be left out, or be in the plural."""
    examples = {number.unit: text for text, number in numbers.items()}
    bare = examples.pop("", None)
    if bare and (letters := examples.keys() & {"a", "b", "m"}):  # platform 3a, or 2m
        cause = f"has a letter that {bare.strip()!r} lacks"
        raise MisfitError(examples[min(letters)], f"{cause}; write both alike, or set `kind: text`")
    stem = min(examples, key=len, default="")
    for unit, text in examples.items():
        inflected = len(stem) > 2 and unit.startswith(stem[:-1]) and len(unit) <= len(stem) + 2
        if unit != stem and not inflected:
            raise MisfitError(text, f"and {examples[stem]!r} differ in unit; write all in one")


def _decimal_by_habit(numbers: list[Number]) -> str | None:
    """The decimal mark, where only the way that people write shows that a mark groups thousands."""
    doubtful = [number for number in numbers if len(set(number.readings.values())) > 1]
    if not doubtful or any(len(number.readings) == 1 for number in numbers):
        return None
    money = any(values.is_currency(number.unit) for number in doubtful)
    # Whoever writes 950 without decimals does not pad 1.2 to 1.200.
    unpadded = any(n.digits.isdigit() for n in numbers)
    if (money and "," in doubtful[0].digits) or (
        (money or unpadded) and any(n.digits.endswith("0") for n in doubtful)
    ):
        return "point" if "," in doubtful[0].digits else "comma"
    return None


def _dates(texts: list[str], order: DateOrder | None) -> dict[str, Value]:
    readings = _parse_all(Kind.DATE, texts, lambda text: values.date_readings(text) or None)
    settled = _settle(readings, order, "write `dates: dmy` or `dates: mdy` in the service")
    days = {text: by.get(settled, next(iter(by.values()))) for text, by in readings.items()}
    if all(len(set(by.values())) == 1 for by in readings.values()):
        return {text: Value(day, tidy(text)) for text, day in days.items()}
    return {text: Value(day, values.format_magnitude(Kind.DATE, day)) for text, day in days.items()}


def _settle(readings: Mapping[str, Mapping[str, float]], given: str | None, remedy: str) -> str:
    """The convention that all the texts follow; empty if it makes no difference."""
    if given:
        return given
    shown = {next(iter(by)): text for text, by in readings.items() if len(by) == 1}
    if len(shown) == 1:
        return next(iter(shown))
    for text, by in readings.items():
        if len(set(by.values())) > 1:
            raise MisfitError(text, f"can be read in two ways; {remedy}")
    return ""
