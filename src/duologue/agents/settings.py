"""Agents' settings, as they are typed and as kernels read them."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from duologue.engine.jit import Kernel
from duologue.engine.players import CompiledPlayer
from duologue.engine.records import Record, zeros

Chance = Annotated[float, Field(ge=0, le=1)]


def compiled_player(
    kernel: Kernel[Any, bool], memory: type[Record], settings: Any
) -> CompiledPlayer:
    """Copy a dataclass of settings into the fields of the same names in the kernel's memory."""
    record = zeros(memory, 1)
    for name, value in asdict(settings).items():
        record[name] = value
    return CompiledPlayer(kernel, record.tobytes())
