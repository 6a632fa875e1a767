"""A column's header as people would say it. The writer says it so, and the reader knows it."""

import re

from duologue.domain.schema import Kind

_SHORT = {
    "addr": "address",
    "amt": "amount",
    "avail": "available",
    "avg": "average",
    "dept": "department",
    "desc": "description",
    "dist": "distance",
    "ext": "extension",
    "incl": "included",
    "max": "maximum",
    "qty": "quantity",
    "ref": "reference",
    "reg": "registration",
    "tel": "phone",
    "yr": "year",
    "yrs": "years",
}
_PERIODS = {"hour": "hourly", "day": "daily", "week": "weekly", "month": "monthly", "mo": "monthly"}
_REWRITES = {
    r" ?\((y|yes) ?/ ?(n|no)\)": "",
    r"(?<=[a-z])\.(?= |$)": "",
    r"(?<=[a-z]{4})(time|(?<!i)date|name|(?<!o)type|number|price|size)$": r" \1",  # "unitprice"
    r"^min ": "minimum ",
    r"(?<=\w)( (no|nr|num)| ?#)$": " number",
    r"^(sq|square) ?(ft|feet)$": "square footage",
    r"^(yrs|years) (?=exp)": "years of ",
}
_EVENTS = {"starts": "start", "begins": "start", "ends": "end", "expires": "expiry"}
_EVENTS |= {"opens": "opening", "closes": "closing", "arrived": "arrival", "released": "release"}
_NO_NOUN = re.compile(
    rf"(.*\b(?:{'|'.join(_EVENTS)}|from|until|by|due|since|available|\w{{3,}}ed))(?: at| on)?"
)


def spelt_out(header: str) -> str:
    """
    >>> [spelt_out(each) for each in ("reg. no", "Max_Guests", "rent/month", "online (y/n)")]
    ['registration number', 'maximum guests', 'monthly rent', 'online']
    """
    words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[_?:]", " ", header).lower().split())
    for pattern, replacement in _REWRITES.items():
        words = re.sub(pattern, replacement, words)
    if rate := re.fullmatch(r"([a-z ]+?) ?/ ?(hour|day|week|month|mo|year|night|person)", words):
        what, period = rate.groups()
        words = f"{_PERIODS[period]} {what}" if period in _PERIODS else f"{what} per {period}"
    return " ".join(_SHORT.get(word, word) for word in words.split())


def as_noun(words: str, kind: Kind) -> str:
    """What a date or a time is called, where its header only says what happens then.

    >>> as_noun("starts at", Kind.TIME), as_noun("payment due", Kind.DATE)
    ('start time', 'payment due date')
    """
    if kind not in (Kind.TIME, Kind.DATE) or not (found := _NO_NOUN.fullmatch(words)):
        return words
    named = [_EVENTS.get(word, word) for word in found[1].split()]
    return " ".join([word for word in named if word != kind] + [kind])
