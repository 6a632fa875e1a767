"""A recipe: what to train, what to measure, and what was published."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError, choices
from duologue.files import PathLike

FOLDER = Path(__file__).parent / "recipes"
UNSEEN = "unseen"
"""As a value of `without`: the services that the tested corpus's train split lacks."""

Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """Keys have any letter case, and one that is left empty is left out."""
        if not isinstance(given, dict):
            raise ValueError(f"write `key: value` pairs, of {', '.join(cls.model_fields)}")
        for key in given:
            if key.lower() not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}; {choices(key, cls.model_fields)}")
        if len({key.lower() for key in given}) < len(given):
            raise ValueError("a key is given twice, in two spellings; keep one")
        return {key.lower(): value for key, value in given.items() if value is not None}


P = TypeVar("P", bound=Part)


class Corpus(Part):
    stand_in: str
    """The built-in domain that takes its place in a quick run, if it is not there."""
    services: dict[str, str] = {}
    """The stand-in's names for the corpus's services, where they differ."""
    folders: list[str] = []
    """Other usual names for its folder."""


class Trained(Part):
    method: str
    corpora: list[str] = []
    """By default, the first of the recipe's."""
    users: list[str] = ["agenda"]
    system: str | None = None
    init: str | None = None
    without: list[str] = []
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
    differences: list[str] = []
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
    return read_part(Recipe, path, "docs/evaluation.md describes recipes")


def read_part(shape: type[P], path: Path, remedy: str) -> P:
    document, top = read_yaml(path)
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        line = top.lines.get(keys := problem["loc"])
        place = f"{path}{f':{line}' if line else ''}: {'.'.join(map(str, keys))}".rstrip(": ")
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {cause}; {remedy}") from None
