"""Writing that never leaves half a file, and never replaces one unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from duologue.errors import InputError

PathLike = str | os.PathLike[str]


def check_free(path: Path, force: bool) -> None:
    """Refuse an output file that exists. Call it before the work that makes the file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")


def free_outputs(*paths: PathLike | None, force: bool) -> None:
    """Check all the files that one command will write."""
    named = [Path(path) for path in paths if path]
    if len({path.resolve() for path in named}) < len(named):
        raise InputError(f"{named[0]} is named for two outputs; give each its own file")
    for path in named:
        check_free(path, force)


def check_free_folder(path: Path, force: bool) -> None:
    """Refuse an output folder that holds anything."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; name a folder to write")
    if path.exists() and any(path.iterdir()) and not force:
        raise InputError(f"{path} is not empty; choose another folder, or pass --force")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{token_hex(4)}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files appear under `path` once the block has succeeded.

    Files that `path` already holds under other names stay: they may be the user's own.
    """
    path = path.resolve()
    scratch = path.with_name(f".{token_hex(4)}.{path.name}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if not path.exists():
            scratch.rename(path)
            return
        for file in [file for file in scratch.rglob("*") if file.is_file()]:
            target = path / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
