"""A study file: all that the studio may load, and what it asks of raters."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct, field

from duologue.domain.problems import DomainError
from duologue.domain.spec import Chance, Range, read_record
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError
from duologue.files import PathLike, checked_path

Count = Annotated[int, Range(1, 10_000, "a whole number from 1 to 10,000")]
Amount = Annotated[int, Range(0, 10_000, "a whole number from 0 to 10,000")]


class LearningSpec(Struct):
    out: str = ""
    every: Count = 10
    """New trials before the next generation."""
    settings: dict[str, str] = {}


class TrialsSpec(Struct):
    each: Amount = 5
    """Tasks for one rater, here as in the other sections."""
    simulated: Amount = 200
    learn: LearningSpec = field(default_factory=LearningSpec)


class ScreeningSpec(Struct):
    good: str = ""
    poor: str = ""
    pairs: Count = 1


class AcuteSpec(Struct):
    files: list[str] = []
    questions: list[str] = []
    each: Count = 10
    twice: Chance = 0.2
    """The share of the pairs that go to a second rater."""
    screening: ScreeningSpec | None = None


class ParaphraseSpec(Struct):
    file: str = ""
    dialogues: Count = 100
    side: Literal["user", "system", "both"] = "both"
    each: Count = 20
    validators: Amount = 1


class PreferencesSpec(Struct):
    files: list[str] = []
    each: Count = 20


class Study(Struct):
    title: str = ""
    welcome: str = ""
    domain: str | None = None
    systems: list[str] = []
    trials: TrialsSpec = field(default_factory=TrialsSpec)
    acute: AcuteSpec | None = None
    paraphrase: ParaphraseSpec | None = None
    preferences: PreferencesSpec | None = None


def read_study(file: PathLike) -> Study:
    if not checked_path(file).is_file():
        raise InputError(f"{file} is not a study file; name a YAML file, or none to just explore")
    document, top = read_yaml(Path(file))
    study = read_record(document, Study, top)
    screening = study.acute and study.acute.screening
    for section, key, place in (
        (study.acute, "files", top["acute"]),
        (screening, "good", top["acute"]["screening"]),
        (screening, "poor", top["acute"]["screening"]),
        (study.paraphrase, "file", top["paraphrase"]),
        (study.preferences, "files", top["preferences"]),
    ):
        if section and place.sound and not getattr(section, key):
            place.error(f"`{place.path[-1]}` needs `{key}`; name the dialogues there")
    if problems := [problem for problem in top.found() if problem.fatal]:
        raise DomainError(*problems)
    return study
