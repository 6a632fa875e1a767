"""Running parcels on a Ray cluster. Ray runs a task again if its worker or its node is lost."""

import logging
import socket
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from duologue.errors import InputError, UnreachableError, import_extra
from duologue.experiments.jobs import Outcome
from duologue.experiments.parcels import Parcel
from duologue.experiments.workers import RETRIES


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield the `ray` module. `address` is a running cluster's `HOST:PORT`, or `auto`."""
    ray = import_extra("ray", "ray")
    if ray.is_initialized():  # the caller's own connection, which is the caller's to close
        yield ray
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if address != "auto" and not (host and port.isdecimal()):
        raise InputError(f"--ray takes a cluster's HOST:PORT, or auto, not {address!r}")
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError):
        raise UnreachableError(
            f"no Ray cluster answers at {address}; start one with `ray start --head`"
        ) from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _run(parcel: Parcel) -> Outcome | str:
    try:
        return parcel.run()
    except (InputError, OSError) as error:
        return str(error)


def run_on_ray(
    ray: Any, parcels: Iterable[Parcel], gpus: float
) -> Generator[tuple[Parcel, Outcome], None, None]:
    """As they finish."""
    task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_run)
    running = {task.remote(parcel): parcel for parcel in parcels}
    while running:
        [done], _ = ray.wait(list(running))
        try:
            outcome = ray.get(done)
        except ray.exceptions.RayError as error:
            outcome = f"{str(error).strip().splitlines()[-1]}; the same command resumes"
        if isinstance(outcome, str):
            raise InputError(f"{running[done].name}: {outcome}")
        yield running.pop(done), outcome
