"""The rows of a CSV, TSV, Excel or JSON file, as text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from duologue.domain.problems import Problem, fault
from duologue.domain.schema import Kind
from duologue.domain.text_files import MAX_LINE_BYTES, check_size, read_text
from duologue.domain.values import Exact, format_magnitude

MAX_MEGABYTES = 500
MAX_WORKBOOK_MEGABYTES = 100
MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
"""Empty ones included. It leaves room for a million rows with all the slots of a service."""

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
JSON = (".json", ".jsonl", ".ndjson")

_NOT_SPACE = re.compile(r"\S")
_LINE_END = re.compile(r"[\r\n]")

Rows = Iterator[tuple[int, list[str]]]
"""Each row with its number as its editor shows it: a line, a sheet's row, or a JSON record."""


def read_rows(path: Path, sheet: str | None, encoding: str | None, warnings: list[Problem]) -> Rows:
    """Every row of the file. What had to be guessed is added to `warnings`."""
    suffix = path.suffix.lower()
    check_size(path, MAX_WORKBOOK_MEGABYTES if suffix in WORKBOOKS else MAX_MEGABYTES)
    if suffix in WORKBOOKS:
        from duologue.domain.workbooks import read_workbook

        cells = read_workbook(path, sheet, MAX_CELLS, warnings)
        return enumerate(([*map(_text, row)] for row in cells), 1)
    text, doubts = read_text(path, encoding)
    warnings += doubts
    return _json_rows(path, text) if suffix in JSON else _delimited_rows(path, text)


def _delimited_rows(path: Path, text: str) -> Rows:
    if len(re.findall(r"[\x01-\x08]", text[:2000])) > 5:
        raise fault(
            path, None, "this is not text; give a CSV, TSV, xlsx or JSON file, named as one"
        )
    for start in range(0, len(text) - MAX_LINE_BYTES, MAX_LINE_BYTES):
        if not _LINE_END.search(text, start, start + MAX_LINE_BYTES):
            cause = f"a line may hold {MAX_LINE_BYTES >> 20} MB"
            raise fault(path, None, f"{cause}; put each row on its own")
    if declared := re.match(r'"?sep=([^"\r\n ])"?[\r\n]', text):  # Excel's own hint
        text = text[declared.end() - 1 :]
    separator = declared[1] if declared else _separator(text[:20_000].replace("\0", ""))
    # A StringIO would take four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    del text
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'close its quotes, and write a quote inside a cell as ""'
        if "field limit" in str(error):
            remedy = "close its quotes, or shorten the cell"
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


def _json_rows(path: Path, text: str) -> Rows:
    documents = json_documents(path, text)
    whole = len(documents) == 1 and path.suffix.lower() == ".json"
    with shallow(path):
        found = _records(path, documents[0] if whole else documents)
        records = [dict(_flatten(record)) for record in found]
    del text, documents, found
    keys = list({key: None for record in records for key in record})
    if len(keys) > MAX_COLUMNS:
        raise fault(path, None, f"its records have over {MAX_COLUMNS} keys; give all the same few")
    yield 0, keys
    for number, record in enumerate(records, 1):
        yield number, [record.get(key, "") for key in keys]


def json_documents(path: Path, text: str) -> list[Any]:
    """The file's one document, or the many of JSON Lines."""
    with shallow(path):
        return list(_documents(path, text))


def _documents(path: Path, text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None)
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            remedy = "use double quotes, no comments, and no comma after the last item"
            raise fault(path, error.lineno, f"not valid JSON ({error.msg}); {remedy}") from None
        yield document


@contextmanager
def shallow(path: Path) -> Iterator[None]:
    """For reading JSON, and for walking through it."""
    try:
        yield
    except RecursionError:
        raise fault(path, None, "this is nested too deeply; write flat records") from None


def _records(path: Path, document: Any) -> list[dict[str, Any]]:
    """The objects of a list, of a mapping from ids, or of the longest list inside wrappers."""
    if isinstance(document, dict):
        document = max(_wrapped_lists(document), key=len, default=list(document.values()))
    if not isinstance(document, list) or not all(isinstance(row, dict) for row in document):
        raise fault(
            path, None, 'this is not a table; write a list of objects: [{"name": ...}, ...]'
        )
    return document


def _wrapped_lists(wrapper: dict[str, Any]) -> list[list[Any]]:
    members = wrapper.values()
    lists = [m for m in members if isinstance(m, list) and m and isinstance(m[0], dict)]
    inner = [m for m in members if isinstance(m, dict)]
    if lists or any(one.keys() & other for one, other in pairwise(inner)):
        return lists  # objects that share keys are records, whose own lists are cells
    return [found for each in inner for found in _wrapped_lists(each)]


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
        case dict():
            return " ".join(map(_text, cell.values()))
        case time():
            return _text(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second))
        case timedelta():
            return format_magnitude(Kind.TIME, cell.total_seconds() / 60)
        case datetime():
            return cell.isoformat(" ", "minutes").removesuffix(" 00:00")
    return str(cell)
