"""A worker's side of a job. It keeps what it has loaded from one shard to the next."""

import logging
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, nullcontext
from functools import cache
from logging.handlers import BufferingHandler
from pathlib import Path
from pkgutil import resolve_name
from secrets import token_hex
from tempfile import gettempdir
from typing import Any, TypeVar

import msgspec
import zstandard

from duologue.errors import InputError, UnreachableError, explained
from duologue.memory import collecting_seldom
from duologue.workers.parcels import Parcel, code_version

T = TypeVar("T")

_loaded_version = cache(code_version)  # a later edit does not reach a running worker


class Reply(msgspec.Struct):
    outcome: bytes = b""
    """Sealed."""
    error: str = ""
    """Why there is no outcome."""
    warnings: list[str] = []


def unsealed(outcome: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(outcome), type=kind)


def _sealed(outcome: object) -> bytes:
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return compressor.compress(msgspec.msgpack.encode(outcome))


class Desk:
    def __init__(self, parcel: Parcel) -> None:
        self._parcel, self._files = parcel, parcel.files
        scratch = Path(gettempdir()).resolve() / f"duologue-{token_hex(8)}"
        self._root = str(scratch) if parcel.origin else ""
        self._make_shard: Callable[[int], object] | None = None

    def do(self, shard: int | None) -> Reply:
        logger, log = logging.getLogger("duologue"), BufferingHandler(sys.maxsize)
        logger.addHandler(log)
        reply = Reply()
        try:
            with self._unpacked() if self._root else nullcontext():
                reply.outcome = _sealed(self._outcome(shard))
        except (InputError, UnreachableError) as error:
            reply.error = str(error).replace(self._root, "")
        except OSError as error:
            reply.error = explained(error)
        finally:
            logger.removeHandler(log)
        reply.warnings = [each.getMessage().replace(self._root, "") for each in log.buffer]
        return reply

    def clear(self) -> None:
        """Forget the parcel's modules, which the next one may bring in another version."""
        if self._root:
            sys.path[:] = [each for each in sys.path if not each.startswith(self._root)]
            for name, module in list(sys.modules.items()):
                if str(getattr(module, "__dict__", {}).get("__file__")).startswith(self._root):
                    del sys.modules[name]

    def _outcome(self, shard: int | None) -> object:
        if shard is None:
            return self._job().run()
        with collecting_seldom():
            self._make_shard = self._make_shard or self._job().prepare(self._root)
            return self._make_shard(shard)

    def _job(self) -> Any:
        return msgspec.json.decode(self._parcel.job, type=resolve_name(self._parcel.kind))

    @contextmanager
    def _unpacked(self) -> Iterator[None]:
        """The sender's folders are mirrored, and gone again before the worker may be stopped."""
        if self._parcel.version != _loaded_version():
            raise InputError(
                "a worker has another version of Duologue; install the same one on every "
                "machine, and start again"
            )
        Path(self._root).mkdir(mode=0o700)
        try:
            here = Path(self._root, *Path(self._parcel.origin).parts[1:])
            here.mkdir(parents=True, exist_ok=True)
            with chdir(here):
                for name, content in self._files.items():
                    Path(name).parent.mkdir(parents=True, exist_ok=True)
                    Path(name).write_bytes(content)
                yield
            # All else is loaded by now, but a class may import a neighbour at any time.
            self._files = {name: x for name, x in self._files.items() if name.endswith(".py")}
        finally:
            shutil.rmtree(self._root, ignore_errors=True)
