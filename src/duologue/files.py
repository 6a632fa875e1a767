"""Writing that never leaves half a result, and never replaces one unasked.

All is written in a hidden scratch folder first. Its writer holds a lock on it, so whoever comes
next can tell one that was left by a kill, and deal with it.
"""

import errno
import os
import platform
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

from duologue.errors import InputError

PathLike = str | os.PathLike[str]

_SCRATCH = ".duologue-partial-"
_DRAFT, _WHOLE, _OUTDATED = "draft", "whole", "outdated"
"""In a scratch folder: the new files, the same once all are written, and a list of those to go."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def checked_path(path: PathLike) -> Path:
    """Refuse a path that no file can have, on which even `Path.exists` would fail."""
    try:
        Path(path).stat()
    except ValueError:
        raise InputError(f"{os.fspath(path)!r} holds a sign that no path can; remove it") from None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            start = os.fspath(path)[:40].partition("//")[0]  # a URL may hold a key
            raise InputError(f"{start}... is too long for a name or a path; shorten it") from None
    return Path(path)


def check_free(path: Path, force: bool) -> None:
    """Refuse an output file that exists. Call it before the work that makes the file."""
    recover(checked_path(path).parent)
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"{path} is {kind}; name a file to write")
    if path.exists() and not force:
        raise InputError(f"{path} exists; choose another name, or pass --force to replace it")
    _check_writable(path, path.resolve().parent)


def free_outputs(*paths: PathLike | None, force: bool) -> None:
    """Check all the files that one command will write."""
    named: set[Path] = set()
    for path in map(checked_path, filter(None, paths)):
        if path.resolve() in named:
            raise InputError(f"{path} is named for two outputs; give each its own file")
        named.add(path.resolve())
        check_free(path, force)


def check_free_folder(path: Path, force: bool) -> None:
    """Refuse an output folder that holds anything."""
    recover(checked_path(path))
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; name a folder to write")
    if path.exists() and not force and any(not x.startswith(_SCRATCH) for x in _names(path)):
        raise InputError(f"{path} is not empty; choose another folder, or pass --force")
    _check_writable(path, path.resolve())


def _check_writable(path: Path, folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{path}: {nearest} is a file; a folder is needed, so choose another path")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{path}: {nearest} cannot be written; choose a path that can")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded.

    Whatever else is written beside the scratch path is deleted.
    """
    target = path.resolve()  # a link stays a link
    with blaming(path), _scratch_in(target.parent) as draft:
        yield (file := draft / path.name)
        _flush(file)
        with suppress(OSError):
            shutil.copymode(target, file)
        file.replace(target)


@contextmanager
def atomic_folder(path: Path, outdated: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files appear under `path` once the block has succeeded.

    The `outdated` files under `path` then go. Any others stay: they may be the user's own.
    """
    target, old = path.resolve(), [file.relative_to(path) for file in outdated]
    # Inside a folder that exists: it may be a disk of its own, or all that can be written.
    home = target if target.exists() else target.parent
    with blaming(path), _scratch_in(home) as draft:
        yield draft
        names = _files_in(draft)
        for name in names:
            _flush(draft / name)
        if not target.exists():
            draft.rename(target)
            return
        for name in names:  # what can fail does so before anything is replaced
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            if (target / name).is_dir():
                raise InputError(f"{path / name} is a folder where a file must go; move it away")
        gone = (os.fsencode(name) for name in old if name not in names)
        draft.with_name(_OUTDATED).write_bytes(b"\0".join(gone))
        if home == target:  # from here on, `recover` completes what a kill cuts short
            draft = draft.rename(draft.with_name(_WHOLE))
        _move_in(draft, target)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """A failed write in the block names `path`, however a library has wrapped the error."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not (isinstance(cause, OSError) and cause.errno in _NO_ROOM):
            cause = cause.__context__
        fault = cause or error
        if not isinstance(fault, OSError):
            raise
        is_ours = _SCRATCH in f"{fault.filename} {fault.filename2}" or (
            cause and not fault.filename
        )
        if fault is error and not is_ours:
            raise
        place = str(path if path.name else path.absolute()) if is_ours else fault.filename
        raise OSError(fault.errno, fault.strerror, place) from None


def recover(folder: Path) -> None:
    """Put in place what a killed writer had finished here, and delete what it had not."""
    with suppress(OSError):
        prefix = _prefix(folder)
        for scratch in (folder / name for name in _names(folder) if name.startswith(prefix)):
            with suppress(OSError), _locked(scratch, own=False):
                if _names(scratch):  # an empty one may be about to be locked
                    _wind_up(scratch)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    recover(folder)
    (scratch := folder / f"{_prefix(folder)}{token_hex(4)}").mkdir()
    with ExitStack() as stack:
        with suppress(OSError):  # where there are no locks, nobody recovers it either
            stack.enter_context(_locked(scratch, own=True))
        stack.callback(_wind_up, scratch)
        (scratch / _DRAFT).mkdir()
        yield scratch / _DRAFT


def _prefix(folder: Path) -> str:
    """Another machine's lock may not show here, and a copied folder's scratch is not trusted."""
    place = f"{platform.node()} {folder.stat().st_ino}"
    return f"{_SCRATCH}{sha256(os.fsencode(place)).hexdigest()[:8]}"


@contextmanager
def _locked(scratch: Path, own: bool) -> Iterator[None]:
    """Its writer waits for the lock. Anyone else gets OSError while the writer lives."""
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    import fcntl

    handle = os.open(scratch, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_SH if own else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)


def _wind_up(scratch: Path) -> None:
    if (scratch / _WHOLE).is_dir():
        _move_in(scratch / _WHOLE, scratch.parent)
    shutil.rmtree(scratch, ignore_errors=True)


def _move_in(files: Path, folder: Path) -> None:
    """It can be repeated after being cut short anywhere."""
    for name in _files_in(files):
        (files / name).replace(folder / name)
    for gone in filter(None, files.with_name(_OUTDATED).read_bytes().split(b"\0")):
        (folder / os.fsdecode(gone)).unlink(missing_ok=True)
    shutil.rmtree(files)


def _names(folder: Path) -> list[str]:
    return os.listdir(folder)  # noqa: PTH208 (a Path for each of thousands of files is slow)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())


def _flush(file: Path) -> None:
    with file.open("rb+" if os.access(file, os.W_OK) else "rb") as written:  # Windows needs "+"
        os.fsync(written.fileno())
