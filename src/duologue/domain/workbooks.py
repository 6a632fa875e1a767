"""The cells of a spreadsheet's workbook."""

import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import accumulate
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from duologue.domain.number_formats import formatted_cells
from duologue.domain.problems import DomainError, Problem, fault
from duologue.domain.values import Exact
from duologue.errors import choices

MAX_UNPACKED = 10**9
_GROWTH = 30
"""Bytes of memory that an honest binary workbook may take for each of its own."""
_TRIAL = """
import resource, sys
from python_calamine import CalamineWorkbook
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
book = CalamineWorkbook.from_path(sys.argv[2])
[book.get_sheet_by_name(x, load_merged_cells=True) for x in sys.argv[3:] or book.sheet_names]
"""
_TRIM = "delete what lies outside the table, or use CSV"

_DAMAGE = (
    *(CalamineError, BadZipFile, zlib.error, ParseError),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),
)
_SHARED_TEXT = re.compile(rb' t="s"[^<>]{0,99}><v>(\d{1,9})<')
_REPEATS = re.compile(rb'[^<>]*-repeated="(\d{1,20})"')


def read_workbook(
    path: Path, name: str | None, most_cells: int, warnings: list[Problem]
) -> list[list[Any]]:
    """The rows of the named sheet, or else of the largest."""
    try:
        with path.open("rb") as file:
            is_zipped = file.read(2) == b"PK"
        if is_zipped and any(size > MAX_UNPACKED for size in accumulate(_sizes(path))):
            raise fault(path, None, "this unpacks to over 1 GB; save the table alone, as CSV")
        if path.suffix.lower() in (".xls", ".xlsb"):
            _try_in_bounded_memory(path, name)
        sheet = _chosen_sheet(path, name, most_cells, warnings)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        for row, column, format in formatted_cells(path, sheet.name) if is_zipped else ():
            with suppress(IndexError):  # an empty cell may have a format too
                if type(cell := rows[row][column]) in (int, float):
                    rows[row][column] = Exact(format.show(cell))
    except DomainError:
        raise
    except _DAMAGE as error:
        remedy = "save it again as xlsx or CSV, with no password"
        if "Cell limit" in str(error):  # one stray cell far away is enough
            remedy = _TRIM
        raise fault(path, None, f"this is not a readable workbook ({error}); {remedy}") from None
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if _can_merge(path) else ():
        for cells in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for each row
            cells[column : column + 1] = rows[top][column : column + 1]
    return rows


def _can_merge(path: Path) -> bool:
    return path.suffix.lower() != ".ods"


def _chosen_sheet(
    path: Path, name: str | None, most_cells: int, warnings: list[Problem]
) -> CalamineSheet:
    book = CalamineWorkbook.from_path(path)
    if name is not None and name not in book.sheet_names:
        raise fault(path, None, f"it has no sheet {name!r}; {choices(name, book.sheet_names)}")
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = []
    for each in [name] if name else shown or book.sheet_names:
        sheets.append(sheet := book.get_sheet_by_name(each, load_merged_cells=_can_merge(path)))
        bottom, right = sheet.end or (0, 0)
        if (most_cells := most_cells - (bottom + 1) * (right + 1)) < 0:
            cause = f"sheet {each!r} reaches to row {bottom + 1:,} and column {right + 1:,}"
            raise fault(path, None, f"{cause}; {_TRIM}")
    # A cover page or a page of notes is smaller than the table.
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if sum(sheet.height > 1 and sheet.width > 1 for sheet in sheets) > 1:
        message = f"only its largest sheet, {largest.name!r}, is read; set `sheet` for another"
        warnings.append(Problem(str(path), None, message, fatal=False))
    return largest


def _try_in_bounded_memory(path: Path, name: str | None) -> None:
    """A binary workbook shows its size only by being read, and a reader out of memory aborts."""
    most = MAX_UNPACKED + _GROWTH * path.stat().st_size
    command = [sys.executable, "-Pc", _TRIAL, str(most), str(path), *filter(None, [name])]
    if subprocess.run(command, capture_output=True, check=False).returncode < 0:
        raise fault(path, None, f"this unpacks to over 1 GB; {_TRIM}")


def _sizes(path: Path) -> Iterator[int]:
    """Of all that reading a zipped workbook makes. A text is stored once, but copied per cell."""
    with ZipFile(path) as archive:
        parts = archive.infolist()
        yield sum(part.file_size for part in parts)
        if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
            raise BadZipFile("it is packed by a rare method")

        def read(pattern: str) -> Iterator[bytes]:
            matching = (part for part in parts if fnmatch(part.filename, pattern))
            return (archive.open(part).read(part.file_size + 1) for part in matching)

        shared = [*map(len, b"".join(read("xl/sharedStrings.xml")).split(b"<si>")[1:])]
        for sheet in read("xl/worksheets/*.xml"):
            used = (int(found[1]) for found in _SHARED_TEXT.finditer(sheet))
            yield sum(shared[number] for number in used if number < len(shared))
        for row in b"".join(read("content.xml")).split(b"<table:table-row")[1:]:  # of an ods file
            texts = [x for x in row.split(b"<table:table-cell")[1:] if b"value-type" in x]
            yield _repeats(row) * sum(_repeats(cell) * len(cell) for cell in texts) - sum(
                map(len, texts)
            )


def _repeats(element: bytes) -> int:
    return int(found[1]) if (found := _REPEATS.match(element)) else 1
