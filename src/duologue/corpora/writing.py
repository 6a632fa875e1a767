"""The files of a domain folder, written so that people can read and edit them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from duologue.domain.yaml_files import quoted

_WIDTH = 100
_PLAIN = re.compile(r"(?!(true|false|null)$)[a-z][\w.' -]*(?<! )", re.IGNORECASE)


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_schema(path: Path, draft: Mapping[str, Any], heading: str) -> None:
    """Write `domain.yaml`. YAML libraries would break its long maps in the middle of an entry."""
    lines = [f"# {line}" for line in heading.splitlines()]
    for key, value in draft.items():
        if isinstance(value, dict | list):
            lines.append("")
        if key == "goals":
            lines += ["goals:", *(f"  {flow}: {weight}" for flow, weight in value.items())]
        else:
            lines += _entry(key, value, "")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _entry(key: str, value: Any, indent: str) -> Iterator[str]:
    """Lists and maps of plain values go inline; anything deeper gets a line for each entry."""
    head, inner = f"{indent}{_scalar(key)}:", indent + "  "
    if not isinstance(value, dict | list):
        yield f"{head} {_scalar(value)}"
    elif isinstance(value, list) and not _is_flat(value):
        yield head
        for item in value:
            first, *rest = _entries(item, inner + "  ")
            yield from (f"{inner}- {first.lstrip()}", *rest)
    elif isinstance(value, list):
        yield from _inline(f"{head} [", [_scalar(item) for item in value], "]", inner)
    elif _is_flat(value.values()):
        pairs = [f"{_scalar(name)}: {_scalar(item)}" for name, item in value.items()]
        yield from _inline(head + " {", pairs, "}", inner)
    else:
        yield head
        yield from _entries(value, inner)


def _entries(mapping: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        yield from _entry(key, value, indent)


def _is_flat(items: Iterable[Any]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)


def _inline(opening: str, items: list[str], closing: str, indent: str) -> Iterator[str]:
    line = opening + "".join(items[:1])
    for item in items[1:]:
        if len(line) + len(item) + len(", ,") > _WIDTH:
            yield line + ","
            line = indent + item
        else:
            line += f", {item}"
    yield line + closing


def _scalar(value: str | float) -> str:
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) else quoted(value)
    return json.dumps(value)
