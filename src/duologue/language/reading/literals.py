"""Numbers, times, dates and codes as people write them."""

import re
from datetime import date
from functools import lru_cache

from msgspec import Struct

from duologue.domain.values import date_readings, parse_number

MONEY = "money"

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMERALS = {word: n for n, word in enumerate(_SMALL)} | {
    w: 20 + 10 * n for n, w in enumerate(_TENS)
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}
_MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
STARTERS = frozenset(
    (*_NUMERALS, *_MONTHS, *(month[:3] for month in _MONTHS), *"$£€¥₹+(", "sept", "http", "https")
) | {"half", "quarter", "noon", "midday", "midnight", "www", "usd", "gbp", "eur"}
"""Besides tokens that hold a digit, those with which a literal can begin."""

_WORD = "|".join(sorted(_NUMERALS, key=len, reverse=True))
_HOUR = rf"\d\d?|{'|'.join(_SMALL[1:13])}"
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS) + "|sept"
_DAY = r"\d\d?(?!\d|[:.]\d| ?[ap]m)"
_DATE = re.compile(
    r"(?P<digits>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?![\d-])"
    rf"|(?:(?P<day>{_DAY}) ?(?:st|nd|rd|th)?(?: of)? (?P<month>{_MONTH})\b"
    rf"|(?P<month2>{_MONTH})\.? (?:the )?(?P<day2>{_DAY})(?: ?(?:st|nd|rd|th)\b)?)"
    r"(?:,? (?P<year>(?:19|2\d)\d\d)\b)?"
)
_TIME = re.compile(
    rf"(?:(?P<part>half|quarter|ten|twenty|five) (?P<way>past|to(?<!half to)) )?(?P<hour>{_HOUR})"
    r"(?:(?P<mark>[:.h])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?"
    r"|[ -](?P<said>fifteen|thirty|forty[ -]five))?(?!\d)"
    r"(?P<clock> ?o ?['\"]? ?clock)?"
    r"(?: ?(?P<half>[ap])\.?m\b| (?:in the|at|this) (?P<period>morning|afternoon|evening|night))?"
)
_NAMED_TIMES = {"noon": 720, "midday": 720, "midnight": 0}
_PARTS = {
    "half": 30,
    "quarter": 15,
    "fifteen": 15,
    "thirty": 30,
    "ten": 10,
    "twenty": 20,
    "five": 5,
}
_PHONE = re.compile(r"(?:\+ ?)?\(?\d{1,15}(?:(?:\) ?|[ .-]\(?| - )\d{2,10}){0,5}(?![\w:]|[.,]\d)")
_CODE = re.compile(
    r"(?:https?://|www\.)[^\s)\]]{1,200}(?<![.,!?;])|[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,30}){1,4}"
    r"|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b|(?!\d+-?[a-z]+\b)[a-z\d]{1,40}(?:[-_][a-z\d]{1,20}){0,5}"
)
_CURRENCY = r"[$£€¥₹]|(?:usd|gbp|eur|chf|euros?|pounds?|dollars?|bucks|quid|yen|rupees?)\b"
_NUMBER = re.compile(
    rf"(?:(?P<before>{_CURRENCY}) ?)?(?:(?P<digits>\d{{1,13}}(?:[.,]\d{{1,6}}){{0,4}})(?!\d)"
    rf"|(?P<words>(?:{_WORD})\b(?:[ -](?:{_WORD}|hundred(?: and)?|thousand)\b){{0,6}}))"
    r"(?P<half> and a half)?(?: ?(?P<scale>k|thousand|million)\b)?"
    rf"(?P<of>(?: stars)? ?(?:/|out of) ?(?:5|10|five|ten)\b(?:\.0)?)?"
    rf"(?: ?(?P<after>{_CURRENCY})(?!\d))?"
)
_SPAN = re.compile(
    r"(\d\d?(?:\.\d+)?) ?(?:hours?|hrs?|h)\b(?:,? (?:and )?(\d\d?) ?(?:minutes?|mins?|m)\b)?"
)
_WHOLE_SPAN = re.compile(
    r"(?:(\d\d?(?:\.\d+)?) ?(?:hours?|hrs?|h),? ?)?(?:(\d{1,3}) ?(?:minutes?|mins?|m|(?<=h\d\d)))?"
)


