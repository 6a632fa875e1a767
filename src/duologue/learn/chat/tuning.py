"""What the methods that tune a chat model by reward have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import nn

from duologue.agents.chat.loading import load_speaker, pretrained_speaker
from duologue.agents.chat.speaker import MEMORY, PREFIX, Line, Lines
from duologue.agents.registry import Role
from duologue.errors import InputError
from duologue.learn.chat.likelihood import read_lessons
from duologue.learn.learner import Learner, Positive, Setup, Weight
from duologue.nn.hardware import WIDE
from duologue.nn.weights import Parts, arrays_of, restore, stored
from duologue.runs.folder import Arrays, Run

_MEASURED = 1000


@dataclass(frozen=True, kw_only=True)
class Tuning:
    model: str = ""
    """`hf:NAME`, to tune a pretrained model in place of `--init`."""
    batch: Annotated[int, Field(ge=2, le=4096)] = 32
    learning_rate: Positive = 3e-4
    kl_tie: Weight = 0.0
    """The weight of the KL divergence from the model that it starts as."""

    @property
    def width(self) -> int:
        """Only a pretrained model gains from threads."""
        return WIDE if self.model else 0


class Trainable:
    """Weights with their optimiser."""

    def __init__(self, module: nn.Module, learning_rate: float) -> None:
        self.module = module
        self.optimiser = torch.optim.Adam(module.parameters(), learning_rate, fused=True)

    def parts(self, name: str) -> Parts:
        return {f"{name}.": self.module, f"{name}_optimiser.": self.optimiser}


class Exchanges:
    """People's utterances, each with those before it."""

    def __init__(self, talks: Sequence[Lines], random: np.random.Generator, first: int) -> None:
        self._talks, self._random = talks, random
        self._places = [
            (n, place) for n, talk in enumerate(talks) for place in range(first, len(talk))
        ]
        if not self._places:
            raise InputError("no dialogue has a reply in words; import conversations that do")

    def draw(self, count: int) -> tuple[list[Lines], list[Line]]:
        drawn = [
            self._places[each] for each in self._random.integers(len(self._places), size=count)
        ]
        histories = [self._talks[n][max(place - MEMORY, 0) : place] for n, place in drawn]
        return histories, [self._talks[n][place] for n, place in drawn]


class ChatTuner(Learner):
    roles: ClassVar[tuple[Role, ...]] = ()
    seconds = 240.0

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return {"model": run.config.settings.get("model", "")}

    def __init__(self, setup: Setup, settings: Tuning, init: Run | None) -> None:
        if not (init or settings.model):
            raise InputError(
                f"{setup.method} tunes a model; give --init a run of hred or vhred, or name a "
                "pretrained one with --set model=hf:NAME"
            )
        lessons, hardware = read_lessons(setup), setup.hardware
        self.speaker = speaker = (
            load_speaker(init, hardware) if init else pretrained_speaker(settings.model, hardware)
        )
        speaker.draws_latents = False
        self.start, self.device = speaker.copy(), setup.device
        self.random = np.random.default_rng([setup.conditions.seed, setup.start])
        self.talks = [[*map(speaker.encode, talk)] for each in lessons for talk in each.training]
        self.unseen = [talk for each in lessons for talk in each.held_out][:_MEASURED]
        self.policy = Trainable(speaker.tuned(), settings.learning_rate)
        self.others: dict[str, Trainable] = {}
        """What else a checkpoint holds."""

    def arrays(self, final: bool) -> Arrays:
        arrays = arrays_of(self.policy.module, PREFIX) | self.speaker.outline()
        return arrays if final else arrays | stored(self._kept())

    def resume(self, run: Run) -> None:
        restore(run, self._kept())

    def _kept(self) -> Parts:
        named = {PREFIX.rstrip("."): self.policy} | self.others
        return {key: x for name, each in named.items() for key, x in each.parts(name).items()}
