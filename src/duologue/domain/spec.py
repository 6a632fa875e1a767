"""The keys of `domain.yaml`, as they were written: None stands for a key that was left out."""

import re
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from msgspec import Struct

from duologue.domain.problems import Place
from duologue.domain.schema import MAX_TURNS, Kind, Match
from duologue.domain.values import DateOrder, Decimal, fold, parse_number
from duologue.domain.yaml_files import Node
from duologue.errors import choices

FORMAT = 1
_PLAIN_NUMBER = re.compile(r" *[-+]?(?:\d*\.)?\d+(?:[eE][-+]?\d+)? *")
_LISTS = ("synonyms", "values", "values_from", "required", "one_of", "optional", "answers", "fails")
_COMMA = re.compile(r" *,(?!\d) *|(?<!\d), *")


class Range(NamedTuple):
    low: float
    high: float
    words: str


Record = TypeVar("Record", bound=Struct)
Format = Annotated[int, Range(1, FORMAT, f"{FORMAT}, unless you upgrade Duologue")]
Chance = Annotated[float, Range(0, 1, "a chance from 0 to 1")]
Weight = Annotated[float, Range(0, 1e12, "a weight of 0 or more")]
# A mapping whose values may be None can also be written as a list of its keys.
Chances = dict[str, Chance | None]
Weights = dict[str, Weight | None]


class SlotSpec(Struct):
    column: str | None = None
    kind: Kind | None = None
    match: Match = Match.EQUAL
    description: str = ""
    synonyms: dict[str, list[str]] = {}
    wording: dict[str, list[str]] = {}
    values: Weights = {}
    values_from: list[str] = []
    pattern: str = ""


class TaskSpec(Struct):
    kind: Literal["search", "transaction", "identify"] = "search"
    description: str = ""
    required: list[str] = []
    one_of: Weights = {}
    optional: Chances = {}
    answers: Chances = {}
    by_name: Chance | None = None
    relax: Chance | None = None
    fails: Chances = {}

    @property
    def transaction(self) -> bool:
        return self.kind == "transaction"

    @property
    def inputs(self) -> list[str]:
        return [*self.required, *self.one_of, *self.optional]


class ServiceSpec(Struct):
    description: str = ""
    table: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    name: str | None = None
    scope: str | None = None
    slots: dict[str, SlotSpec] = {}
    tasks: dict[str, TaskSpec] = {}


class LinkSpec(Struct):
    set: dict[str, str] = {}
    chance: Chance = 1.0


class DomainSpec(Struct):
    format: Format = FORMAT
    name: str = ""
    description: str = ""
    max_turns: Annotated[int, Range(1, MAX_TURNS, f"a whole number from 1 to {MAX_TURNS}")] = 20
    acts_per_turn: Annotated[int, Range(1, 1000, "a whole number from 1 to 1000")] = 6
    services: dict[str, ServiceSpec] = {}
    links: list[LinkSpec] = []
    goals: Weights = {}


class WordingSpec(Struct):
    """The keys of a wording file."""

    format: Format = FORMAT
    use: Literal["anywhere", "whole_turns"] = "anywhere"
    user: dict[str, list[str]] = {}
    system: dict[str, list[str]] = {}


def read_spec(document: Node, top: Place) -> DomainSpec:
    return read_record(document, DomainSpec, top)


def read_record(document: Node, shape: type[Record], top: Place) -> Record:
    """Check the document's shape. What is wrong is reported at `top`, and left out."""
    record: Record = _convert(document, shape, top)
    return record


def _convert(node: Node, shape: Any, at: Place) -> Any:
    """The node as a `shape`, or None if it is not one."""
    origin, parts = get_origin(shape), get_args(shape)
    if origin in (Union, UnionType):
        return None if node is None else _convert(node, parts[0], at)
    if origin is list:
        items = node if isinstance(node, list) else [] if node is None else [node]
        converted = (_convert(item, parts[0], at[index]) for index, item in enumerate(items))
        return [item for item in converted if item is not None]
    if origin is dict:
        return _mapping(node, parts[1], at)
    if isinstance(shape, type) and issubclass(shape, Struct):
        return _record(node, shape, at)
    if not isinstance(node, str):
        found = "nothing" if node is None else "a list" if isinstance(node, list) else "a mapping"
        at.error(f"{_subject(at)} holds {found}; give one value, in quotes if it has `:` or `[`")
        return None
    if origin is Annotated:
        return _number(node, *parts, at=at)
    return node.strip() if shape is str else _choice(node, shape, at)


def _record(node: Node, shape: type[Struct], at: Place) -> Struct:
    known = shape.__annotations__
    if not isinstance(node, dict):
        if node is not None:
            at.error(f"{_subject(at)} must hold `key: value` pairs; its keys: {', '.join(known)}")
        return shape()
    given = {}
    for key, written in node.items():
        value = _bracketed(written) if key in _LISTS and shape in (SlotSpec, TaskSpec) else written
        if key not in known:
            remedy = "put a space after its colon" if ":" in key else choices(key, known)
            at[key].error(f"{key!r} is not a key of {_subject(at)}; {remedy}")
        elif value is not None and (converted := _convert(value, known[key], at[key])) is not None:
            given[key] = converted
    return shape(**given)


def _bracketed(node: Node) -> Node:
    """A list whose brackets were left out, as a list.

    >>> _bracketed({"centre": "center, downtown", "many": "1,000"})
    {'centre': ['center', 'downtown'], 'many': '1,000'}
    """
    if isinstance(node, dict):
        return {key: _bracketed(value) for key, value in node.items()}
    if isinstance(node, str) and _COMMA.search(node):
        return [*filter(None, _COMMA.split(node))]
    return node


def _mapping(node: Node, shape: Any, at: Place) -> dict[str, Any]:
    optional = NoneType in get_args(shape)
    if isinstance(node, dict):
        converted = {key: _convert(value, shape, at[key]) for key, value in node.items()}
        return {key: value for key, value in converted.items() if optional or value is not None}
    if not optional:
        at.error(f"{_subject(at)} must hold `name: ...` pairs, with no dash before them")
        return {}
    listed: dict[str, Any] = {}
    for index, item in enumerate(node if isinstance(node, list) else [node]):
        if isinstance(item, dict):  # `- area: 0.6`
            listed |= _mapping(item, shape, at[index])
        elif (key := _convert(item, str, at[index])) is not None:
            listed[key] = None
            at.lines[*at.path, key] = at[index].line or 0
    return listed


def _number(text: str, kind: type, allowed: Range, *, at: Place) -> float | None:
    number = parse_number(text)
    if number and number.unit in ("", "%"):
        # A number's reading is rounded, which a small weight would not survive.
        value = float(text) if _PLAIN_NUMBER.fullmatch(text) else number.size
        value /= 100 if number.unit else 1
        if allowed.low <= value <= allowed.high and kind(value) == value:
            return int(value) if kind is int else value
    at.error(f"{_subject(at)} is {text!r}; give {allowed.words}")
    return None


def _choice(text: str, shape: Any, at: Place) -> Any:
    is_enum = isinstance(shape, type) and issubclass(shape, Enum)
    options = {str(option): option for option in (shape if is_enum else get_args(shape))}
    if (key := fold(text).replace(" ", "_")) not in options:
        at.error(f"{_subject(at)} cannot be {text!r}; {choices(text, options)}")
    return options.get(key)


def _subject(at: Place) -> str:
    return next((f"`{key}`" for key in reversed(at.path) if isinstance(key, str)), "the file")
