"""Turning a column of text into a slot's column."""

from typing import NamedTuple

import numpy as np

from duologue.domain import kinds
from duologue.domain.kinds import Conventions, MisfitError
from duologue.domain.problems import DomainError, Problem, counted
from duologue.domain.schema import Column, Kind
from duologue.domain.sheets import RawColumn, Sheet, distinct
from duologue.domain.values import NOT_VALUES, tidy_and_fold
from duologue.memory import collecting_seldom

_TICKED = [{"", tick} for tick in "x✓✔☑✅"]
"""In a column of nothing but ticks, an empty cell says no."""


class Typed(NamedTuple):
    kind: Kind
    column: Column
    doubt: Problem | None = None
    """Why the column is text, though most of it looks like another kind."""


@collecting_seldom()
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
    spellings, folded = tidy_and_fold(raw.texts)
    if kind in (None, Kind.YESNO) and not ordered and len(folded) < 9 and set(folded) in _TICKED:
        answers = ["yes" if key else "no" for key in folded]
        return Typed(Kind.YESNO, _merge(raw, answers, answers))
    likely, doubt = kind or kinds.likely_kind(raw.header, folded, ordered), None
    if likely and likely not in (Kind.CATEGORY, Kind.TEXT):
        try:
            return Typed(likely, _parsed(raw, likely, conventions))
        except MisfitError as misfit:
            if kind or ordered:
                raise DomainError(sheet.problem(raw, misfit.text, str(misfit))) from None
            message = f"{misfit} (until then, the column is read as text)"
            doubt = sheet.problem(raw, misfit.text, message, fatal=False)
    column = _merge(raw, kinds.word_keys(folded), spellings)
    return Typed(kind or (Kind.CATEGORY if repeats(column) else Kind.TEXT), column, doubt)


def nameless_rows(sheet: Sheet, raw: RawColumn, names: Column) -> list[Problem]:
    if not (nameless := names.cells < 0).any():
        return []
    cause = f"no name in {counted('row', int(nameless.sum()))}, which no system can offer in words"
    text = raw.texts[raw.cells[nameless.argmax()]]
    return [sheet.problem(raw, text, f"{cause}; fill each in, or delete its row", fatal=False)]


def repeats(column: Column) -> bool:
    """Whether the values are shared by rows, as classes are and labels are not."""
    filled = np.count_nonzero(column.cells >= 0)
    return len(column.values) <= max(filled / 2, min(filled * 0.8, 12))


def _parsed(raw: RawColumn, kind: Kind, conventions: Conventions) -> Column:
    found = kinds.read_as(kind, kinds.known_texts(raw.texts), conventions)
    read = list(map(found.get, raw.texts))
    return _merge(raw, [str(x.key) if x else "" for x in read], [x.text if x else "" for x in read])


def _merge(raw: RawColumn, keys: list[str], spellings: list[str]) -> Column:
    """Store each value once, in its most common spelling, and rather without a full stop."""
    blanks = len(NOT_VALUES)
    firsts, codes = distinct([*NOT_VALUES, *keys])
    chosen, codes = firsts[blanks:] - blanks, np.maximum(codes[blanks:] - blanks, -1)
    if len(chosen) < np.count_nonzero(codes >= 0):
        stopped = np.array([text[-1:] == "." for text in spellings])
        ranked = np.lexsort((stopped, -np.bincount(raw.cells), codes))
        chosen = ranked[np.diff(codes[ranked], prepend=-1) > 0]
    plain = map(str, map(spellings.__getitem__, chosen.tolist()))  # an `Exact` cannot be saved
    return Column(tuple(plain), codes[raw.cells])
