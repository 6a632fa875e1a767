"""Refusing a sheet that is anything but one table with a row for each entity."""

from pathlib import Path

from duologue.domain.problems import fault
from duologue.domain.values import fold, is_unknown, parse_number


def check_not_a_header(
    path: Path, line: int, row: list[str], headers: list[str], entity: list[str], apart: bool
) -> None:
    """`entity` is a row from above, and `apart` says that an empty row lies between."""
    cells, names = [*map(fold, row)], [*map(fold, headers)]
    if sorted(cells) == sorted(names):
        cause = "this row repeats the header in another order"
        raise fault(path, line, f"{cause}; give the columns one order throughout")
    under_numbers = {x for x, above in zip(cells, entity, strict=False) if parse_number(above)}
    if not apart or any(map(parse_number, under_numbers)):
        return
    words = {cell for cell in under_numbers if not is_unknown(cell)}
    if len(words) > 1 or words & {*names} or cells[0] == names[0] != "":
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
