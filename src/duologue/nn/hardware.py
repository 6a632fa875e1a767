"""Where networks run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from duologue.errors import InputError


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0][:120]
        raise InputError(f"--device {name} cannot be used ({cause}); try --device cpu") from None
    return device


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """PyTorch's thread count belongs to the whole process, so put it back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
