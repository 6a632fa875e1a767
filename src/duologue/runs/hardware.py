"""What a network may run on. It is named here so that asking for it does not load torch."""

from typing import NamedTuple


class Hardware(NamedTuple):
    device: str = "cpu"
    threads: int = 1
