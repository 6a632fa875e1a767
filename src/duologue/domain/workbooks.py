"""The cells of a spreadsheet's workbook."""

import fnmatch
import re
import zlib
from functools import reduce
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from duologue.domain.problems import DomainError, Problem, fault
from duologue.errors import choices

MAX_UNPACKED = 10**9

_ROW = re.compile(rb'<row r="(\d{1,20})"[^<>]*(?<!/)>')
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,9})\d+"[^<>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb' t="s"[^<>]{0,99}><v>(\d{1,9})<')


def read_workbook(
    path: Path, name: str | None, most_cells: int, warnings: list[Problem]
) -> list[list[Any]]:
    """The rows of the named sheet, or else of the largest."""
    mergeable = path.suffix.lower() != ".ods"
    try:
        if is_zipfile(path):
            _check_unpacked(path, most_cells)
        book = CalamineWorkbook.from_path(path)
        if name is not None and name not in book.sheet_names:
            raise fault(path, None, f"it has no sheet {name!r}; {choices(name, book.sheet_names)}")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [
            book.get_sheet_by_name(n, load_merged_cells=mergeable)
            for n in ([name] if name else shown or book.sheet_names)
        ]
        # A cover page or a page of notes is smaller than the table.
        if (sheet := max(sheets, key=lambda x: x.height * x.width, default=None)) is None:
            return []
        bottom, right = sheet.end or (0, 0)
        _check_reach(path, bottom + 1, right + 1, most_cells)
        rows = sheet.to_python(skip_empty_area=False)
    except DomainError:
        raise
    # The last two are for zips with a password, or with a damaged directory.
    except (
        CalamineError,
        BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as e:
        remedy = "save it again as xlsx or CSV, with no password"
        raise fault(path, None, f"this is not a readable workbook ({e}); {remedy}") from None
    for (top, column), (bottom, _) in (sheet.merged_cell_ranges or ()) if mergeable else ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for each of its rows
            row[column : column + 1] = rows[top][column : column + 1]
    if sum(other.height > 1 and other.width > 1 for other in sheets) > 1:
        message = f"only its largest sheet, {sheet.name!r}, is read; set `sheet` for another"
        warnings.append(Problem(str(path), None, message, fatal=False))
    return rows


def _check_unpacked(path: Path, most_cells: int) -> None:
    """A small xlsx can unpack into more than memory holds; one stray cell far away is enough.

    The size that a sheet declares is no guide, since many programs leave it out.
    """
    too_large = fault(path, None, "this unpacks to over 1 GB; save the table alone, as CSV")
    with ZipFile(path) as archive:
        parts = archive.infolist()
        if (left := MAX_UNPACKED - sum(part.file_size for part in parts)) < 0:
            raise too_large
        if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
            raise BadZipFile("it is packed by a rare method")

        def read(pattern: str) -> list[bytes]:
            names = fnmatch.filter(archive.namelist(), pattern)
            return [archive.open(x).read(archive.getinfo(x).file_size + 1) for x in names]

        texts = b"".join(read("xl/sharedStrings.xml")).split(b"<si>")[1:]
        sizes = dict(enumerate(map(len, texts)))  # each is stored once, but read for every cell
        for sheet in read("xl/worksheets/*.xml"):
            height = max(map(int, _ROW.findall(sheet)), default=0)
            width = max(map(_column_number, set(_FAR_CELL.findall(sheet))), default=26)
            _check_reach(path, height, width, most_cells)
            left -= sum(sizes.get(int(found[1]), 0) for found in _SHARED_TEXT.finditer(sheet))
            if left < 0:
                raise too_large


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"AB")
    28
    """
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)


def _check_reach(path: Path, rows: int, columns: int, most_cells: int) -> None:
    if rows * columns > most_cells:
        cause = f"a sheet reaches to row {rows:,} and column {columns:,}"
        raise fault(path, None, f"{cause}; delete what lies outside the table, or use CSV")
