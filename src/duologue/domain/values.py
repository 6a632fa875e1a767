"""What the text of one value means: its comparison key, its size, or that it is a blank."""

# ruff: noqa: RUF001 (the word lists are in several scripts)

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from duologue.domain.acts import DONTCARE, UNKNOWN
from duologue.domain.schema import Kind

DECIMALS = 4
MAX_MAGNITUDE = 1e13
_RUN = 256

Decimal = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]

# Quotes and dashes that editors swap in, and marks that cannot be seen.
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212",
    "''\"\"----",
    "\u00ad\u200b\u200e\u200f\u2060\ufeff",
)
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split("|"))


# "none", "NA" and "Nan" are left out: they are also a kind of parking, a region and a name.
_UNKNOWN = _words(
    "|?|??|???|-|--|---|unknown|not known|n/a|n.a.|null|<na>|\\n|tba|tbc|tbd"
    "|#n/a|#div/0!|#name?|#null!|#num!|#ref!|#value!|#spill!|#calc!|#error!|#nv|#wert!|#n/d"
    "|unbekannt|k.a.|inconnu|desconocido|desconhecido|sconosciuto|onbekend|неизвестно|未知|不明"
)
_DONTCARE = _words(
    "dontcare|dont care|don't care|do not care|do n't care|dont_care"
    "|doesn't matter|does not matter|no preference"
)
NOT_VALUES = _UNKNOWN | _DONTCARE
"""Folded texts that no table holds and no goal asks for."""
STAND_INS = frozenset(("", DONTCARE, UNKNOWN))
"""What an act may hold in the place of a value."""

_YES = _words(
    "yes|y|true|1|✓|✔|☑|✅|○|◯|ja|wahr|oui|vrai|sí|si|sì|verdadero|sim|tak|ano|evet|kyllä|igen"
    "|да|так|ναι|是|有|はい|あり|예|네|نعم|כן|हाँ"
)
_NO = _words(
    "no|n|false|0|✗|✘|☐|❌|×|nein|falsch|non|faux|falso|não|nao|nee|nej|nei|nie|ne|hayır|ei|nem"
    "|нет|ні|όχι|否|无|無|いいえ|なし|아니요|아니오|لا|לא|नहीं"
)

_CURRENCY = (
    r"[a-z]{0,2}[$£¥\u20a0-\u20c0\u0e3f]"
    r"|(?:usd|eur|gbp|chf|jpy|cny|inr|cad|aud|brl|sek|nok|dkk|pln|kr|rs|rp)\.?"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?P<currency>{_CURRENCY})? ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d+(?:[.,' ]\d+)*)(?P<exponent>e[-+]?\d{1,3})?"
    r"(?: ?(?P<scale>k|thousand|million)\b)?"
    r"(?:[.,]-)? ?(?P<unit>(?![ap]\.?m\.?$)[^\d.,:;+-]\D{0,23}[23]?)?"
)
_SCALES = {None: 1, "k": 1e3, "thousand": 1e3, "million": 1e6}
_BARE = re.compile(r"\d{1,12}(\.\d{1,2}|\.\d{4,})?")
"""Most numbers in a table. With three decimals, the point might group thousands."""
_NUMERALS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ])(?:\d{{2,3}}\2)*\d{{3}})(?:[{mark}](\d+))?"
    )
    for decimal, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_TIME = re.compile(
    r"(\d{1,2})(?: ?[:.h時时点] ?([0-5]\d)分?(?::([0-5]\d)(?:\.0+)?)?)?"
    r" ?(?:([ap])\.? ?m\.?|(h|uhr|o'clock|[時时点]))?"
)
_NAMED_TIMES = {"noon": 720.0, "midday": 720.0, "midnight": 0.0}
_AT_MIDNIGHT = re.compile(r"[t ](?:0?0:00(?::00(?:\.0+)?)?z?|12:00(?::00)? am)$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年년] ?(\d{1,2})[-/.月월] ?(\d{1,2})[日일.]?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_TWO_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


def tidy(text: str) -> str:
    """The text without control characters, and with single spaces between its words."""
    return " ".join((text if text.isprintable() else _CONTROLS.sub("", text)).split())


def fold(text: str) -> str:
    """The key by which two spellings count as one value.

    >>> fold("  Große   STRASSE ")
    'grosse strasse'
    """
    if text.isascii():
        return tidy(text).lower()
    text = unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_TYPOGRAPHY)
    return tidy(unicodedata.normalize("NFKC", text))


