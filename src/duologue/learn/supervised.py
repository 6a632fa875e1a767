"""The one supervised loop: minibatches, a check on held-out examples, and the best weights kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, inf, pi
from typing import Annotated, Any, ClassVar, Protocol

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.settings import Chance
from duologue.engine.records import Ints
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.nn.weights import arrays_of, load_arrays, load_optimiser, optimiser_arrays
from duologue.runs.folder import Arrays, Run

_STEP_TURNS = 2000
"""About how many turns one step learns from."""
_CHECKS = 20
"""How often in a run the held-out loss is measured."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: Positive = 30
    """It stops after this many, or when the budget is spent."""
    batch: Annotated[int, Field(ge=1)] = 16
    """In dialogues."""
    learning_rate: Positive = 3e-3
    weight_decay: Weight = 0.05
    dropout: Chance = 0.1
    without: str = ""
    """Services, separated by commas. Dialogues that touch one are left out."""


class Examples(Protocol):
    """The turns of some dialogues, end to end."""

    lengths: Ints
    """How many each dialogue has."""

    def losses(self, network: Any, dialogues: Ints, device: torch.device) -> Tensor:
        """For each turn of these dialogues."""


def turns_of(lengths: Ints, dialogues: Ints) -> Ints:
    """The places of these dialogues' turns.

    >>> turns_of(np.array([2, 1, 3]), np.array([2, 0])).tolist()
    [3, 4, 5, 0, 1]
    """
    ends, chosen = np.cumsum(lengths), lengths[dialogues]
    return np.repeat(ends[dialogues] - np.cumsum(chosen), chosen) + np.arange(chosen.sum())


class Supervised(Learner):
    """With several corpora, each minibatch comes from one, drawn by the root of its size."""

    prefix: ClassVar[str] = ""
    seconds = 240.0

    def __init__(
        self,
        setup: Setup,
        schedule: Schedule,
        network: nn.Module,
        training: Sequence[Examples],
        held_out: Sequence[Examples],
    ) -> None:
        self.schedule, self.device = schedule, setup.device
        self.network, self.training, self.held_out = network.to(self.device), training, held_out
        self.optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=schedule.weight_decay, fused=True
        )
        self.random = np.random.default_rng([setup.conditions.seed, setup.start])
        sizes = np.array([examples.lengths.sum() for examples in training])
        self.shares, self.total = (
            np.sqrt(sizes) / np.sqrt(sizes).sum(),
            schedule.epochs * int(sizes.sum()),
        )
        self.turns, self.checked = setup.start, 0.0
        self.best_loss, self.best = inf, arrays_of(network, self.prefix)

    def step(self, done: float) -> Step:
        done = max(done, self.turns / self.total)
        warm_up, decay = min(1.0, 0.05 + done * 25), (1 + cos(pi * done)) / 2
        self.optimiser.param_groups[0]["lr"] = self.schedule.learning_rate * warm_up * decay
        self.network.train()
        step, total = Step(), 0.0
        while step.turns < min(_STEP_TURNS, self.total / _CHECKS):
            examples = self.training[self.random.choice(len(self.shares), p=self.shares)]
            dialogues = self.random.integers(len(examples.lengths), size=self.schedule.batch)
            losses = examples.losses(self.network, dialogues, self.device)
            self.optimiser.zero_grad()
            losses.mean().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            step.turns, total = step.turns + len(losses), total + losses.sum().item()
        self.turns += step.turns
        step.done, step.diagnostics = self.turns / self.total, {"loss": total / step.turns}
        if done - self.checked >= 1 / _CHECKS or step.done >= 1:
            self.checked, step.diagnostics["held_out_loss"] = done, self.check()
        return step

    @torch.no_grad()
    def check(self) -> float:
        """Measure the held-out loss, and keep the weights if it is the least so far."""
        self.network.eval()
        loss = 0.0
        for share, examples in zip(self.shares, self.held_out, strict=True):
            count = min(len(examples.lengths), 512)
            batches = np.array_split(np.arange(count), -(-count // 32))
            losses = torch.cat(
                [examples.losses(self.network, each, self.device) for each in batches]
            )
            loss += float(share * losses.mean().item())
        if loss < self.best_loss:
            self.best_loss, self.best = loss, arrays_of(self.network, self.prefix)
        return loss

    def arrays(self, final: bool) -> Arrays:
        if final:
            self.check()
            return self.best
        progress = {"best_loss": np.array([self.best_loss])} | arrays_of(self.network, "latest.")
        return self.best | progress | optimiser_arrays(self.optimiser, "optimiser.")

    def resume(self, run: Run) -> None:
        arrays = run.load()[0]
        self.best = {name: arrays[name] for name in self.best}
        self.best_loss = float(arrays["best_loss"][0])
        load_arrays(self.network, run.load("latest.")[0], run.folder)
        load_optimiser(self.optimiser, run.load("optimiser.")[0])
