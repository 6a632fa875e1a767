"""The rows of a CSV, TSV, Excel or JSON file, as text."""

import csv
import fnmatch
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

from duologue.domain.problems import Problem, fault
from duologue.domain.schema import Kind
from duologue.domain.text_files import check_size, read_text
from duologue.domain.values import format_magnitude
from duologue.errors import choices

MAX_MEGABYTES = 500
MAX_WORKBOOK_MEGABYTES = 100
MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
"""In a sheet of a workbook, empty ones included."""

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
JSON = (".json", ".jsonl", ".ndjson")

_NOT_SPACE = re.compile(r"\S")

Rows = Iterator[tuple[int, list[str]]]
"""Each row with its number as its editor shows it: a line, a sheet's row, or a JSON record."""


class Exact(str):
    """A number that was stored as one, so that its point can only be a decimal point."""


def read_rows(path: Path, sheet: str | None, encoding: str | None, warnings: list[Problem]) -> Rows:
    """Every row of the file. What had to be guessed is added to `warnings`."""
    suffix = path.suffix.lower()
    check_size(path, MAX_WORKBOOK_MEGABYTES if suffix in WORKBOOKS else MAX_MEGABYTES)
    if suffix in WORKBOOKS:
        return _workbook_rows(path, sheet, warnings)
    text, doubts = read_text(path, encoding)
    warnings += doubts
    return _json_rows(path, text) if suffix in JSON else _delimited_rows(path, text)


def _delimited_rows(path: Path, text: str) -> Rows:
    if len(re.findall(r"[\x01-\x08]", text[:2000])) > 5:
        raise fault(
            path, None, "this is not text; give a CSV, TSV, xlsx or JSON file, named as one"
        )
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's own hint
        text = text[declared.end() - 1 :]
    separator = declared[1] if declared else _separator(text[:20_000])
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'close its quotes, and write a quote inside a cell as ""'
        raise fault(path, line, f"this row cannot be read ({error}); {remedy}") from None


def _separator(sample: str) -> str:
    """The separator that gives the most rows the same number of cells."""

    def even_rows(separator: str) -> int:
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        widths = Counter(len(row) for row in islice(rows, 100) if row)
        return max((n for width, n in widths.items() if width > 1), default=0)

    scores = {separator: even_rows(separator) for separator in ",;\t|"}
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if len(best) == 1 or not any(scores.values()):
        return best[0]
    from clevercsv import Detector  # slow to import, and only a tie needs it

    dialect = Detector().detect(sample, delimiters=best)
    return str(dialect.delimiter) if dialect and dialect.delimiter else best[0]


def _workbook_rows(path: Path, name: str | None, warnings: list[Problem]) -> Rows:
    from zipfile import BadZipFile

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_unpacked(path)
        book = CalamineWorkbook.from_path(path)
        if name is not None and name not in book.sheet_names:
            raise fault(path, None, f"it has no sheet {name!r}; {choices(name, book.sheet_names)}")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        mergeable = path.suffix.lower() != ".ods"
        sheets = [
            book.get_sheet_by_name(n, load_merged_cells=mergeable)
            for n in ([name] if name else shown or book.sheet_names)
        ]
        # A cover page or a page of notes is smaller than the table.
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, BadZipFile, OSError) as error:
        remedy = "save it again as xlsx or CSV, with no password"
        raise fault(path, None, f"this is not a readable workbook ({error}); {remedy}") from None
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if mergeable else ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for each of its rows
            row[column : column + 1] = rows[top][column : column + 1]
    if sum(other.height > 1 and other.width > 1 for other in sheets) > 1:
        message = f"only its largest sheet, {sheet.name!r}, is read; set `sheet` for another"
        warnings.append(Problem(str(path), None, message, fatal=False))
    for number, row in enumerate(rows, 1):
        yield number, [_text(cell) for cell in row]


def _check_unpacked(path: Path) -> None:
    """A small xlsx can unpack into more than memory holds; one stray cell far away is enough."""
    from zipfile import ZipFile, is_zipfile

    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > 2 * MAX_MEGABYTES * 1e6:
            raise fault(path, None, "this unpacks to over 1 GB; save the table alone, as CSV")
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as part:
                end = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2000))
            width = reduce(lambda n, letter: n * 26 + letter - 64, end[1], 0) if end else 0
            if end and width * int(end[2]) > MAX_CELLS:
                cause = f"a sheet reaches to {end[1].decode()}{int(end[2])}"
                raise fault(path, None, f"{cause}; delete the empty rows and columns, or use CSV")


def _json_rows(path: Path, text: str) -> Rows:
    documents = list(json_documents(path, text))
    whole = len(documents) == 1 and path.suffix.lower() == ".json"
    records = [dict(_flatten(row)) for row in _records(path, documents[0] if whole else documents)]
    keys = list({key: None for record in records for key in record})
    if len(keys) > MAX_COLUMNS:
        raise fault(path, None, f"its records have over {MAX_COLUMNS} keys; give all the same few")
    yield 0, keys
    for number, record in enumerate(records, 1):
        yield number, [record.get(key, "") for key in keys]


def json_documents(path: Path, text: str) -> Iterator[Any]:
    """The file's one document, or the many of JSON Lines."""
    decoder = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None)
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            remedy = "use double quotes, no comments, and no comma after the last item"
            raise fault(path, error.lineno, f"not valid JSON ({error.msg}); {remedy}") from None
        except RecursionError:
            raise fault(path, None, "this is nested too deeply; write flat records") from None
        yield document


def _records(path: Path, document: Any) -> list[dict[str, Any]]:
    """The objects of a list, of a mapping from ids, or of the longest list inside a wrapper."""
    if isinstance(document, dict):
        members = list(document.values())
        lists = [m for m in members if isinstance(m, list) and m and isinstance(m[0], dict)]
        document = max(lists, key=len, default=members)
    if not isinstance(document, list) or not all(isinstance(row, dict) for row in document):
        raise fault(
            path, None, 'this is not a table; write a list of objects: [{"name": ...}, ...]'
        )
    return document


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key} ")
        else:
            yield prefix + key, _text(value)


def _text(cell: Any) -> str:
    """A typed cell as a person would write it."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "yes" if cell else "no"
        case float():
            return Exact(f"{cell:.15g}")
        case list():
            return ", ".join(map(_text, cell))
        case time():
            return _text(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second))
        case timedelta():
            return format_magnitude(Kind.TIME, cell.total_seconds() / 60)
        case datetime():
            return cell.isoformat(" ", "minutes").removesuffix(" 00:00")
    return str(cell)
