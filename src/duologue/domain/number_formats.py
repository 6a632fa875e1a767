"""What an xlsx file shows beside a number, which is often its meaning: 15%, £8.50, 02134."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

_BUILT_IN = {"9": "0%", "10": "0.00%"}
# In turn: a currency, quoted and escaped text, a colour or padding, and a bare sign.
_TEXT = re.compile(
    r'\[\$([^]-]*)(?:-[^]]*)?]|"([^"]*)"|\\(.)|\[(?!\W)[^]]*]|[_*].|([ %$]|[^\0-\x7f])'
)
_CODE = re.compile(
    rf"(?P<before>(?:{_TEXT.pattern})*)(?P<whole>[#,]*0(?:,?0)*)(?:\.(?P<fraction>[0#]*))?"
    rf"(?P<after>(?:{_TEXT.pattern})*)(?:;.*)?"
)


class NumberFormat(NamedTuple):
    before: str
    after: str
    percent: bool
    digits: int
    decimals: int

    def show(self, number: float) -> str:
        """Never rounded, and with a point for the decimal mark."""
        size = float(f"{abs(number) * (100 if self.percent else 1):.15g}")
        text = f"{size:0{self.digits}.15g}"
        if size % 1 and self.decimals == 2 and round(size, 2) == size:
            text = f"{size:.2f}"
        return f"{'-' * (number < 0)}{self.before}{text}{self.after}".strip()


def parse_format(code: str) -> NumberFormat | None:
    """None for a format that adds nothing to a number, or does more than add to it.

    >>> parse_format('"£"#,##0.00').show(8.5), parse_format("0%").show(0.07), parse_format("0.00")
    ('£8.50', '7%', None)
    """
    if not (parts := _CODE.fullmatch(code[:255])):
        return None
    before, after = (_TEXT.sub(r"\1\2\3\4", parts[side]) for side in ("before", "after"))
    percent = any(text[4] == "%" for text in _TEXT.finditer(parts["before"] + parts["after"]))
    found = NumberFormat(
        before, after, percent, parts["whole"].count("0"), len(parts["fraction"] or "")
    )
    return found if (before + after).strip() or found.digits > 1 else None


def formatted_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, NumberFormat]]:
    """The row and column, from 0, of each cell of the sheet that has such a format."""
    with ZipFile(path) as archive:
        if not {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()):
            return
        if not (formats := _formats(fromstring(archive.read("xl/styles.xml")))):
            return
        cells = archive.read(_part_of(archive, sheet))
    for found in re.finditer(rb'c r="([A-Z]{1,3})(\d{1,7})" s="(\d{1,9})"', cells):
        if format := formats.get(int(found[3])):
            column = 0
            for letter in found[1]:
                column = column * 26 + letter - ord("A") + 1
            yield int(found[2]) - 1, column - 1, format


def _formats(styles: Element) -> dict[int, NumberFormat]:
    """By the number of the style."""
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
    parsed = {key: parse_format(code) for key, code in codes.items()}
    used = (parsed.get(style.get("numFmtId", "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {number: format for number, format in enumerate(used) if format}


def _part_of(archive: ZipFile, sheet: str) -> str:
    listed = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    keys = {
        each.get("name"): next((x for key, x in each.items() if key.endswith("}id")), "")
        for each in listed
    }
    relations = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    return str(PurePosixPath("/xl", targets[keys[sheet]])).lstrip("/")
