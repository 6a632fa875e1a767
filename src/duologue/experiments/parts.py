"""Reading the YAML file of a recipe or a sweep, as people type it."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError, choices

_ONE_VALUE = "give one value, not a list or a mapping"
_CAUSES = {
    "int_type": "give one whole number, which says how many",
    "float_type": _ONE_VALUE,
    "string_type": _ONE_VALUE,
    "bool_type": _ONE_VALUE,
    "list_type": "give a list, as in [a, b]",
    "dict_type": "write `key: value` pairs",
}


def _in_digits(value: Any) -> Any:
    """
    >>> [_in_digits(each) for each in ("3e5", "1.5E+6", "300,000", "0,1,2")]
    [300000.0, 1500000.0, 300000.0, '0,1,2']
    """
    usual = r"\d+(\.\d+)?[eE]\+?\d\d?|[1-9]\d{0,2}(,\d{3})+"
    is_usual = isinstance(value, str) and re.fullmatch(usual, value)
    return float(value.replace(",", "")) if is_usual else value


Count = Annotated[int, Field(ge=1), BeforeValidator(_in_digits)]
Texts = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]
"""One alone needs no brackets."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """One that is left empty is left out."""
        if not isinstance(given, dict):
            raise ValueError(f"write `key: value` pairs, of {', '.join(cls.model_fields)}")
        for key in (pairs := with_plain_keys(given)):
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}; {choices(key, cls.model_fields)}")
        return {key: value for key, value in pairs.items() if value is not None}


P = TypeVar("P", bound=Part)


def with_plain_keys(given: dict[str, Any]) -> dict[str, Any]:
    """As with `--set`, a key has any letter case, and may have `-` for `_`."""
    pairs = {key.lower().replace("-", "_"): value for key, value in given.items()}
    if len(pairs) < len(given):
        raise ValueError("a key is given twice, in two spellings; keep one")
    return pairs


def read_part(shape: type[P], path: Path, manual: str) -> P:
    document, top = read_yaml(path)
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        line = top.lines.get(keys := problem["loc"])
        place = f"{path}{f':{line}' if line else ''}: {'.'.join(map(str, keys))}".rstrip(": ")
        cause = _CAUSES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        raise InputError(f"{place}: {cause} (see {manual})") from None
