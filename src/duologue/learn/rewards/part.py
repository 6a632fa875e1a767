"""What every part of a reward does, and the two that learn nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.python_files import load_module
from duologue.domain.dialogues import Dialogue
from duologue.errors import InputError, choices
from duologue.learn.learner import Setup
from duologue.learn.rewards.turns import Exchange
from duologue.learn.rollout import Floats
from duologue.nn.weights import Parts, restore, stored
from duologue.plugins import plugins
from duologue.runs.folder import Arrays, Run

SPREAD = 40.0
"""The standard deviation given to a learned return: about the judge's, so that weights compare."""


@dataclass(frozen=True, kw_only=True)
class Weighted:
    weight: Annotated[float, Field(allow_inf_nan=False)] = 1.0


class Part:
    defaults: ClassVar[Any] = Weighted()
    reads_transcripts: ClassVar[bool] = False

    def __init__(self, setup: Setup, settings: Any, source: str) -> None:
        """`source` is what follows the colon of its name: a file, as a rule."""
        self.settings = settings

    def pay(self, exchange: Exchange) -> Floats:
        raise NotImplementedError

    def learn(self, done: float) -> dict[str, float]:
        """Learn from what it has paid for since the last call, and return any diagnostics."""
        return {}

    def arrays(self, prefix: str, final: bool) -> Arrays:
        return {}

    def resume(self, run: Run, prefix: str) -> None: ...


class Judge(Part):
    def __init__(self, setup: Setup, settings: Weighted, source: str) -> None:
        if source:
            raise InputError(f"judge takes only a weight, as in judge:weight=0.5, not {source!r}")
        self.settings = settings

    def pay(self, exchange: Exchange) -> Floats:
        return exchange.judged


class Function(Part):
    """A user's own function of a finished dialogue."""

    reads_transcripts = True

    def __init__(self, setup: Setup, settings: Weighted, source: str) -> None:
        self.settings, self._source = settings, source
        file, _, name = source.rpartition(":")
        self._function: Callable[[Dialogue], object] = (
            _function_in(Path(file), name) if file else plugins("rewards")[name].load()
        )

    def pay(self, exchange: Exchange) -> Floats:
        return exchange.at_the_end([self._call(each) for each in exchange.transcripts])

    def _call(self, dialogue: Dialogue) -> float:
        try:
            value = self._function(dialogue)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{self._source} failed on a dialogue: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise InputError(f"{self._source} gave {value!r:.60}; it must return a finite number")
        return float(value)


def _function_in(file: Path, name: str) -> Callable[[Dialogue], object]:
    module = load_module(file)
    if not callable(function := getattr(module, name, None)):
        names = vars(module).items()
        own = [key for key, x in names if getattr(x, "__module__", "") == module.__name__]
        raise InputError(f"{file} has no function {name!r}; {choices(name, own)}")
    return function


class Learned(Part):
    """A part with a network, which its run keeps."""

    def __init__(
        self, setup: Setup, settings: Any, network: nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        self.settings, self.network, self.optimiser = settings, network, optimiser
        self.device = setup.device
        self.random = np.random.default_rng([setup.conditions.seed, setup.start, *b"reward"])

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def arrays(self, prefix: str, final: bool) -> Arrays:
        return stored(self._parts(prefix, final))

    def resume(self, run: Run, prefix: str) -> None:
        restore(run, self._parts(prefix, False))

    def _parts(self, prefix: str, final: bool) -> Parts:
        network = {f"{prefix}network.": self.network}
        return network if final else {**network, f"{prefix}optimiser.": self.optimiser}
