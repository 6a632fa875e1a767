"""A job packed with every file that it reads, so that its worker needs no shared disk."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

Files = dict[str, bytes]
"""By their paths from the current folder."""

_PACKAGE = Path(__file__).parents[1]
_SOURCES = {".py", ".yaml", ".toml", ".csv", ".txt"}


class Parcel(Struct, frozen=True, eq=False):
    """A job has `run()` or, if it is done in shards, `prepare(root)`, which returns their maker."""

    kind: str
    """The job's class."""
    job: bytes
    files: Files = {}
    origin: str = ""
    """The sender's current folder. With none, the job runs in place, on the sender's own disk."""
    version: str = ""
    """The `code_version` that its worker must have."""

    @classmethod
    def in_place(cls, job: Struct) -> Self:
        return cls(f"{type(job).__module__}:{type(job).__name__}", msgspec.json.encode(job))

    @classmethod
    def packed(cls, job: Struct, files: Files, version: str) -> Self:
        bare = cls.in_place(job)
        return cls(bare.kind, bare.job, files, str(Path.cwd()), version)

    def digest(self) -> str:
        """Of all that decides its outcome."""
        hashes = {name: _hash(content) for name, content in self.files.items()}
        facts = self.kind, self.job, hashes, self.version
        return hashlib.sha256(msgspec.msgpack.encode(facts, order="sorted")).hexdigest()


@lru_cache(64)  # a domain's files are in every parcel of a sweep
def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def code_version() -> str:
    """A hash of Duologue's own files, since two checkouts may share a version number."""
    digest = hashlib.sha256()
    for file in sorted(_PACKAGE.rglob("[!.]*"), key=str):
        if file.suffix in _SOURCES:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
