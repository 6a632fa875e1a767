"""A job packed with every file that it reads, so that its worker needs no shared disk."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from duologue.domain.load import BUILTIN, find_file
from duologue.domain.spec import read_spec
from duologue.domain.wording import FILE_NAME as WORDING
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError
from duologue.experiments.jobs import Outcome, Play, Train

MAX_MEGABYTES = 1000

Files = dict[str, bytes]
"""By their paths from the current folder."""


class Parcel(Struct, frozen=True, tag=True, kw_only=True):
    name: str
    job: Train | Play
    """Its paths are relative."""
    files: Files

    @property
    def agents(self) -> tuple[str, ...]:
        return ()

    def digest(self) -> str:
        hashes = {name: hashlib.sha256(content).digest() for name, content in self.files.items()}
        return hashlib.sha256(msgspec.json.encode([self.job, hashes], order="sorted")).hexdigest()

    def run(self) -> Outcome:
        """A run that it trains comes back in the outcome's `files`."""
        paths = [*self.files, self.job.out if isinstance(self.job, Train) else ""]
        depth = max(Path(path).parts.count("..") for path in paths)  # which must stay inside
        with TemporaryDirectory(prefix="duologue-") as scratch:
            (here := Path(scratch, *["here"] * depth)).mkdir(parents=True, exist_ok=True)
            with chdir(here):
                for name, content in self.files.items():
                    Path(name).parent.mkdir(parents=True, exist_ok=True)
                    Path(name).write_bytes(content)
                outcome = self.job.run()
                if isinstance(self.job, Train):
                    outcome.files = {x.name: x.read_bytes() for x in _files_in(Path(self.job.out))}
        return outcome


def relative(spec: str) -> str:
    """A domain or an agent, named so that it is found inside a parcel."""
    file, colon, name = spec.rpartition(":")
    if file.endswith(".py") and Path(file).is_file():
        return f"{os.path.relpath(file)}{colon}{name}"
    return os.path.relpath(spec) if "://" not in spec and Path(spec).exists() else spec


def agent_files(spec: str) -> Files:
    if (file := spec.rpartition(":")[0]).endswith(".py"):
        return _read(_with_neighbours(Path(file)))
    return _read(_files_in(Path(spec))) if "://" not in spec else {}


def _with_neighbours(script: Path) -> list[Path]:
    """And the files beside it that it imports, or that they do."""
    found = [script]
    for file in found:
        for node in ast.walk(ast.parse(file.read_bytes())):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
            beside = (script.parent / f"{name}.py" for name in names)
            found += [path for path in beside if path.is_file() and path not in found]
    return found


def domain_files(source: str) -> Files:
    if (file := find_file(source)).is_relative_to(BUILTIN):
        return {}
    tables = [each.table for each in read_spec(*read_yaml(file)).services.values() if each.table]
    others = [file.parent / name for name in (*tables, WORDING)]
    return _read([file, *filter(Path.is_file, others), *_files_in(file.parent / "dialogues")])


def _files_in(folder: Path) -> Iterator[Path]:
    return filter(Path.is_file, sorted(folder.iterdir()) if folder.is_dir() else ())


def _read(paths: Iterable[Path]) -> Files:
    listed = list(paths)
    if sum(path.stat().st_size for path in listed) > MAX_MEGABYTES * 1e6:
        raise InputError(
            f"{listed[0].parent} holds over {MAX_MEGABYTES} MB, too much to send to workers"
        )
    return {os.path.relpath(path): path.read_bytes() for path in listed}
