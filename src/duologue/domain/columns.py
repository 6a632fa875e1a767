"""Turning a column of text into a slot's column."""

from typing import NamedTuple

import numpy as np

from duologue.domain import kinds
from duologue.domain.kinds import ORDERED, AmbiguityError, Conventions, MisfitError, Value
from duologue.domain.problems import DomainError
from duologue.domain.schema import Column, Kind
from duologue.domain.sheets import RawColumn, Sheet


class Typed(NamedTuple):
    kind: Kind
    column: Column


def type_column(
    sheet: Sheet,
    raw: RawColumn,
    conventions: Conventions,
    kind: Kind | None = None,
    ordered: bool = False,
) -> Typed:
    """Read a column as `kind`, or as the kind that it shows, which `ordered` hints at."""
    known = kinds.known_texts(raw.texts)
    try:
        if kind:
            return Typed(kind, _merge(raw, kinds.read_as(kind, known, conventions)))
        if ordered or not kinds.are_codes(raw.header, known.values()):
            candidates = ORDERED if ordered else (Kind.YESNO, *ORDERED)
            if found := kinds.read_as_first(candidates, known, conventions):
                return Typed(found[0], _merge(raw, found[1]))
        if ordered:  # no kind fits; the first value shows which one was meant
            first = dict([next(iter(known.items()), ("", ""))])
            if found := kinds.read_as_first(ORDERED, first, Conventions("point", "dmy")):
                kinds.read_as(found[0], known, conventions)
    except MisfitError as misfit:
        if kind or ordered or not isinstance(misfit, AmbiguityError):
            raise DomainError(sheet.problem(raw, misfit.text, str(misfit))) from None
        message = f"{misfit}, or the column stays text"
        sheet.warnings.append(sheet.problem(raw, misfit.text, message, fatal=False))
    column = _merge(raw, kinds.read_as(Kind.TEXT, known, conventions))
    return Typed(Kind.CATEGORY if repeats(column) else Kind.TEXT, column)


def repeats(column: Column) -> bool:
    """Whether the values are shared by rows, as classes are and labels are not."""
    filled = np.count_nonzero(column.cells >= 0)
    return len(column.values) <= max(filled / 2, min(filled * 0.8, 12))


def _merge(raw: RawColumn, found: dict[str, Value]) -> Column:
    """Store each value once, in its most common spelling."""
    counts = np.bincount(raw.cells).tolist()
    index: dict[str | float, int] = {}
    spellings: list[str] = []
    uses: list[int] = []
    codes = []
    for text, count in zip(raw.texts, counts, strict=True):
        value = found.get(text)
        code = -1 if value is None else index.setdefault(value.key, len(index))
        codes.append(code)
        if value and code == len(spellings):
            spellings.append(value.text)
            uses.append(count)
        elif value and count > uses[code]:
            spellings[code], uses[code] = value.text, count
    return Column(tuple(spellings), np.array(codes, np.int32)[raw.cells])
