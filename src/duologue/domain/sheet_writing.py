"""Writing a table for people to open in a spreadsheet. No cell becomes a formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path

from duologue.errors import InputError
from duologue.files import PathLike, atomic_file

MAX_WORKBOOK_ROWS = (1 << 20) - 1
_FORMULA = r"[\t\r]|\s*[=+@-]"

Cells = Iterable[Sequence[str]]


def no_formula(text: str) -> str:
    """For CSV, where a leading quote is the only way to say that a cell is text.

    >>> no_formula("=1+1"), unquoted(no_formula("=1+1")), unquoted("'tis")
    ("'=1+1", '=1+1', "'tis")
    """
    return f"'{text}" if re.match(_FORMULA, text) else text


def unquoted(text: str) -> str:
    return re.sub(f"^'(?={_FORMULA})", "", text)


def check_sheet_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path}: a spreadsheet's name must end in .xlsx or .csv")


def write_sheet(path: PathLike, widths: Mapping[str, int], rows: Cells) -> None:
    """`widths` gives each column's header, and its width in letters."""
    check_sheet_name(path)
    with atomic_file(Path(path)) as scratch:
        if scratch.suffix.lower() == ".xlsx":
            _write_workbook(scratch, widths, rows)
            return
        with scratch.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
            writer = csv.writer(file)
            writer.writerow(widths)
            writer.writerows(map(no_formula, row) for row in rows)


def _write_workbook(path: Path, widths: Mapping[str, int], rows: Cells) -> None:
    from xlsxwriter import Workbook

    packed = BytesIO()  # on a full disk, XlsxWriter would leave its archive open
    book = Workbook(packed, {"constant_memory": True, "tmpdir": str(path.parent)})
    sheet = book.add_worksheet()
    text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    for column, width in enumerate(widths.values()):
        sheet.set_column(column, column, width, text)  # what people type stays text too
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, widths, book.add_format({"bold": True, "bottom": 1}))
    for number, row in enumerate(rows, 1):
        if number > MAX_WORKBOOK_ROWS:
            raise InputError(f"a workbook holds {MAX_WORKBOOK_ROWS:,} rows; write a .csv file")
        for column, cell in enumerate(row):
            if cell:
                sheet.write_string(number, column, cell, text)
    book.close()
    path.write_bytes(packed.getbuffer())
