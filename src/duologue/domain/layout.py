"""Seeing through a table's layout: its titles, tiers of headers, units, totals and notes."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from duologue.domain.arrangement import check_not_a_header
from duologue.domain.problems import Problem, fault
from duologue.domain.table_files import Rows
from duologue.domain.values import fold, is_unknown, parse_number

Row = tuple[int, list[str]]

_MOST_WARNINGS = 10
_TOTAL_WORDS = (
    "total|totals|totale|totales|grand total|subtotal|sub-total|sum|summe|zwischensumme|gesamt"
    "|gesamtergebnis|totaal|итого|всего|合計|合计|小計|小计|합계"
    "|average|durchschnitt|mittelwert|moyenne|promedio|平均"
)
_TOTALS = frozenset(_TOTAL_WORDS.split("|"))


def find_header(path: Path, head: list[Row], warnings: list[Problem]) -> tuple[Row, list[Row]]:
    """The header among a file's first rows, and those below it."""
    start = _first_full([cells for _, cells in head])
    for index in range(min(start + 1, len(head) - 2)):
        (line, upper), (_, lower) = head[index : index + 2]
        if joined := _joined(upper, lower):
            message = "this row and the next are read as one header; if that is wrong, fill it in"
            warnings.append(Problem(str(path), line, message, fatal=False))
            return (line, joined), head[index + 2 :]
    return head[start], head[start + 1 :]


def _filled(row: list[str]) -> int:
    return len([*filter(str.strip, row)])


def _first_full(rows: list[list[str]]) -> int:
    """The first row that is about as full as those below it: a title leaves most cells empty."""
    filled = [_filled(row) for row in rows]
    usual = max(Counter(filled).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]
    for index, row in enumerate(rows):
        unnamed_index = filled[index] == usual - 1 and not row[0]  # as pandas and R write it
        if unnamed_index or filled[index] > usual * 2 / 3:
            return index
    return 0


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
    """One header from two tiers, if some of the upper cells each span several of the lower.

    >>> _joined(["name", "hours", ""], ["", "from", "to"])
    ['name', 'hours from', 'hours to']
    """
    cells = [(a.strip(), b.strip()) for a, b in zip_longest(upper, lower, fillvalue="")]
    # For each column: empty, a header of its own, the start of a span, or the rest of one.
    shape = "".join(
        "." if not a + b else "h" if b in ("", a) else "s" if a else "r" for a, b in cells
    )
    if not (re.fullmatch(r"(?:[.h]|sr+)+", shape) and "h" in shape and "s" in shape):
        return None
    headers, span = [], ""
    for above, below in cells:
        span = above or span
        headers.append(above if below in ("", above) else f"{span} {below}")
    return headers


def records(path: Path, headers: list[str], rows: Rows, warnings: list[Problem]) -> Rows:
    """The rows that are entities, each as wide as the header."""
    width, names = len(headers), [*map(fold, headers)]
    named = {*names} - {""}
    notes: list[Row] = []
    totals: list[int] = []
    previous, apart = 0, False
    above: list[str] = []
    numeric: list[int] | None = None
    for line, row in rows:
        if len(row) != width:
            if _filled(row[width:]):
                cause = f"this row has {len(row)} cells, but the header has {width}"
                raise fault(path, line, f"{cause}; quote any cell that holds the separator")
            row = (row + [""] * width)[:width]
        after_gap, previous = 0 < previous < line - 1, line
        label = row[0].lower()
        if row == headers or (label in named and [*map(fold, row)] == names):
            continue  # repeated on each page, or where two files were joined
        if numeric is None:
            numeric = [column for column, cell in enumerate(row) if parse_number(cell)]
        # A cell of several lines makes a gap too; a title may stand between a gap and a header.
        apart = (after_gap and "\n" not in "".join(above)) or (apart and bool(notes))
        if (apart or label in named) and _filled(row) > min(2, max(1, width / 3)):
            check_not_a_header(path, line, row, names, numeric, apart)
        if not notes and "" not in row and label not in _TOTALS:
            yield line, row
        elif (total := _total(row, above)) == "sure":
            totals.append(line)
        elif total or _filled(row) <= min(2 if after_gap or notes else 1, width / 3):
            notes.append((line, row))
        else:
            yield from notes  # the table goes on, so they were entities
            notes.clear()
            yield line, row
        above = row
    warnings += [passed_over(path, line, "a total") for line in totals[:_MOST_WARNINGS]]
    warnings += [passed_over(path, n, "a note or a total") for n, _ in notes[:_MOST_WARNINGS]]


def warn_of_headings(path: Path, width: int, body: list[Row], warnings: list[Problem]) -> None:
    """Where the first rows fall into groups, each under a row with one cell."""
    shape = "".join("h" if _filled(cells) == 1 else "." for _, cells in body)
    if width > 2 and re.match(r"h\.+h\.", shape):
        message = "this row has one cell, but counts as an entity; remove it if it is a heading"
        warnings.append(Problem(str(path), body[0][0], message, fatal=False))


def holds_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row fills only columns of numbers, and none of them with a number."""
    filled = [index for index, cell in enumerate(row) if not is_unknown(cell)]
    cells = [other[index] for other in below for index in filled if index < len(other)]
    return (
        len(below) > 1 and not re.search(r"\b\d", " ".join(row)) and all(map(parse_number, cells))
    )


def _total(row: list[str], above: list[str]) -> Literal["sure", "if last"] | None:
    """Whether it is numbers after a label such as "Total", or "Chairs total" under some chairs."""
    label, *rest = filter(str.strip, row)
    words = fold(label).replace(":", " ").split()
    if not rest or _TOTALS.isdisjoint(words[:1] + words[-1:]) or not all(map(parse_number, rest)):
        return None
    of_group = words[-1] in _TOTALS and " ".join(words[:-1]) in map(fold, above)
    if of_group or " ".join(words) in _TOTALS:
        return "sure" if "" in row else "if last"
    return "if last" if _filled(row) <= len(row) / 2 else None  # "Total Recall" is a film


def passed_over(path: Path, line: int, what: str) -> Problem:
    remedy = "if it is an entity, fill its cells and move it up"
    return Problem(
        str(path), line, f"this row looks like {what}, so it is left out; {remedy}", False
    )
