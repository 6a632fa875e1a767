"""Turning a column of text into a slot's column."""

from typing import NamedTuple

import numpy as np

from duologue.domain import kinds
from duologue.domain.kinds import Conventions, MisfitError, Value
from duologue.domain.problems import DomainError, Problem
from duologue.domain.schema import Column, Kind
from duologue.domain.sheets import RawColumn, Sheet


class Typed(NamedTuple):
    kind: Kind
    column: Column
    doubt: Problem | None = None
    """Why the column is text, though most of it looks like another kind."""


def type_column(
    sheet: Sheet,
    raw: RawColumn,
    conventions: Conventions,
    kind: Kind | None = None,
    ordered: bool = False,
) -> Typed:
    """Read a column as `kind`, or else as the kind that most of its values have.

    A value that does not fit is an error if a kind or an order was asked for. Otherwise the
    column stays text, which cannot be misread.
    """
    known = kinds.known_texts(raw.texts)
    doubt = None
    if likely := kind or kinds.likely_kind(raw.header, known, ordered):
        try:
            return Typed(likely, _merge(raw, kinds.read_as(likely, known, conventions)))
        except MisfitError as misfit:
            if kind or ordered:
                raise DomainError(sheet.problem(raw, misfit.text, str(misfit))) from None
            message = f"{misfit} (until then, the column is read as text)"
            doubt = sheet.problem(raw, misfit.text, message, fatal=False)
    column = _merge(raw, kinds.read_as(Kind.TEXT, known, conventions))
    return Typed(Kind.CATEGORY if repeats(column) else Kind.TEXT, column, doubt)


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
        elif value and (count, spellings[code][-1] == ".") > (uses[code], value.text[-1] == "."):
            spellings[code], uses[code] = value.text, count
    return Column(tuple(spellings), np.array(codes, np.int32)[raw.cells])
