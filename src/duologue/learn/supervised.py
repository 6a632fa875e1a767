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
from duologue.errors import InputError
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.nn.sequences.batches import one_pass
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.weights import Parts, arrays_of, load_arrays, restore, stored
from duologue.runs.folder import Arrays, Run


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


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """One step, with the gradient clipped."""
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0, foreach=True)
    optimiser.step()


class Supervised(Learner):
    """With several corpora, each minibatch comes from one, drawn by the root of its size."""

    prefix: ClassVar[str] = ""
    seconds = 240.0
    step_turns: ClassVar[int] = 2000
    """About how many turns one step learns from."""
    checks: ClassVar[int] = 20
    """How often in a run the held-out loss is measured."""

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
        while step.turns < min(self.step_turns, self.total / self.checks):
            examples = self.training[self.random.choice(len(self.shares), p=self.shares)]
            losses = examples.losses(self.network, self.minibatch(examples), self.device)
            descend(self.optimiser, losses.mean())
            step.turns, total = step.turns + len(losses), total + losses.sum().item()
        self.turns += step.turns
        step.done, step.diagnostics = self.turns / self.total, {"loss": total / step.turns}
        if done - self.checked >= 1 / self.checks or step.done >= 1:
            self.checked, step.diagnostics["held_out_loss"] = done, self.check()
        return step

    def minibatch(self, examples: Examples) -> Ints:
        return self.random.integers(len(examples.lengths), size=self.schedule.batch)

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

    def keep_best(self) -> None:
        """Go back to the weights that the run keeps, as before measuring them."""
        best = {name.removeprefix(self.prefix): array for name, array in self.best.items()}
        load_arrays(self.network.eval(), best, "this run")

    def arrays(self, final: bool) -> Arrays:
        if final:
            self.check()
            return self.best
        return self.best | {"best_loss": np.array([self.best_loss])} | stored(self._latest)

    def resume(self, run: Run) -> None:
        arrays = run.load()[0]
        self.best = {name: arrays[name] for name in self.best}
        self.best_loss = float(arrays["best_loss"][0])
        restore(run, self._latest)

    @property
    def _latest(self) -> Parts:
        return {"latest.": self.network, "optimiser.": self.optimiser}


class WordSupervised(Supervised):
    """For a network with a vocabulary, which the run keeps.

    It makes few passes over its corpus, so each pass shows every dialogue once.
    """

    def __init__(
        self,
        setup: Setup,
        schedule: Schedule,
        network: nn.Module,
        training: Sequence[Examples],
        held_out: Sequence[Examples],
        vocabulary: Vocabulary,
    ) -> None:
        super().__init__(setup, schedule, network, training, held_out)
        self.vocabulary = vocabulary
        self._waiting: dict[int, list[Ints]] = {id(examples): [] for examples in training}

    def sizes(self, examples: Any) -> Ints | None:
        """What to bucket dialogues by, for a network that pays for padding."""
        return None

    def minibatch(self, examples: Examples) -> Ints:
        if not (waiting := self._waiting[id(examples)]):
            count, batch = len(examples.lengths), self.schedule.batch
            waiting += one_pass(count, batch, self.random, self.sizes(examples))
        return waiting.pop()

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | self.vocabulary.arrays()

    def resume(self, run: Run) -> None:
        if Vocabulary.load(run).words != self.vocabulary.words:
            raise InputError(f"the dialogues have changed since {run.folder} began; pass --force")
        super().resume(run)