class Literal(Struct, frozen=True, gc=False):
    kind: str
    """One of number, time, date and code."""
    end: int
    sizes: tuple[float, ...] = ()
    """Its readings, the plainest first. A date without a year is given in the year 4."""
    unit: str = ""


def literal_at(text: str, start: int) -> Literal | None:
    """The literal that begins here in lower-case text.

    >>> literal_at("half past seven pm", 0).sizes, literal_at("£1,200 each", 0)
    ((1170.0,), Literal(kind='number', end=6, sizes=(1200.0, 1.2), unit='money'))
    """
    if (found := _DATE.match(text, start)) and (days := _days(found)):
        return Literal("date", found.end(), days)
    if (found := _TIME.match(text, start)) and (minutes := _minutes(found)):
        return Literal("time", found.end(), minutes)
    for name, minute in _NAMED_TIMES.items():
        if text.startswith(name, start):
            return Literal("time", start + len(name), (minute,))
    number = _NUMBER.match(text, start)
    end = number.end() if number else start
    found = _PHONE.match(text, start)
    if found and sum(map(str.isdigit, found[0])) >= 7 and (found.end() > end or text[start] == "0"):
        return Literal("code", found.end())
    if found := _SPAN.match(text, start):
        hours = float(found[1]) + int(found[2] or 0) / 60
        return Literal("number", found.end(), (hours,), "hours")
    found = _CODE.match(text, start)
    if found and found.end() > end and re.search(r"[\d@.]", found[0]):
        return Literal("code", found.end())
    if number and (sizes := _sizes(number)):
        below_zero = text[max(start - 2, 0) : start] in (" -", "-")
        unit = MONEY if number["before"] or number["after"] else "rating" if number["of"] else ""
        return Literal("number", end, tuple(-size for size in sizes) if below_zero else sizes, unit)
    return None


def span_minutes(text: str) -> float | None:
    """The length of a span as a table spells it.

    >>> [span_minutes(text) for text in ("1h 05m", "1h30", "2 hrs", "50 min", "soon")]
    [65.0, 90.0, 120.0, 50.0, None]
    """
    found = _WHOLE_SPAN.fullmatch(text.lower())
    return round(float(found[1] or 0) * 60 + int(found[2] or 0), 2) if found and text else None


def _days(found: re.Match[str]) -> tuple[float, ...]:
    if found["digits"]:
        return tuple(date_readings(found["digits"]).values())
    name = (found["month"] or found["month2"])[:3]
    month = next(n for n, each in enumerate(_MONTHS, 1) if each.startswith(name))
    try:
        return (
            date(int(found["year"] or 4), month, int(found["day"] or found["day2"])).toordinal(),
        )
    except ValueError:
        return ()


def _minutes(found: re.Match[str]) -> tuple[float, ...]:
    half = found["half"] or {None: "", "morning": "a"}.get(found["period"], "p")
    parted = found["part"] and (found["way"] == "past" or found["part"] == "quarter")
    if not (half or parted or found["clock"] or found["said"] or found["mark"] in (":", "h")):
        return ()
    hour = _NUMERALS.get(found["hour"]) or int(found["hour"])
    if hour > 47:
        return ()
    minute = int(found["minute"] or 0) + int(found["second"] or 0) / 60
    minute += _PARTS.get(found["said"], 45) if found["said"] else 0
    minute += _PARTS.get(found["part"], 0) * (-1 if found["way"] == "to" else 1)
    if half and hour <= 12:
        return ((hour % 12 + 12 * (half == "p")) * 60 + minute,)
    either = hour < 12 and not found["hour"].startswith("0") and found["mark"] != "h"
    return (hour * 60 + minute, hour * 60 + 720 + minute)[: 1 + either]


@lru_cache(1 << 12)
def _readings(digits: str) -> tuple[float, ...]:
    number = parse_number(digits)
    return tuple(dict.fromkeys(number.readings.values())) if number else ()


def _sizes(found: re.Match[str]) -> tuple[float, ...]:
    if found["digits"]:
        sizes = _readings(found["digits"])
    else:
        total = size = 0
        for word in re.findall("[a-z]+", found["words"]):
            if word == "thousand":
                total, size = size * 1000, 0
            else:
                size = size * _SCALES.get(word, 1) + _NUMERALS.get(word, 0)
        sizes = (float(total + size),)
    scale = _SCALES.get(found["scale"], 1)
    return tuple(round((size + 0.5 * bool(found["half"])) * scale, 4) for size in sizes)
