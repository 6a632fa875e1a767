"""Refusing a sheet that is anything but one table with a row for each entity."""

from pathlib import Path

from duologue.domain.problems import fault
from duologue.domain.values import fold, is_unknown, parse_number


def check_not_a_header(
    path: Path, line: int, row: list[str], names: list[str], numeric: list[int], apart: bool
) -> None:
    """`names` is the folded header, and `apart` says that an empty row lies above this one."""
    label = fold(row[0])
    if label in names and sorted(map(fold, row)) == sorted(names):
        cause = "this row repeats the header in another order"
        raise fault(path, line, f"{cause}; give the columns one order throughout")
    if not apart or any(parse_number(row[column]) for column in numeric):
        return
    words = {fold(row[column]) for column in numeric if not is_unknown(row[column])}
    if len(words) > 1 or words & {*names} or label == names[0] != "":
        remedy = "give each table its own sheet or file, or else remove the empty row above"
        raise fault(path, line, f"this row looks like the header of a second table; {remedy}")


def check_upright(path: Path, rows: list[list[str]]) -> None:
    """In a table on its side, it is each row that holds only numbers or only words."""
    if any(len(row) < 4 or parse_number(row[0]) for row in rows):
        return
    known = [{cell for cell in row[1:] if not is_unknown(cell)} for row in rows]
    varied = [[parse_number(cell) is not None for cell in each] for each in known if len(each) > 1]
    numbers, words = sum(map(all, varied)), sum(not any(each) for each in varied)
    if min(numbers, words) > len(rows) / 6 and numbers + words > max(2, len(varied) * 3 / 4):
        cause = "each row holds one kind of value, so the table seems to lie on its side"
        raise fault(path, None, f"{cause}; transpose it, to give each entity a row")
