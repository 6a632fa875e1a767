"""A recipe that is more than a cross-play: trials, each run once a seed in a worker's process."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from duologue.experiments.jobs import NO_LIMIT, QUICK_TURNS, Outcome, Train
from duologue.experiments.recipe import Corpus, builtin_recipes

_FOLDER = Path(__file__).parent / "studies"

Measures = dict[tuple[str, str], float]
"""By row and metric."""


class Lab(Struct, frozen=True, kw_only=True):
    """What a trial works with."""

    corpora: tuple[tuple[str, str], ...]
    out: str
    seed: int
    quick: bool
    """Every step is tried, in a second or two."""
    device: str
    force: bool

    def domain(self, corpus: str) -> str:
        """The corpus's domain, or the name of a built-in one."""
        return dict(self.corpora).get(corpus, corpus)

    def path(self, name: str) -> Path:
        return Path(self.out, f"{name}-{self.seed}")

    def train(
        self,
        name: str,
        method: str,
        corpus: str,
        *,
        users: Sequence[str] = ("agenda",),
        system: str | None = None,
        init: str | None = None,
        turns: int = NO_LIMIT,
        settings: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> str:
        """Train, resume or reuse a run, and return its folder. No two trials may share a name."""
        Train(
            method=method,
            domains=(self.domain(corpus),),
            out=str(self.path(name)),
            users=tuple(users),
            system=system,
            init=init,
            turns=min(turns, QUICK_TURNS) if self.quick else turns,
            settings=tuple((settings or {}).items()),
            options=tuple(options.items()),
            seed=self.seed,
            device=self.device,
            force=self.force,
        ).run()
        return str(self.path(name))


@dataclass(frozen=True, kw_only=True)
class Study:
    trials: Mapping[str, Callable[[Lab], Measures]]
    """They run side by side, so none may need another's files."""
    seeds: int
    corpora: Mapping[str, Corpus] = field(default_factory=dict)
    """By their domains' names."""
    source: str = ""
    published: Measures = field(default_factory=dict)
    differences: Sequence[str] = ()
    """From the paper's data and protocol."""


class Trial(Struct, frozen=True, kw_only=True):
    study: str
    name: str
    lab: Lab

    @property
    def agents(self) -> tuple[str, ...]:
        return ()

    def run(self) -> Outcome:
        measures = load_study(self.study).trials[self.name](self.lab)
        return Outcome(rows=[(*key, float(value)) for key, value in measures.items()])


def builtin_studies() -> dict[str, str]:
    """The summary of each, by name. None is imported."""
    files = (file for file in sorted(_FOLDER.glob("*.py")) if not file.name.startswith("_"))
    docs = {file.stem: ast.get_docstring(ast.parse(file.read_bytes())) or "" for file in files}
    return {
        name.replace("_", "-"): doc.partition("\n")[0].rstrip(".") for name, doc in docs.items()
    }


def all_recipes() -> dict[str, str]:
    """The summary of each, by name."""
    return dict(sorted((builtin_recipes() | builtin_studies()).items()))


def load_study(name: str) -> Study:
    study: Study = resolve_name(f"duologue.experiments.studies.{name.replace('-', '_')}:STUDY")
    return study
