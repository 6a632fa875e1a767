"""A recipe: what to train, what to measure, and what was published."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from duologue.errors import InputError, choices
from duologue.experiments.parts import Count, Part, Texts, read_part
from duologue.files import PathLike

FOLDER = Path(__file__).parent / "recipes"
UNSEEN = "unseen"
"""As a value of `without`: the services that the tested corpus's train split lacks."""

Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Corpus(Part):
    stand_in: str
    """The built-in domain that takes its place in a quick run, if it is not there."""
    services: dict[str, str] = {}
    """The stand-in's names for the corpus's services, where they differ."""
    folders: Texts = []
    """Other usual names for its folder."""


class Trained(Part):
    method: str
    corpora: Texts = []
    """By default, the first of the recipe's."""
    users: Texts = ["agenda"]
    system: str | None = None
    init: str | None = None
    without: Texts = []
    turns: Count | None = None
    """Without it, a user trains for its epochs."""
    settings: dict[str, str] = {}
    once: bool = False
    """One run serves every seed."""


class Crossplay(Part):
    dialogues: Count
    unseen: bool = False
    """Test on the val dialogues whose services are not in the train split, and on their goals."""


class Side(Part):
    user: str | None = None
    system: str | None = None


class Row(Part):
    name: str
    user: str | Annotated[list[str], Field(min_length=1)]
    system: str = "rule"
    metric: Literal["success", "turns", "inform_f1", "match", "act_f1"] = "success"
    rules: str | None = None
    """By default, those of `--rules`."""
    over_users: Literal["mean", "worst"] = "mean"
    minus: Side | None = None
    """Subtract the same figure for this other user or system, seed by seed."""
    published: float | None = None
    source: str = ""
    """By default, the recipe's."""

    @property
    def users(self) -> list[str]:
        return [self.user] if isinstance(self.user, str) else self.user

    @property
    def subtracted(self) -> "Row | None":
        if not self.minus:
            return None
        return self.model_copy(update=self.minus.model_dump(exclude_none=True) | {"minus": None})


class Recipe(Part):
    summary: str
    source: str = ""
    corpora: Annotated[dict[Name, Corpus], Field(min_length=1)]
    """By their import formats. Agents are tested on the first."""
    seeds: Count
    text: bool = False
    """Policies train, and all pairs play, in words."""
    users: dict[Name, Trained] = {}
    policies: dict[Name, Trained] = {}
    crossplay: Crossplay
    rows: Annotated[list[Row], Field(min_length=1)]
    differences: Texts = []
    """From the paper's data and protocol."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in self.users.keys() & self.policies.keys():
            raise ValueError(f"{name!r} names both a user and a policy; rename one")
        for name, run in self.runs.items():
            for corpus in set(run.corpora).difference(self.corpora):
                raise ValueError(f"{name}: no corpus {corpus!r}; {choices(corpus, self.corpora)}")
        for name, policy in self.policies.items():
            if not policy.turns:
                raise ValueError(f"{name}: a policy needs `turns`")
        for row in self.rows:
            if row.metric in ("inform_f1", "match") and not row.rules:
                raise ValueError(f"{row.name}: {row.metric} needs `rules`, such as madpl")
            if row.published is not None and not (row.source or self.source):
                raise ValueError(f"{row.name}: a published figure needs a `source`")
        return self

    @property
    def runs(self) -> dict[str, Trained]:
        return self.users | self.policies


def builtin_recipes() -> dict[str, str]:
    """The summary of each, by name."""
    return {file.stem: read_recipe(file).summary for file in sorted(FOLDER.glob("*.yaml"))}


def read_recipe(source: PathLike, other_names: Iterable[str] = ()) -> Recipe:
    """A built-in recipe by its name, or a YAML file."""
    builtin = {file.stem: file for file in sorted(FOLDER.glob("*.yaml"))}
    if not (path := builtin.get(str(source).lower(), Path(source))).is_file():
        remedy = f"{choices(str(source), [*builtin, *other_names])} (a YAML file works too)"
        raise InputError(f"there is no recipe {str(source)!r}; {remedy}")
    return read_part(Recipe, path, "docs/evaluation.md")
