"""Where networks run."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

from duologue.errors import InputError

A = TypeVar("A")
B = TypeVar("B")
WIDE = 256
_WORTH_HALVING = 64


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0][:120]
        raise InputError(f"--device {name} cannot be used ({cause}); try --device cpu") from None
    return device


def low_precision(device: torch.device, width: int) -> torch.autocast:
    """Multiply in bfloat16 on a CPU that has instructions for it, which about doubles the speed.

    Narrow layers would lose more to the casts than they gain, and on a GPU all of ours are narrow.
    """
    helps = device.type == "cpu" and width >= _WORTH_HALVING and _has_bfloat16()
    return torch.autocast("cpu", torch.bfloat16, enabled=helps, cache_enabled=False)


@cache
def _has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def using_threads(count: int, width: int = 0) -> Iterator[None]:
    """Let PyTorch split each operation among threads only if the network is wide.

    A narrow one gains little, and on a busy machine the threads' waiting for each other makes it
    many times slower. The count belongs to the whole process, so it is put back afterwards.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(count if width >= WIDE else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """PyTorch's own random numbers belong to the whole process, so they are put back afterwards."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def side_by_side(main: Callable[[], A], other: Callable[[], B], threads: int) -> tuple[A, B]:
    """Do two independent jobs, at once if there are threads for both."""
    if threads == 1:
        return main(), other()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(other)
        return main(), future.result()


def spread(job: Callable[[A], object], parts: Sequence[A], threads: int) -> None:
    """Do a job on each part, on up to so many threads."""
    if (threads := min(threads, len(parts))) == 1:
        for part in parts:
            job(part)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(job, parts))
