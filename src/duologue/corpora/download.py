"""A corpus's files by name, however they were packed. Nothing is unpacked to disk."""

import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec
from msgspec import Raw

from duologue.corpora.summary import ImportSummary
from duologue.corpora.unpacking import Reader, Unpacker, read_plain, reading
from duologue.errors import InputError
from duologue.files import checked_path

T = TypeVar("T")

_DEPTH = 5


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    """As if each archive were unpacked into a folder of its name."""
    place: str
    """Its path, through any archive, as messages give it."""
    _read: Reader

    def read(self) -> bytes:
        with reading(self.place):
            return self._read()

    def json(self, shape: type[T], content: bytes | None = None) -> T:
        """Decode the file, or `content` that was mended from it."""
        content = self.read() if content is None else content
        try:
            return msgspec.json.decode(content.removeprefix(BOM_UTF8), type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"{self.place}: {error}; download the file again") from None

    def records(self, shape: type[T], summary: ImportSummary) -> Iterator[T]:
        """The dialogues of a file that lists them. A bad one costs no others."""
        for number, raw in enumerate(self.json(list[Raw]), 1):
            if record := summary.decode(raw, shape, self.place, f"record {number}"):
                yield record


class Download:
    """A folder or an archive. Of two files with one name, the one nearer the top is used."""

    def __init__(self, path: Path) -> None:
        if not checked_path(path).exists():
            raise InputError(f"{path} does not exist; name the corpus's folder or archive")
        self.path = path
        top = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
        self.files = [
            File(*member)
            for file in (_walk(path, _DEPTH) if path.is_dir() else [path])
            for member in Unpacker(str(file), file.stat().st_size).members(
                (PurePosixPath(top / file.relative_to(path)), str(file), partial(read_plain, file))
            )
        ]
        self.files.sort(key=lambda file: len(file.path.parts))
        self._named: defaultdict[str, list[File]] = defaultdict(list)
        for file in self.files:
            self._named[file.path.name].append(file)

    def find(self, *names: str) -> File | None:
        """The first of these files that is there."""
        return next((self._named[name][0] for name in names if name in self._named), None)

    def need(self, *names: str) -> File:
        if file := self.find(*names):
            return file
        raise self.lacks(" or ".join(names))

    def glob(self, pattern: str) -> dict[str, File]:
        """The files whose paths end in the pattern, sorted by that ending."""
        depth, found = pattern.count("/") + 1, dict[str, File]()
        for file in self.files:
            if file.path.match(pattern):
                found.setdefault("/".join(file.path.parts[-depth:]), file)
        return dict(sorted(found.items()))

    def lacks(self, what: str) -> InputError:
        return InputError(
            f"{self.path} holds no {what}; name a folder or archive that holds the whole corpus"
        )


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    with reading(str(folder)):
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    for entry in entries:
        if entry.is_file():
            yield entry
        elif entry.is_dir() and depth > 1:
            yield from _walk(entry, depth - 1)
