"""Results as JSON."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any


def to_json(result: object) -> str:
    """Fields that a dataclass leaves out of its `repr` are left out here too.

    >>> json.loads(to_json({"interval": (0.5, float("nan"))}))
    {'interval': [0.5, None]}
    """
    return json.dumps(_plain(result), indent=2, default=str)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.repr]
        return {name: _plain(getattr(value, name)) for name in names}
    if hasattr(value, "__struct_fields__"):
        return {name: _plain(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
