"""One large job in numbered shards, which workers make and the driver takes in order.

What the driver makes of them thus never depends on who made which. Each is logged as it is taken,
and a job that is begun again takes the logged ones first.
"""

import hashlib
import logging
import os
from collections import deque
from collections.abc import Generator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import IO, Self, TypeVar

import zstandard
from msgspec import Struct
from platformdirs import user_cache_path

from duologue.errors import InputError
from duologue.files import PathLike, blaming
from duologue.workers.cores import thread_count
from duologue.workers.desk import unsealed
from duologue.workers.frames import HEAD, read_frame, write_frame
from duologue.workers.parcels import Files, Parcel, code_version
from duologue.workers.pool import Pool, open_pool

T = TypeVar("T")

_LOG = logging.getLogger("duologue")


class Shards:
    """The workers and the log of one command. The log goes once the block has succeeded."""

    def __init__(
        self, threads: int | None, ray: str | None, device: str, out: PathLike | None, force: bool
    ) -> None:
        self.threads, self.ray, self._device, self._force = threads, ray, device, force
        self._path = Path(f"{Path(out).resolve()}.shards") if out else None
        self._is_cached = not out
        self._pool: Pool | None = None
        self._log: IO[bytes] | None = None
        self._stack, self._is_resuming = ExitStack(), False

    def are_wanted(self, shares: int) -> bool:
        """Whether to shard a job that is worth the start of so many processes."""
        is_begun = self._path is not None and self._path.is_file()
        return bool(self.ray) or (shares > 1 and (thread_count(self.threads) > 1 or is_begun))

    def of(self, job: Struct, files: Files, kind: type[T], shares: int) -> Generator[T, None, None]:
        """They never end: close this once there are enough."""
        parcel = Parcel.packed(job, files, code_version())
        digest = parcel.digest()
        log, taken = self._log or self._open_log(digest), 0
        while log and (shard := self._logged(log, _key(digest, taken), kind)) is not None:
            yield shard
            taken += 1
        if not self.ray:  # on this machine, a class also finds its data files
            parcel = Parcel.in_place(job)
        if self._pool is None:
            processes = min(thread_count(self.threads), shares)
            self._pool = self._stack.enter_context(open_pool(processes, self.ray, self._device))
        ahead = deque([self._pool.submit(parcel, taken)])
        try:
            for index in count(taken):
                for later in range(index + len(ahead), index + self._pool.ahead):
                    ahead.append(self._pool.submit(parcel, later))
                outcome = self._pool.outcome(ahead.popleft())
                if log:
                    with blaming(Path(log.name)):
                        write_frame(log, _key(digest, index) + outcome)
                yield unsealed(outcome, kind)
        finally:
            for future in ahead:
                future.cancel()

    def _open_log(self, digest: str) -> IO[bytes] | None:
        cache = os.environ.get("DUOLOGUE_CACHE") or user_cache_path("duologue")
        path = self._path = self._path or Path(cache, f"{digest[:16]}.shards")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            log, key = self._stack.enter_context(path.open("a+b")), _key(digest, 0)
        except OSError:
            if self._is_cached:  # no command needs a cache that can be written
                return None
            raise
        log.seek(0)
        first = log.read(HEAD + len(key))[HEAD:]
        self._is_resuming = first == key
        if self._is_resuming:
            _LOG.warning("Resuming from %s; delete it to start afresh.", path)
        elif key.startswith(first) or self._force or self._is_cached:
            log.truncate(0)
        else:
            remedy = "repeat that run's command to finish it, or pass --force to drop it"
            raise InputError(f"{path} holds an unfinished run with other settings; {remedy}")
        log.seek(0)
        self._log = log
        return log

    def _logged(self, log: IO[bytes], key: bytes, kind: type[T]) -> T | None:
        """The log ends before the first shard that is damaged, or is not the one that is due."""
        if self._is_resuming:
            start, frame = log.tell(), read_frame(log)
            with suppress(zstandard.ZstdError):
                if frame.startswith(key):
                    return unsealed(frame[len(key) :], kind)
            log.truncate(start)
            self._is_resuming = False
        return None

    def drop(self) -> None:
        """For a job that would only fail again."""
        if self._path and self._log:
            self._path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with suppress(OSError):  # a write that has failed is tried again on closing
            self._stack.close()
        if not (self._log and self._path and self._path.exists()):
            return
        if failure and self._path.stat().st_size:
            _LOG.warning("Kept the finished shards in %s; the same command resumes.", self._path)
        else:
            self.drop()


def _key(digest: str, index: int) -> bytes:
    return hashlib.sha256(f"{digest} {index}".encode()).digest()
