"""Finding the table among a file's rows: its header, its columns and its records."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from duologue.domain import layout
from duologue.domain.arrangement import check_upright
from duologue.domain.problems import Problem, fault
from duologue.domain.table_files import JSON, MAX_CELLS, MAX_COLUMNS, Rows, read_rows
from duologue.domain.values import fold, tidy
from duologue.memory import collecting_seldom

MAX_ROWS = 2_000_000
MAX_CELL_LENGTH = 1 << 17
"""As in the csv module."""
_HEAD = 100
"""How many rows are searched for the header."""
_BATCH = 500
_MOST_REMEMBERED = 4000


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column before its kind is known."""

    header: str
    texts: list[str]
    """Each distinct text, in order of appearance."""
    cells: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    columns: dict[str, RawColumn]
    """By the `column_key` of the header."""
    lines: NDArray[np.int32]
    """Where each row stands in the file."""
    warnings: list[Problem]

    def problem(self, column: RawColumn, text: str, message: str, fatal: bool = True) -> Problem:
        """A problem with the first cell of `column` that holds `text`."""
        line = int(self.lines[np.argmax(column.cells == column.texts.index(text))])
        message = f"column {column.header!r}: {message}"
        if self.path.suffix.lower() in JSON:
            return Problem(str(self.path), None, f"record {line}, {message}", fatal)
        return Problem(str(self.path), line, message, fatal)


def column_key(header: str) -> str:
    """What a header and the name of a slot share if they are the same.

    >>> column_key("Price_Range ")
    'price range'
    """
    return fold(header.replace("_", " "))


def slot_name(header: str) -> str:
    """The name of the slot that a column becomes, where the domain gives it none."""
    lower = header.lower()
    return lower if column_key(lower) == column_key(header) else header


def distinct(texts: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Where each distinct text first stands, and for every text which of those it is.

    Sorting 64-bit hashes stays quick for millions, where a dict outgrows the processor's cache.

    >>> [part.tolist() for part in distinct(["b", "b", "a", "b"])]
    [[0, 2], [0, 0, 1, 0]]
    """
    hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
    # Python hashes a text's bytes in memory, which are the same for "no" and for "潮".
    hashes ^= np.fromiter(map(len, texts), np.int64, len(texts))
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    is_first = np.zeros(len(texts), np.bool_)
    is_first[firsts] = True
    return np.flatnonzero(is_first), (np.cumsum(is_first, dtype=np.int32) - 1)[firsts][groups]


@collecting_seldom()
def read_sheet(path: Path, sheet: str | None = None, encoding: str | None = None) -> Sheet:
    """Read a table, passing over titles, notes, and empty rows and columns."""
    warnings: list[Problem] = []
    every = _at_most(path, read_rows(path, sheet, encoding, warnings), 3 * MAX_ROWS)
    rows = (row for row in every if "".join(row[1]).strip())
    head = list(islice(rows, _HEAD))
    (line, headers), body = layout.find_header(path, head, warnings) if head else ((0, []), [])
    if not body:
        raise fault(path, None, "the table has no rows; give it a header and a row for each entity")
    if len(headers) > MAX_COLUMNS:
        raise fault(path, line, f"the table has over {MAX_COLUMNS} columns; keep those in use")

    records = _at_most(path, chain(body, rows), min(MAX_ROWS, MAX_CELLS // len(headers)))
    if path.suffix.lower() not in JSON:  # which has no layout to see through
        if len(head) < _HEAD:  # no entity has so many facts
            check_upright(path, [cells for _, cells in body])
        if layout.holds_units(body[0][1], [cells for _, cells in body[1:6]]):
            warnings.append(layout.passed_over(path, next(records)[0], "the columns' units"))
        layout.warn_of_headings(path, len(headers), body, warnings)
        records = layout.records(path, headers, records, warnings)
    found, lines = _encode(path, headers, records)
    return Sheet(path, _by_unique_header(path, line, found, warnings), lines, warnings)


def _at_most(path: Path, rows: Rows, most: int) -> Rows:
    yield from islice(rows, most)
    if next(rows, None):
        cause = f"the table has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
        raise fault(path, None, f"{cause}; use a sample of it")


def _encode(
    path: Path, headers: list[str], records: Rows
) -> tuple[list[RawColumn], NDArray[np.int32]]:
    """The records by column, and their lines."""
    columns = [_Encoder() for _ in headers]
    lines = array("i")
    while batch := list(islice(records, _BATCH)):
        numbers, rows = zip(*batch, strict=True)
        lines.extend(numbers)
        for column, texts in zip(columns, zip(*rows, strict=True), strict=True):
            column.add(texts)
    if not lines:
        raise fault(path, None, "no row fills the columns under the header; add some")
    found = [column.finish(header) for column, header in zip(columns, headers, strict=True)]
    for raw in found:
        if max(map(len, chain([raw.header], raw.texts))) > MAX_CELL_LENGTH:
            cause = f"column {raw.header[:40]!r} has a cell of over {MAX_CELL_LENGTH:,} letters"
            raise fault(path, None, f"{cause}; shorten it")
    return found, np.array(lines, np.int32)


class _Encoder:
    """Of one column. A text that comes again soon is not kept again, however long the table is."""

    def __init__(self) -> None:
        self._recent = defaultdict[str, int](count().__next__)
        self._earlier: list[str] = []
        self._cells: list[NDArray[np.int32]] = []

    def add(self, texts: Sequence[str]) -> None:
        self._cells.append(np.fromiter(map(self._recent.__getitem__, texts), np.int32, len(texts)))
        if len(self._recent) > _MOST_REMEMBERED:
            self._earlier += self._recent
            self._recent.clear()

    def finish(self, header: str) -> RawColumn:
        texts = [*self._earlier, *self._recent]
        firsts, codes = distinct(texts)
        if len(firsts) < len(texts):
            texts = [texts[place] for place in firsts.tolist()]
        return RawColumn(header, texts, codes[np.concat(self._cells)])


def _by_unique_header(
    path: Path, line: int, found: list[RawColumn], warnings: list[Problem]
) -> dict[str, RawColumn]:
    columns: dict[str, RawColumn] = {}
    numbers = defaultdict[str, Iterator[int]](lambda: count(2))
    for index, raw in enumerate(found):
        header = tidy(raw.header)
        if not header and not any(text.strip() for text in raw.texts):
            continue
        name = header or f"column {index + 1}"
        names = chain([name], (f"{name} {n}" for n in numbers[column_key(name)]))
        name = next(name for name in names if column_key(name) not in columns)
        if name != header:
            cause = f"repeats the header {header!r}" if header else "has no header"
            message = f"column {index + 1} {cause}, so it is called {name!r}; give it its own"
            warnings.append(Problem(str(path), line, message, fatal=False))
        columns[column_key(name)] = replace(raw, header=name)
    if (
        sum(raw.header in raw.texts or raw.header[0].isdigit() for raw in columns.values())
        > len(columns) / 3
    ):
        message = "this header looks like a row of data; if it is, add a header above it"
        warnings.append(Problem(str(path), line, message, fatal=False))
    return columns
