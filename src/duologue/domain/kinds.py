"""Reading the values of one slot together: their kind, and one spelling for each."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from duologue.domain import values
from duologue.domain.schema import Kind
from duologue.domain.table_files import Exact
from duologue.domain.values import DateOrder, Decimal, Number, fold

T = TypeVar("T")

ORDERED = (Kind.NUMBER, Kind.TIME, Kind.DATE)

_BLANKS = {"na", "nan", "nat", "none", "nil", "."}
"""Blanks among numbers, times, dates and answers, though not among words."""
_EXAMPLES = {
    Kind.NUMBER: "a number, such as 12.5",
    Kind.TIME: "a time, such as 17:30",
    Kind.DATE: "a date, such as 2030-12-31",
    Kind.YESNO: "yes or no",
}
_CODE_NAMES = re.compile(
    r"phone|\btel\b|tel[eé]f|\bfax\b|mobil\b|mobile\b|zip|post ?code|postal|\bplz\b|code\b"
    r"|\b(?:id|cp|cep|cap|sku|isbn|ean)\b|телефон|индекс|電話|电话|郵便|邮编"
)


class Conventions(NamedTuple):
    """How to read what could be read two ways. None leaves it to the values to show."""

    decimal: Decimal | None = None
    dates: DateOrder | None = None


class Value(NamedTuple):
    key: str | float
    text: str


class MisfitError(Exception):
    """A text is not of the kind."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{text.strip()!r} {cause}")
        self.text = text


class AmbiguityError(MisfitError):
    """A text is of the kind, but its value is in doubt."""


def known_texts(texts: Iterable[str]) -> dict[str, str]:
    """The texts that are values and not blanks, each with its folded form."""
    return {text: key for text in texts if (key := fold(text)) not in values.NOT_VALUES}


def read_as(kind: Kind, known: Mapping[str, str], conventions: Conventions) -> dict[str, Value]:
    """The value of each known text, spelt so that it can be read without the others.

    Raises MisfitError at the first text that is not of the kind.
    """
    if kind in (Kind.CATEGORY, Kind.TEXT):
        return {text: Value(key, _tidy(text)) for text, key in known.items()}
    texts = [text for text, key in known.items() if key not in _BLANKS]
    if kind == Kind.NUMBER:
        return _numbers(texts, conventions.decimal)
    if kind == Kind.DATE:
        return _dates(texts, conventions.dates)
    if kind == Kind.YESNO:
        answers = _parse_all(kind, texts, values.yes_or_no)
        return {text: Value(answer, answer) for text, answer in answers.items()}
    minutes = _parse_all(kind, texts, lambda text: values.magnitude(kind, text))
    return {text: Value(key, _tidy(text)) for text, key in minutes.items()}


def read_as_first(
    kinds: Iterable[Kind], known: Mapping[str, str], conventions: Conventions
) -> tuple[Kind, dict[str, Value]] | None:
    """Read the texts as the first of `kinds` that fits them all. Raises AmbiguityError."""
    for kind in kinds:
        try:
            if found := read_as(kind, known, conventions):
                return kind, found
        except AmbiguityError:
            raise
        except MisfitError:
            continue
    return None


def are_codes(name: str, keys: Iterable[str]) -> bool:
    """Whether these folded texts are digits that label and do not measure, as a phone number's do.

    >>> are_codes("", ["01223", "4"]), are_codes("", ["90210", "10001"]), are_codes("", ["45000"])
    (True, True, False)
    """
    if _CODE_NAMES.search(fold(name.replace("_", " "))):
        return True
    digits = []
    for key in keys:
        if key not in _BLANKS:
            if not re.fullmatch(r"\+?[\d ]+", key):
                return False
            digits.append(key.replace(" ", ""))
    if any(re.match(r"0\d|\+\d{6}", code) for code in digits):
        return True
    # Amounts vary in length or are round; postcodes and phone numbers are neither.
    shortest, longest = min(map(len, digits), default=0), max(map(len, digits), default=0)
    even = shortest == longest >= 5 or shortest >= 8
    return even and sum(code.endswith("0") for code in digits) <= len(digits) * 2 / 3


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _parse_all(kind: Kind, texts: list[str], parse: Callable[[str], T | None]) -> dict[str, T]:
    parsed = {}
    for text in texts:
        if (result := parse(text)) is None:
            raise MisfitError(text, f"is not {_EXAMPLES[kind]}; mend it, or change the slot's kind")
        parsed[text] = result
    return parsed


def _numbers(texts: list[str], decimal: Decimal | None) -> dict[str, Value]:
    numbers = _parse_all(Kind.NUMBER, texts, values.parse_number)
    _check_units(numbers)
    written = {text: n for text, n in numbers.items() if not isinstance(text, Exact)}
    mark = _settle(
        {text: number.readings for text, number in written.items()},
        decimal or _decimal_by_habit(list(written.values())),
        "say `decimal: point` or `decimal: comma` beside the service's table",
    )
    found = {}
    for text, number in numbers.items():
        plain = next(iter(number.readings.values()))
        size = number.readings.get(mark if text in written else "point", plain)
        spelling = _tidy(text)
        if size != plain or (mark == "comma" and "," in text and text in written):
            spelling = re.sub(r"(?<=\d)[.,](?=\d)", lambda m: "." * (m[0] == ","), spelling)
        if size != plain and values.magnitude(Kind.NUMBER, spelling) != size:
            spelling = f"{values.format_magnitude(Kind.NUMBER, size)} {number.unit}".strip()
        found[text] = Value(size, spelling)
    return found


def _check_units(numbers: Mapping[str, Number]) -> None:
    """Refuse to compare minutes with hours. A unit may be left out, or be in the plural."""
    examples = {number.unit: text for text, number in numbers.items() if number.unit}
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
    settled = _settle(
        readings, order, "say `dates: dmy` or `dates: mdy` beside the service's table"
    )
    days = {text: by.get(settled, next(iter(by.values()))) for text, by in readings.items()}
    if all(len(set(by.values())) == 1 for by in readings.values()):
        return {text: Value(day, _tidy(text)) for text, day in days.items()}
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
            raise AmbiguityError(text, f"can be read in two ways; {remedy}")
    return ""
