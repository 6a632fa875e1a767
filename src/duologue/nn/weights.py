"""Networks and optimisers as the named arrays that a run folder holds."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import nn

from duologue.errors import InputError
from duologue.runs.folder import Arrays, Run

Parts = Mapping[str, nn.Module | torch.optim.Optimizer]
"""By the prefix of their arrays' names."""


def stored(parts: Parts) -> Arrays:
    arrays: Arrays = {}
    for prefix, part in parts.items():
        if isinstance(part, nn.Module):
            arrays |= arrays_of(part, prefix)
        else:
            arrays |= _optimiser_arrays(part, prefix)
    return arrays


def restore(run: Run, parts: Parts) -> None:
    """Load what `stored` gave."""
    for prefix, part in parts.items():
        if isinstance(part, nn.Module):
            load_arrays(part, run.load(prefix)[0], run.folder)
        else:
            _load_optimiser(part, run.load(prefix)[0])


def arrays_of(module: nn.Module, prefix: str) -> Arrays:
    return {
        prefix + name: value.numpy(force=True).copy() for name, value in module.state_dict().items()
    }


def load_arrays(module: nn.Module, arrays: Arrays, source: object) -> None:
    """Weights that are missing or of another shape are an error, never silently left random."""
    shapes = {name: tuple(value.shape) for name, value in module.state_dict().items()}
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise InputError(
            f"the weights in {source} do not fit this network; use the settings and the version "
            "of Duologue that trained them"
        )
    module.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})


def _optimiser_arrays(optimiser: torch.optim.Optimizer, prefix: str) -> Arrays:
    state = optimiser.state_dict()["state"]
    return {
        f"{prefix}{index}.{name}": value.numpy(force=True)
        for index, moments in state.items()
        for name, value in moments.items()
    }


def _load_optimiser(optimiser: torch.optim.Optimizer, arrays: Arrays) -> None:
    state: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, array in arrays.items():
        index, name = key.split(".")
        state[int(index)][name] = torch.from_numpy(array)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": dict(state)})
