"""What workers are to the process that drives them, wherever they run."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Self, TypeVar

from duologue.errors import InputError
from duologue.workers.desk import Reply
from duologue.workers.parcels import Parcel

Task = TypeVar("Task")

RETRIES = 2
"""How often a job is tried again after its worker has died."""


class Pool(ABC):
    def __init__(self) -> None:
        self._warned = set[str]()

    @property
    @abstractmethod
    def size(self) -> int:
        """How many jobs run at once."""

    @property
    def ahead(self) -> int:
        """How many jobs to keep handed out, so that no worker waits for its next."""
        return 2 * self.size

    @abstractmethod
    def submit(self, parcel: Parcel, shard: int | None = None) -> Future[Reply]: ...

    @abstractmethod
    def close(self) -> None:
        """Stop whatever is unfinished."""

    def outcome(self, future: Future[Reply]) -> bytes:
        """Wait for it, and pass on its warnings or its error."""
        reply = future.result()
        for warning in reply.warnings:
            if warning not in self._warned:
                logging.getLogger("duologue").warning("%s", warning)
                self._warned.add(warning)
        if not reply.outcome:
            raise InputError(reply.error)
        return reply.outcome

    def as_finished(
        self, needs: Mapping[Task, Collection[Task]], begin: Callable[[Task], Parcel | None]
    ) -> Iterator[tuple[Task, bytes | None]]:
        """Do each task once those that it needs have been yielded, the earliest first.

        One for which `begin` gives no parcel is done already, and has no outcome.
        """
        waiting, finished, busy = dict(needs), set[Task](), dict[Future[Reply], Task]()
        while waiting or busy:
            ready = (task for task, needed in waiting.items() if finished.issuperset(needed))
            chosen = list(islice(ready, max(self.ahead - len(busy), 0)))
            if not (chosen or busy):
                raise InputError("some runs each need the other to train with; break the circle")
            for task in chosen:
                del waiting[task]
                if parcel := begin(task):
                    busy[self.submit(parcel)] = task
                else:
                    yield task, None
                    finished.add(task)
            for future in () if chosen else wait(busy, return_when=FIRST_COMPLETED).done:
                yield busy[future], self.outcome(future)
                finished.add(busy.pop(future))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_pool(processes: int, ray: str | None = None, device: str = "cpu") -> Pool:
    """The cluster at `ray`, or else so many local processes at most."""
    from duologue.workers.cluster import Cluster
    from duologue.workers.local import Processes

    return Cluster(ray, device) if ray else Processes(processes)
