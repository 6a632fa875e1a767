"""Archives, opened in memory and only as far as real data would fill."""

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath, PureWindowsPath

from duologue.errors import InputError

Reader = Callable[[], bytes]
Member = tuple[PurePosixPath, str, Reader]
"""A file's path as if all were unpacked, its place as messages give it, and its content."""

MAX_GROWTH = 300
"""Indented JSON under xz, the most that a corpus shrinks, grows less than 100 times."""
MAX_BYTES = 4 << 30
"""Of one file, or of all that one archive holds. Importing takes several times that in memory."""
MAX_NESTING = 3
_ALWAYS_ALLOWED = 32 << 20
_CHUNK = 1 << 20
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$")
_OPENERS: dict[bytes, Callable[[BytesIO], gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile]] = {
    b"\x1f\x8b": lambda packed: gzip.GzipFile(fileobj=packed),
    b"BZ": bz2.BZ2File,
    b"\xfd7": lzma.LZMAFile,
}


class Unpacker:
    """Opens one file on disk. The archives inside it share its allowance."""

    def __init__(self, place: str, size: int) -> None:
        self._place = place
        self._limit = self._left = min(max(size * MAX_GROWTH, _ALWAYS_ALLOWED), MAX_BYTES)

    def members(self, member: Member, depth: int = 0) -> Iterator[Member]:
        """The plain files in an archive, or the file itself if it is none."""
        path, place, read = member
        inside: Iterator[Member]
        if path.suffix == ".zip":
            inside = self._zipped(path.with_suffix(""), place, read)
        elif (stem := _TAR.sub("", path.name)) != path.name and stem:
            inside = self._tarred(path.with_name(stem), place, read)
            if stem.endswith(".json"):
                # Listing a tar means unpacking it, so one named after a single file is trusted.
                whole = partial(self._tarred, path, place, read)
                inside = iter([(path.with_name(stem), place, partial(_only, stem, whole))])
        elif path.suffix == ".gz":
            inside = iter([(path.with_suffix(""), place, lambda: self._expand(read()))])
        else:
            yield member
            return
        if depth == MAX_NESTING:
            raise InputError(f"{place} lies too many archives deep; unpack the corpus yourself")
        with reading(place):
            for each in inside:
                yield from self.members(each, depth + 1)

    def _zipped(self, folder: PurePosixPath, place: str, read: Reader) -> Iterator[Member]:
        archive = zipfile.ZipFile(BytesIO(read()))
        for info in archive.infolist():
            if info.filename[-1:] in "/\\" or info.filename.startswith("__MACOSX"):
                continue
            # Only these two methods stop at the size that the archive declares.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{place} is packed by a rare method; unpack it yourself")
            self._spend(info.file_size)
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield _member(
                folder, place, info.filename, None if is_link else partial(_unzip, archive, info)
            )

    def _tarred(self, folder: PurePosixPath, place: str, read: Reader) -> Iterator[Member]:
        content = self._expand(read())
        with tarfile.open(fileobj=BytesIO(content), mode="r:") as archive:
            for info in archive:
                if not info.isdir():
                    part = memoryview(content)[info.offset_data : info.offset_data + info.size]
                    is_plain = info.isfile() and not info.issparse()
                    yield _member(folder, place, info.name, part.tobytes if is_plain else None)

    def _expand(self, packed: bytes) -> bytes:
        if packed[:2] not in _OPENERS:
            return packed
        plain = BytesIO()
        with _OPENERS[packed[:2]](BytesIO(packed)) as stream:
            while chunk := stream.read(_CHUNK):
                self._spend(len(chunk))
                plain.write(chunk)
        return plain.getvalue()

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InputError(
                f"{self._place} unpacks to more than {self._limit >> 20:,} MB, the limit for an "
                "archive of its size; if you trust it, unpack it yourself and name the folder"
            )


def read_plain(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20:,} MB; import a part of it")
    return path.read_bytes()


def _member(folder: PurePosixPath, place: str, name: str, read: Reader | None) -> Member:
    """A link, which has no reader, is refused only if an importer wants it."""

    def refuse() -> bytes:
        raise InputError(f"{place}/{name} is a link, or no plain file; pack the file itself")

    if (inside := PureWindowsPath(name)).anchor or ".." in inside.parts:  # by either slash
        raise InputError(f"{place} holds {name!r}, which lies outside its folder; pack it again")
    return folder.joinpath(*inside.parts), f"{place}/{name}", read or refuse


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as file:
        return file.read(info.file_size + 1)  # past the end, so that the checksum is verified


def _only(name: str, members: Callable[[], Iterator[Member]]) -> bytes:
    for path, _, read in members():
        if path.name == name:
            return read()
    raise tarfile.ReadError(f"it holds no {name}")


@contextmanager
def reading(place: str) -> Iterator[None]:
    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {place}: {error.strerror or error}") from None
    except (*damage, ValueError, RuntimeError) as error:  # a zip with a password gives the last
        reason = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"cannot unpack {place}: {reason}; download it again") from None
