"""The cells of a spreadsheet's workbook."""

import re
import zlib
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from duologue.domain.problems import DomainError, Problem, fault
from duologue.errors import choices

MAX_UNPACKED = 10**9
_TRIM = "delete what lies outside the table, or use CSV"

_DAMAGE = (CalamineError, BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_SHARED_TEXT = re.compile(rb' t="s"[^<>]{0,99}><v>(\d{1,9})<')
_REPEATS = re.compile(rb'[^<>]*-repeated="(\d{1,20})"')


def read_workbook(
    path: Path, name: str | None, most_cells: int, warnings: list[Problem]
) -> list[list[Any]]:
    """The rows of the named sheet, or else of the largest."""
    mergeable = path.suffix.lower() != ".ods"
    try:
        is_zipped = path.suffix != ".xls" and is_zipfile(path)  # an xls may hold a zipped theme
        if is_zipped and any(size > MAX_UNPACKED for size in accumulate(_sizes(path))):
            raise fault(path, None, "this unpacks to over 1 GB; save the table alone, as CSV")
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
        if (bottom + 1) * (right + 1) > most_cells:
            cause = f"a sheet reaches to row {bottom + 1:,} and column {right + 1:,}"
            raise fault(path, None, f"{cause}; {_TRIM}")
        rows = sheet.to_python(skip_empty_area=False)
    except DomainError:
        raise
    except _DAMAGE as error:
        remedy = "save it again as xlsx or CSV, with no password"
        if "Cell limit" in str(error):  # one stray cell far away is enough
            remedy = _TRIM
        raise fault(path, None, f"this is not a readable workbook ({error}); {remedy}") from None
    for (top, column), (bottom, _) in (sheet.merged_cell_ranges or ()) if mergeable else ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for each of its rows
            row[column : column + 1] = rows[top][column : column + 1]
    if sum(other.height > 1 and other.width > 1 for other in sheets) > 1:
        message = f"only its largest sheet, {sheet.name!r}, is read; set `sheet` for another"
        warnings.append(Problem(str(path), None, message, fatal=False))
    return rows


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
