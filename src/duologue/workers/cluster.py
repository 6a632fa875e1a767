"""Workers on a Ray cluster. Ray runs a task again if its worker or its node is lost."""

import logging
import socket
from concurrent.futures import Future, wait
from typing import Any

from duologue.errors import InputError, UnreachableError, import_extra
from duologue.workers.desk import Desk, Reply
from duologue.workers.parcels import Parcel
from duologue.workers.pool import RETRIES, Pool

_GPU_SHARE = 0.25
_CLOSING_SECONDS = 30
_DESKS: dict[str, Desk] = {}
"""In a worker: that of its last parcel, by Ray's name for the parcel."""


class Cluster(Pool):
    """`address` is a running cluster's `HOST:PORT`, or `auto`."""

    def __init__(self, address: str, device: str) -> None:
        super().__init__()
        host, _, port = address.removeprefix("ray://").rpartition(":")
        if address != "auto" and not (host and port.isdecimal()):
            raise InputError(f"--ray takes a cluster's HOST:PORT, or auto, not {address!r}")
        self._ray = ray = import_extra("ray", "ray")
        self._is_borrowed = ray.is_initialized()  # the caller's connection is the caller's to close
        if not self._is_borrowed:
            _connect(ray, address, host, port)
        gpus = _GPU_SHARE if device.startswith("cuda") else 0
        # With a GPU, Ray would otherwise start a new process for every task.
        self._task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES, max_calls=0)(_do)
        self._sent: tuple[Parcel | None, Any] = None, None
        self._awaited: dict[Future[Reply], Any] = {}
        """By Ray's future: its task, if that is to be cancelled on closing."""

    @property
    def size(self) -> int:
        """Asked afresh, since a cluster may grow to meet the jobs that are waiting."""
        return max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def submit(self, parcel: Parcel, shard: int | None = None) -> Future[Reply]:
        if parcel is not self._sent[0]:
            self._sent = parcel, self._ray.put(parcel)
        task = self._task.remote([self._sent[1]], shard)  # in a list, it is fetched only on demand
        future, awaited = Future[Reply](), task.future()
        # A shard soon ends, and an interrupted import would spoil its worker.
        self._awaited[awaited] = task if shard is None else None
        awaited.add_done_callback(lambda done: self._settle(future, done))
        return future

    def _settle(self, future: Future[Reply], done: Future[Reply]) -> None:
        del self._awaited[done]
        if not future.set_running_or_notify_cancel():
            return
        if error := done.exception():
            cause = str(error).strip().rpartition("\n")[2]
            future.set_result(Reply(error=f"{cause}; the same command resumes"))
        else:
            future.set_result(done.result())

    def close(self) -> None:
        awaited = self._awaited.copy()
        for task in awaited.values():
            if task is not None:
                self._ray.cancel(task)
        # Ray aborts the process if a reply, such as an unwanted shard, comes while it disconnects.
        wait(awaited, _CLOSING_SECONDS)
        if not self._is_borrowed:
            self._ray.shutdown()


def _connect(ray: Any, address: str, host: str, port: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError):
        raise UnreachableError(
            f"no Ray cluster answers at {address}; start one with `ray start --head`"
        ) from None


def _do(parcel: list[Any], shard: int | None) -> Reply:
    if (name := parcel[0].hex()) not in _DESKS:
        while _DESKS:
            _DESKS.popitem()[1].clear()
        _DESKS[name] = Desk(import_extra("ray", "ray").get(parcel[0]))
    return _DESKS[name].do(shard)
