"""The files of a domain folder, written so that people can read and edit them."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

_WIDTH = 100


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_schema(path: Path, draft: Mapping[str, Any], heading: str) -> None:
    yaml = YAML()
    yaml.width = _WIDTH
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = CommentedMap({key: _styled(value) for key, value in draft.items()})
    document["goals"].fa.set_block_style()
    document.yaml_set_start_comment(heading)
    for key in ("services", "links", "goals"):
        document.yaml_set_comment_before_after_key(key, before="\n")
    yaml.dump(document, path)


def _styled(value: Any) -> Any:
    """Lists and maps of plain values go inline; anything deeper gets a line for each entry."""
    styled: CommentedMap | CommentedSeq
    if isinstance(value, dict):
        styled = CommentedMap({key: _styled(part) for key, part in value.items()})
    elif isinstance(value, list):
        styled = CommentedSeq(map(_styled, value))
    else:
        return value
    parts = value.values() if isinstance(value, dict) else value
    if not any(isinstance(part, dict | list) for part in parts):
        styled.fa.set_flow_style()
    return styled
