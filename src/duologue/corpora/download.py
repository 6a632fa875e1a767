"""A corpus's files by name, however they were packed. Nothing is unpacked to disk."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

from duologue.errors import InputError

T = TypeVar("T")
Reader = Callable[[], bytes]

_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$")
_DEPTHS = ("*", "*/*", "*/*/*")


@dataclass(frozen=True)
class File:
    place: str
    """Its path, through any archive, as messages give it."""
    _read: Reader

    def read(self) -> bytes:
        with _reading(self.place):
            return self._read()

    def json(self, shape: type[T], content: bytes | None = None) -> T:
        """Decode the file, or `content` that was mended from it."""
        try:
            return msgspec.json.decode(self.read() if content is None else content, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"{self.place}: {error}; download the file again") from None


class Download:
    """A folder or an archive. Of two files with one name, the one nearer the top is used."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist; name the corpus's folder or archive")
        self.path = path
        self._files: dict[str, File] = {}
        inside = (found for depth in _DEPTHS for found in sorted(path.glob(depth)))
        for file in filter(Path.is_file, inside if path.is_dir() else [path]):
            with _reading(str(file)):
                self._add(file.name, str(file), file.read_bytes)

    def find(self, *names: str) -> File | None:
        """The first of these files that is there."""
        return next((self._files[name] for name in names if name in self._files), None)

    def need(self, *names: str) -> File:
        if file := self.find(*names):
            return file
        raise InputError(
            f"{self.path} holds no {' or '.join(names)}; "
            "name a folder or archive that holds the whole corpus"
        )

    def _add(self, name: str, place: str, read: Reader) -> None:
        if name.endswith(".zip"):
            archive = zipfile.ZipFile(BytesIO(read()))
            for member in sorted(archive.namelist(), key=lambda member: member.count("/")):
                if not member.endswith("/") and not member.startswith("__MACOSX"):
                    inner = PurePosixPath(member).name
                    self._add(inner, f"{place}/{member}", partial(archive.read, member))
        elif (stem := _TAR.sub("", name)) != name:
            # Listing a tar means unpacking it, so one named after a single file is trusted.
            if stem.endswith(".json"):
                self._add(stem, place, partial(_tar_member, read, stem))
                return
            for path, content in _tar_members(read):
                self._add(path.name, f"{place}/{path}", partial(bytes, content))
        elif name.endswith(".gz"):
            self._add(name.removesuffix(".gz"), place, lambda: gzip.decompress(read()))
        else:
            self._files.setdefault(name, File(place, read))


def _tar_members(read: Reader) -> Iterator[tuple[PurePosixPath, bytes]]:
    with tarfile.open(fileobj=BytesIO(read())) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield PurePosixPath(member.name), content.read()


def _tar_member(read: Reader, name: str) -> bytes:
    for member, content in _tar_members(read):
        if member.name == name:
            return content
    raise tarfile.ReadError(f"it holds no {name}")


@contextmanager
def _reading(place: str) -> Iterator[None]:
    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {place}: {error.strerror or error}") from None
    except damage as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"cannot unpack {place}: {reason}; download it again") from None
