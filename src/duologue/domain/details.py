"""Everyday values for a transaction's details, where the domain gives none."""

import re
from datetime import date

from duologue.domain.schema import Kind
from duologue.domain.sheets import column_key
from duologue.domain.values import format_magnitude

REFERENCE = "??######"

_FIRST_DAY = date(2030, 6, 1).toordinal()
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_BY_KIND = {
    Kind.NUMBER: tuple(map(str, range(1, 9))),
    Kind.TIME: tuple(format_magnitude(Kind.TIME, t) for t in range(9 * 60, 21 * 60 + 1, 30)),
    Kind.DATE: tuple(format_magnitude(Kind.DATE, _FIRST_DAY + day) for day in range(30)),
    Kind.YESNO: ("yes", "no"),
}
_BY_NAME = {
    Kind.DATE: r"(?:date|datum|fecha|дата|日付|日期)\b",
    Kind.TIME: r"(?:time|uhrzeit|heure|hora|время|時刻|时间)\b|\b(?:leave|arrive)",
    Kind.CATEGORY: r"day\b",
    Kind.NUMBER: r"(?:people|persons|guests|adults|children|passengers|seats|tickets|rooms|nights"
    r"|days|stay|quantity|personen|personnes|personas|人数)\b"
    r"|\b(?:party|count|qty|number of|num)\b",
}


def default_detail(name: str, kind: Kind | None) -> tuple[Kind, tuple[str, ...]] | None:
    """The kind and the values that a detail's kind, or else its name, suggests.

    >>> default_detail("party size", None)
    (<Kind.NUMBER: 'number'>, ('1', '2', '3', '4', '5', '6', '7', '8'))
    """
    if kind and kind in _BY_KIND:
        return kind, _BY_KIND[kind]
    for guess, pattern in _BY_NAME.items():
        if re.search(pattern, column_key(name)):
            return kind or guess, _BY_KIND.get(guess, _WEEKDAYS)
    return None
