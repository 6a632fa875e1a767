"""A sweep's file, and the runs that it stands for."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from duologue.errors import InputError
from duologue.experiments.parts import Count, Part, Texts, read_part, with_plain_keys
from duologue.files import PathLike

MAX_RUNS = 10_000


def _by_method(value: Any) -> Any:
    if isinstance(value, str):
        value = re.findall(r"[^,\s]+", value)
    listed = value if isinstance(value, list) else [value] * bool(value)
    entries = (each if isinstance(each, dict) else {str(each): None} for each in listed)
    pairs = [(name, settings or {}) for entry in entries for name, settings in entry.items()]
    if len(dict(pairs)) < len(pairs):
        raise ValueError("name each method once, with a list of values for a setting")
    return dict(pairs)


Several = Annotated[Texts, Field(min_length=1)]
Axes = Annotated[dict[str, Several], AfterValidator(with_plain_keys)]


class Variant(NamedTuple):
    """The runs that differ only in their seed."""

    method: str
    user: str
    settings: tuple[tuple[str, str], ...]
    label: str
    """What tells it from the grid's other variants."""

    def folder(self, seed: int) -> str:
        return re.sub(r"[^\w=.-]+", "_", self.label) + f"-{seed}"


class Grid(Part):
    domain: str
    methods: Annotated[dict[str, Axes], BeforeValidator(_by_method), Field(min_length=1)]
    """Each with settings of its own."""
    settings: Axes = {}
    users: Several = ["agenda"]
    """A system is trained with each in turn."""
    seeds: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 3
    turns: Count
    noise: Annotated[float, Field(ge=0, lt=1)] = 0.0
    text: bool = False
    test_users: Texts = []
    """By default, `users`."""
    baselines: Texts = []
    """Systems that are tested without training."""
    dialogues: Count = 1000

    def variants(self, method: str, with_users: bool) -> Iterator[Variant]:
        axes = self.settings | self.methods[method]
        users = list(dict.fromkeys(self.users)) if with_users else ["agenda"]
        for user, *values in product(users, *map(dict.fromkeys, axes.values())):
            settings = tuple(zip(axes, values, strict=True))
            varied = [f"{key}={value}" for key, value in settings if len(axes[key]) > 1]
            label = " ".join([method, *varied, *[f"with {user}"] * (len(users) > 1)])
            yield Variant(method.lower(), user, settings, label)


def read_grid(file: PathLike) -> Grid:
    grid = read_part(Grid, Path(file), "docs/sweeps.md")
    sizes = (prod(map(len, (grid.settings | own).values())) for own in grid.methods.values())
    if sum(sizes) * len(grid.users) * grid.seeds > MAX_RUNS:
        raise InputError(f"{file} asks for over {MAX_RUNS:,} runs; split it, or vary less")
    return grid