def tidy_and_fold(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """`tidy` and `fold` of each text. A run of plain texts is checked at once, and not copied.

    >>> tidy_and_fold(["Old Mill", " Café"])
    (['Old Mill', 'Café'], ['old mill', 'café'])
    """
    tidied: list[str] = []
    folded: list[str] = []
    for start in range(0, len(texts), _RUN):
        joined = " ".join(run := texts[start : start + _RUN])
        is_tidy = joined.isprintable() and "  " not in f" {joined} "
        tidied += run if is_tidy else map(tidy, run)
        if is_tidy and joined.isascii():
            folded += run if joined == joined.lower() else map(str.lower, run)
        else:
            folded += map(fold, run)
    return tidied, folded


def is_unknown(text: str) -> bool:
    """Whether the text stands for a missing value.

    >>> [is_unknown(text) for text in ("", "?", "N/A", "#REF!", "none", "NA")]
    [True, True, True, True, False, False]
    """
    return fold(text) in _UNKNOWN


def is_dontcare(text: str) -> bool:
    """Whether the text leaves the choice to the system."""
    return fold(text) in _DONTCARE


def yes_or_no(text: str) -> Literal["yes", "no"] | None:
    """Read a yes or a no, in the common languages and in the spellings of spreadsheets."""
    key = fold(text)
    return "yes" if key in _YES else "no" if key in _NO else None


def magnitude(kind: Kind | str, text: str) -> float | None:
    """The size by which values of an ordered kind compare, or None if the text has none.

    A number is itself, a time is minutes since midnight, and a date is its ordinal. A mark that
    could be read both ways is a decimal point or a thousands comma; such a date has no size.

    >>> magnitude("number", "£1,200"), magnitude("time", "5pm"), magnitude("date", "1/2/2030")
    (1200.0, 1020.0, None)
    """
    if kind == Kind.NUMBER:
        number = parse_number(text)
        return number.size if number else None
    if kind == Kind.TIME:
        return _minutes(fold(text))
    if kind == Kind.DATE:
        days = set(date_readings(text).values())
        return days.pop() if len(days) == 1 else None
    return None


def format_magnitude(kind: Kind | str, x: float) -> str:
    """The plainest text that has this magnitude.

    >>> format_magnitude("number", 4.0), format_magnitude("time", 1470)
    ('4', '24:30')
    """
    if kind == Kind.TIME:
        minutes, seconds = divmod(round(x * 60), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if kind == Kind.DATE:
        return date.fromordinal(round(x)).isoformat()
    return f"{round(x, DECIMALS) + 0.0:.{DECIMALS}f}".rstrip("0").rstrip(".")


def comparison_key(kind: Kind, text: str) -> str | float | None:
    """What two texts share if they are the same value of this kind; None if it is not one."""
    if kind == Kind.YESNO:
        return yes_or_no(text)
    return magnitude(kind, text) if kind.ordered else fold(text)


class Exact(str):
    """A number that was stored as one, so that its point can only be a decimal point."""


class Number(NamedTuple):
    digits: str
    unit: str
    readings: dict[str, float]
    """The value under each decimal mark that fits the digits."""

    @property
    def size(self) -> float:
        """The value, taking a point for the decimal mark where either would fit."""
        return next(iter(self.readings.values()))


def parse_number(text: str) -> Number | None:
    """Take a number apart.

    >>> parse_number("1,200 kg")
    Number(digits='1,200', unit='kg', readings={'point': 1200.0, 'comma': 1.2})
    """
    if text.isascii() and (bare := _BARE.fullmatch(text)):
        size = round(float(text), DECIMALS)
        return Number(text, "", {"point": size} if bare[1] else {"point": size, "comma": size})
    parts = _NUMBER.fullmatch(fold(text))
    if not parts:
        return None
    sign = "-" if "-" in (parts["sign"], parts["late_sign"]) else ""
    readings = {}
    for decimal, numeral in _NUMERALS.items():
        if fit := numeral.fullmatch(parts["digits"]):
            whole = fit[1].replace(fit[2], "") if fit[2] else fit[1]
            value = float(f"{sign}{whole}.{fit[3] or 0}{parts['exponent'] or ''}")
            value *= _SCALES[parts["scale"]]
            if abs(value) < MAX_MAGNITUDE:
                readings[decimal] = round(value, DECIMALS) + 0.0
    unit = (parts["currency"] or "") + (parts["unit"] or "")
    return Number(parts["digits"], unit, readings) if readings else None


def is_currency(unit: str) -> bool:
    return re.match(rf"(?:{_CURRENCY})(?![a-z])|euro|dollar|[円元원]", unit) is not None


def date_readings(text: str) -> dict[str, float]:
    """The date's ordinal under each order of day and month that fits it."""
    key = _AT_MIDNIGHT.sub("", fold(text))
    if parts := _YEAR_FIRST.fullmatch(key):
        year, month, day = map(int, parts.groups())
        orders = {"dmy": (month, day), "mdy": (month, day)}
    elif parts := _YEAR_LAST.fullmatch(key):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if len(parts[4]) == 2:
            year += 2000 if year < 69 else 1900
        orders = {"dmy": (second, first)}
        if parts[2] != ".":  # no country puts the month first between dots
            orders["mdy"] = (first, second)
    elif spelt := _spelt_date(key):
        year, orders = spelt.year, dict.fromkeys(("dmy", "mdy"), (spelt.month, spelt.day))
    else:
        return {}
    readings = {}
    for order, (month, day) in orders.items():
        try:
            readings[order] = float(date(year, month, day).toordinal())
        except ValueError:
            continue
    return readings


def _spelt_date(key: str) -> date | None:
    """Read a date that names its month, and gives a day and a year too."""
    if len(key) > 40 or not _MONTH_NAME.search(key) or len(re.findall(r"\d+", key)) != 2:
        return None
    from dateutil import parser

    try:
        # The parser fills gaps from its default, so two defaults reveal them.
        one, other = (parser.parse(key, default=day, ignoretz=True) for day in _TWO_DEFAULTS)
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other else None


def _minutes(key: str) -> float | None:
    parts = _TIME.fullmatch(key)
    if not parts or not any(parts.groups()[1:]):
        return _NAMED_TIMES.get(key)
    hours, half = int(parts[1]), parts[4]
    if hours > (12 if half else 47):
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    return round(hours * 60 + int(parts[2] or 0) + int(parts[3] or 0) / 60, DECIMALS)
