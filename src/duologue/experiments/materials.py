"""The corpora that a recipe needs: found on disk, or stood in for by simulated dialogues."""

import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from duologue.corpora import FORMATS
from duologue.corpora.sources import SOURCES
from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.domain.load import BUILTIN, FILE_NAME, builtin_domains, find_file, load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import labelled, services_of, split_file
from duologue.errors import InputError, choices
from duologue.evaluate.simulation import simulate
from duologue.experiments.recipe import Corpus
from duologue.files import PathLike, atomic_folder

_STAND_IN_DIALOGUES = {"train": 200, "val": 100, "test": 50}


def find_corpora(wanted: Mapping[str, Corpus], given: Iterable[PathLike]) -> dict[str, Path]:
    """Each is known by its domain's name. Those that are not to be found are left out."""
    found = {}
    for source in given:
        if (name := load_domain(source).name) not in {*wanted, *FORMATS}:
            needed = " and ".join(wanted)
            raise InputError(f"{source} holds the domain {name!r}; this recipe needs {needed}")
        found[name] = find_file(source)
    for name, corpus in wanted.items():
        for file in (Path(folder, FILE_NAME) for folder in (name, *corpus.folders)):
            if name not in found and file.is_file() and load_domain(file).name == name:
                found[name] = file
    return {name: found[name].resolve() for name in wanted if name in found}


def lacking(names: Iterable[str]) -> InputError:
    lines = ["this recipe needs imported data. Name your folders with --domain, or run:"]
    for name in names:
        source = SOURCES.get(name)
        downloads = source and source.files
        note = f" (PATH is {source.wanted} from {source.page})" if source and not downloads else ""
        lines.append(f"  duologue import {name}{'' if downloads else ' PATH'} --out {name}{note}")
    return InputError("\n".join([*lines, "With --quick it runs without."]))


def stand_in(builtin: str, folder: Path, withhold: bool) -> Path:
    """A copy of a built-in domain, with dialogues. With `withhold`, train lacks a service."""
    if builtin not in (known := builtin_domains()):
        raise InputError(f"a `stand_in` is a built-in domain; {choices(builtin, known)}")
    if not (folder / FILE_NAME).is_file():
        with atomic_folder(folder) as scratch:
            for file in (BUILTIN / builtin).iterdir():
                shutil.copyfile(file, scratch / file.name)
            domain = load_domain(scratch)
            simulate_splits(domain, scratch, list(domain.services)[:1] if withhold else [])
    return folder


def simulate_splits(domain: Domain, folder: Path, not_in_train: Collection[str] = ()) -> None:
    """Write dialogues of the agenda user and the rule system, as a corpus's would lie."""
    for seed, (split, count) in enumerate(_STAND_IN_DIALOGUES.items()):
        file = folder / "dialogues" / f"{split}.jsonl"
        simulate(domain, n=count, seed=seed, threads=1, text=True, save=file)
        write_dialogues(file, labelled(file, not_in_train if split == "train" else ()))


def set_unseen_apart(source: Path, file: Path) -> tuple[list[str], int]:
    """Save the val dialogues that touch no service of the train split.

    Returns every service that only val has, and how many dialogues were saved.
    """
    domain = load_domain(source)
    train, val = split_file(domain, "train"), labelled(split_file(domain, "val"))
    seen = {name for each in (read_dialogues(train) if train else ()) for name in services_of(each)}
    dialogues = [each for each in val if not services_of(each) & seen]
    if not (seen and dialogues):
        raise InputError(
            f"{domain.name} needs a train split, and val dialogues about other services; "
            "import the whole corpus"
        )
    services = {name for each in val for name in services_of(each)} - seen
    return sorted(services), write_dialogues(file, dialogues)
