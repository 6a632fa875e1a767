"""The runs, dialogue files and domains below a folder. Requests know them only by opaque ids."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock, Thread
from time import monotonic, time
from typing import NamedTuple
from urllib.parse import urlencode

from duologue.domain.index import DialogueIndex, Fate, Origin
from duologue.domain.load import FILE_NAME, builtin_domains, load_domain
from duologue.domain.schema import Domain
from duologue.domain.spec import read_spec
from duologue.domain.verdicts import Outcome
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError
from duologue.evaluate.results import Counts
from duologue.evaluate.tally import summed
from duologue.runs.folder import CONFIG, METRICS, WEIGHTS, Config, Point, Progress, Run

MAX_FOLDERS, MAX_DEPTH = 5000, 6
_FRESH_SECONDS, _SILENT_SECONDS = 1.0, 300
_SKIPPED = {"node_modules", "__pycache__", "site-packages"}
_OUTCOMES = set(Outcome)


def opaque(name: str) -> str:
    return hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]


class SavedRun(NamedTuple):
    id: str
    name: str
    config: Config
    curve: list[Point]
    progress: Progress
    changed: float

    @property
    def status(self) -> str:
        if self.progress.finished:
            return "finished"
        return "training" if time() - self.changed < _SILENT_SECONDS else "stopped"


@dataclass(frozen=True, kw_only=True)
class Cell(Counts):
    """The judged dialogues of one user with one system, in one file."""

    user: str
    system: str
    domain: str
    conditions: str
    link: str
    bot: None = None


@dataclass(frozen=True)
class File:
    id: str
    name: str
    index: DialogueIndex
    changed: float

    def cells(self) -> list[Cell]:
        fates, turns = defaultdict[Origin, Counter[Fate]](Counter), Counter[Origin]()
        for (origin, fate), (count, played) in self.index.totals().items():
            if fate.outcome in _OUTCOMES:
                fates[origin][fate] += count
                turns[origin] += played
        return [
            Cell(
                **summed(counts, turns[origin]),
                **origin._asdict(),
                link=f"/files/{self.id}?"
                + urlencode({"user": origin.user, "system": origin.system}),
            )
            for origin, counts in fates.items()
        ]


class Library:
    def __init__(self, root: Path) -> None:
        self.root, self._lock, self._seen = root, Lock(), -_FRESH_SECONDS
        self._runs: dict[str, Path] = {}
        self._files: dict[str, File] = {}
        self._domains: list[Path] = []
        self._indexer, self._builtin = Thread(), list(builtin_domains())

    def _name(self, path: Path) -> str:
        """A file's name need not be valid text."""
        return path.relative_to(self.root).as_posix().encode(errors="replace").decode()

    def _refresh(self) -> None:
        with self._lock:
            if monotonic() < self._seen + _FRESH_SECONDS:
                return
            runs, files, domains = {}, {}, []
            for folder, names in islice(self._folders(), MAX_FOLDERS):
                if CONFIG in names:
                    runs[opaque(self._name(folder))] = folder
                if FILE_NAME in names:
                    domains.append(folder)
                for name in sorted(names):
                    if name.lower().endswith((".jsonl", ".jsonl.gz")) and name != METRICS:
                        with suppress(OSError):
                            file = self._file(folder / name)
                            files[file.id] = file
            self._runs, self._files, self._domains, self._seen = runs, files, domains, monotonic()
            if self._unindexed() and not self._indexer.is_alive():
                self._indexer = Thread(target=self._index, daemon=True)
                self._indexer.start()

    def _folders(self) -> Iterator[tuple[Path, list[str]]]:
        for place, folders, names in os.walk(self.root):
            deep = len(Path(place).relative_to(self.root).parts) >= MAX_DEPTH
            kept = (x for x in folders if not (deep or x.startswith(".") or x in _SKIPPED))
            folders[:] = sorted(kept)
            yield Path(place), [name for name in names if not name.startswith(".")]

    def _file(self, path: Path) -> File:
        if not path.is_file():
            raise FileNotFoundError(path)
        name, status = self._name(path), path.stat()
        known = self._files.get(opaque(name))
        if known and (known.changed, known.index.size) == (status.st_mtime, status.st_size):
            return known
        return File(opaque(name), name, DialogueIndex(path), status.st_mtime)

    def _unindexed(self) -> list[DialogueIndex]:
        indexes = (file.index for file in self._files.values())
        return sorted((index for index in indexes if not index.done), key=lambda x: x.size)

    def _index(self) -> None:
        while indexes := self._unindexed():
            for index in indexes:
                index.advance(0.05)

    def files(self, patience: float = 0.2) -> list[File]:
        """Newest first. It waits so many seconds for their indexes, which others then finish."""
        self._refresh()
        deadline = monotonic() + patience
        for index in self._unindexed():
            index.advance(deadline - monotonic())
        files = (file for file in self._files.values() if len(file.index) or not file.index.done)
        return sorted(files, key=lambda file: -file.changed)

    def file(self, id: str) -> File | None:
        self._refresh()
        if file := self._files.get(id):
            file.index.advance(0.1)
        return file

    def cells(self) -> list[Cell]:
        """Where a pair was played twice under the same conditions, the newer."""
        found = {}
        for cell in (cell for file in self.files()[::-1] for cell in file.cells()):
            if cell.user and cell.system:
                found[cell.user, cell.system, cell.domain, cell.conditions] = cell
        return list(found.values())

    def runs(self) -> list[SavedRun]:
        self._refresh()
        return sorted(filter(None, map(self.run, self._runs)), key=lambda run: run.name)

    def run(self, id: str) -> SavedRun | None:
        """One that cannot be read is left out."""
        self._refresh()
        if folder := self._runs.get(id):
            with suppress(InputError, OSError):
                files = filter(Path.exists, (folder / name for name in (CONFIG, METRICS, WEIGHTS)))
                changed = max((file.stat().st_mtime for file in files), default=0.0)
                return SavedRun(id, self._name(folder), *_read_run(folder, changed), changed)
        return None

    def domains(self) -> list[str]:
        """As `--domain` takes them."""
        self._refresh()
        return [*dict.fromkeys([*map(self._name, self._domains), *self._builtin])]

    def source_of(self, name: str) -> str | None:
        """Which of `domains` has this name."""
        self._refresh()
        for folder in self._domains:
            with suppress(InputError):
                if _domain_name(folder) == name:
                    return self._name(folder)
        return name if name in self._builtin else None


@lru_cache(1024)
def _read_run(folder: Path, changed: float) -> tuple[Config, list[Point], Progress]:
    run = Run(folder)
    return run.config, run.curve(), run.progress()


@lru_cache(256)
def _domain_name(folder: Path) -> str:
    return read_spec(*read_yaml(folder / FILE_NAME)).name or folder.resolve().name


@lru_cache(8)
def loaded_domain(source: str) -> Domain:
    return load_domain(source)
