"""A run made of stages that follow one another, on one network."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from torch import nn

from duologue.learn.learner import Setup, Step
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Arrays, Run

_BEST = "best."


class Teacher(Protocol):
    def step(self, done: float) -> Step: ...
    def resume(self, run: Run) -> None: ...

    def arrays(self, final: bool) -> Arrays:
        """The final ones may hold, under `best.`, the weights that the next stage starts from."""


class Stage(NamedTuple):
    turns: float
    start: Callable[[Setup], Teacher]


class Stages:
    """A budget too small for them all shortens each in proportion."""

    def __init__(self, setup: Setup, network: nn.Module, stages: list[Stage]) -> None:
        self.setup, self.network = setup, network
        self.stages = [stage for stage in stages if stage.turns]
        turns = np.cumsum([0, *(stage.turns for stage in self.stages)])
        self.bounds: list[float] = (turns / turns[-1]).tolist()
        self.index, self.turns = 0, 0
        self.teacher: Teacher | None = None

    def step(self, done: float) -> Step:
        if self.teacher and done >= self.bounds[self.index + 1]:
            self.finish()
            self.index, self.turns = self.index + 1, 0
        begin, end = self.bounds[self.index : self.index + 2]
        self.teacher = self.teacher or self._start()
        step = self.teacher.step(min(max(done - begin, 0) / (end - begin), 1))
        self.turns += step.turns
        share = self.turns / self.stages[self.index].turns
        step.done = end if share >= 1 else begin + share * (end - begin)
        return step

    def finish(self) -> None:
        """Leave the network with the stage's best weights."""
        if self.teacher and (arrays := self.teacher.arrays(True)):
            best = {name[len(_BEST) :]: x for name, x in arrays.items() if name.startswith(_BEST)}
            load_arrays(self.network, best, "the last stage")
        self.teacher = None

    def arrays(self) -> Arrays:
        assert self.teacher is not None
        return self.teacher.arrays(False) | {"stage": np.array([self.index, self.turns])}

    def resume(self, run: Run) -> None:
        self.index, self.turns = run.load("stage")[0][""].tolist()
        self.teacher = self._start()
        self.teacher.resume(run)

    def _start(self) -> Teacher:
        return self.stages[self.index].start(replace(self.setup, start=self.turns))
