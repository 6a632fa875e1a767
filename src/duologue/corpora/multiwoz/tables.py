"""The corpus's databases, as rows that use the domain's slot names."""

import re
from typing import Any

from duologue.corpora.download import Download
from duologue.corpora.multiwoz.names import slot_name
from duologue.corpora.rows import Row
from duologue.domain.values import is_unknown
from duologue.errors import InputError

# Goals ask for these, but the makers' own files leave them out.
_SHARED_CELLS = {
    "hospital": {"address": "hills rd , cambridge", "postcode": "cb20qq"},
    "police": {"postcode": "cb11jg"},
}
_COMMENT = re.compile(rb"^\s*#.*$", re.MULTILINE)


def read_table(download: Download, service: str, columns: list[str]) -> list[Row]:
    """The rows in the source's order, with an empty cell wherever a value is unknown."""
    file = download.need(f"{service}_db.json")
    records = file.json(list[dict[str, Any]], _COMMENT.sub(b"", file.read()))
    rows = []
    for number, record in enumerate(records):
        cells = _SHARED_CELLS.get(service, {}) | {
            slot_name(service, key): str(value).strip()
            for key, value in record.items()
            if isinstance(value, str | int)
        }
        row = {slot: "" if is_unknown(cells.get(slot, "")) else cells[slot] for slot in columns}
        if not row[columns[0]]:
            raise InputError(
                f"{file.place}: record {number} has no {columns[0]}; download the file again"
            )
        rows.append(row)
    if not rows:
        raise InputError(f"{file.place} has no records; download the file again")
    return rows


def read_cars(download: Download) -> list[str]:
    """Every colour of every make. Some releases of this file are not valid JSON."""
    file = download.need("taxi_db.json")
    text = file.read().decode(errors="replace")

    def words(key: str) -> list[str]:
        listed = re.search(rf"{key}\W+?\[(.*?)\]", text, re.DOTALL)
        if not listed or not (found := re.findall(r"\w+", listed[1])):
            raise InputError(f"{file.place} has no list {key!r}; download the file again")
        return found

    return [f"{colour} {make}" for colour in words("taxi_colors") for make in words("taxi_types")]
