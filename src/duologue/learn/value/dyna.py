"""Deep Dyna-Q (Peng et al. 2018), and its discriminative form D3Q (Su et al. 2018)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field

from duologue.agents.users.learned import PREFIX, check_version
from duologue.agents.users.world_model import WorldModel
from duologue.domain.dialogues import Dialogue
from duologue.engine.players import Player
from duologue.engine.records import Ints
from duologue.learn.learner import Setup
from duologue.learn.supervised import descend
from duologue.learn.value import dqn
from duologue.learn.value.epochs import KEPT_TURNS
from duologue.learn.value.partners import RealUser, converse
from duologue.learn.value.planning import ImaginedUser
from duologue.learn.value.realism import Discriminator
from duologue.learn.value.replay import Replay, Transitions, taken
from duologue.learn.value.world import Lessons, WatchedUser, lesson_loss, saved_lessons
from duologue.nn.weights import arrays_of, load_arrays, restore, stored
from duologue.runs.folder import Arrays, Run

_MODEL_RATE, _MODEL_BATCH = 5e-3, 64
_MOST_ROWS = 512


@dataclass(frozen=True, kw_only=True)
class Settings(dqn.Settings):
    per_epoch: Annotated[int, Field(ge=1, le=4096)] = 1
    k: Annotated[int, Field(ge=2, le=1000)] = 10
    """Dialogues for each real one, which is among them."""
    model_warm_updates: Annotated[int, Field(ge=0, le=100_000)] = 200
    """The world model's minibatches from the warm start."""
    model_updates: Annotated[int, Field(ge=0, le=1000)] = 6
    """And in each epoch. With none, it stays as the warm start left it."""

    @property
    def planned(self) -> int:
        """Dialogues with the world model in an epoch."""
        return (self.k - 1) * self.per_epoch


class DDQ(dqn.DQN):
    defaults: ClassVar[Settings] = Settings()
    settings: Settings

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        self.lessons = Replay(Lessons, settings.replay)
        super().__init__(setup, settings, init)
        self.model = WorldModel().to(setup.device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), _MODEL_RATE, fused=True)
        self.plans = Replay(Transitions, settings.replay)
        rows = min(settings.planned, _MOST_ROWS)
        self.imagined = ImaginedUser(
            setup.conditions, self.model, self.repertoire, rows, self.random
        )
        if init and (weights := init.load(PREFIX)[0]):
            check_version(init)
            load_arrays(self.model, weights, init.folder)
            if not setup.start:
                self.lessons.load(init.load("lessons.")[0])

    def seat(self, user: Player, index: int) -> RealUser:
        conditions, (rows, start) = self.setup.conditions, self.rows_and_start(index)
        return WatchedUser(conditions, user, self.repertoire, rows, start, self.lessons)

    def recall(self, dialogues: list[Dialogue], turns: Transitions, owners: Ints) -> None:
        super().recall(dialogues, turns, owners)
        self.lessons.add(saved_lessons(self.setup.catalogs[0], dialogues, turns, owners))

    def digest(self, fresh: bool) -> None:
        super().digest(fresh)
        self.fit_model(self.settings.model_warm_updates * fresh)

    def learn(self) -> dict[str, float]:
        if not self.epoch:
            return super().learn()
        found = self.fit_model(self.settings.model_updates) | self.plan()
        return found | {"q_error": self.q.learn(self.plans)}

    def fit_model(self, updates: int) -> dict[str, float]:
        for _ in range(updates):
            lessons = self.lessons.sample(_MODEL_BATCH, self.random)
            descend(self.optimiser, loss := lesson_loss(self.model, lessons, self.setup.device))
        return {"model_loss": loss.item()} if updates else {}

    def imagine(self) -> Transitions:
        count, discount = self.settings.planned, self.settings.discount
        return converse(self.imagined, self.repertoire, count, self.q.explore, discount)

    def plan(self) -> dict[str, float]:
        self.plans.add(self.imagine())
        return {}

    def arrays(self, final: bool) -> Arrays:
        arrays = super().arrays(final) | arrays_of(self.model, PREFIX)
        if final:
            return arrays | self.lessons.arrays("lessons.", KEPT_TURNS)
        arrays |= self.lessons.arrays("lessons.") | self.plans.arrays("plans.")
        return arrays | stored({"model_optimiser.": self.optimiser})

    def resume(self, run: Run) -> None:
        super().resume(run)
        restore(run, {PREFIX: self.model, "model_optimiser.": self.optimiser})
        self.lessons.load(run.load("lessons.")[0])
        self.plans.load(run.load("plans.")[0])


@dataclass(frozen=True, kw_only=True)
class FilteredSettings(Settings):
    band: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    """A planned turn is kept if the discriminator's verdict lies this close to a half."""
    attempts: Annotated[int, Field(ge=1, le=100)] = 2
    """It plans this many times as much as DDQ, and keeps at most as much as DDQ would."""

    @property
    def planned(self) -> int:
        return super().planned * self.attempts


class D3Q(DDQ):
    defaults: ClassVar[FilteredSettings] = FilteredSettings()
    settings: FilteredSettings

    def __init__(self, setup: Setup, settings: FilteredSettings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.discriminator = Discriminator(setup.device)

    def plan(self) -> dict[str, float]:
        turns, attempts = self.imagine(), self.settings.attempts
        chances = self.discriminator.assess(turns, self.q.replay, self.random)
        passing = np.flatnonzero(abs(chances - 0.5) < self.settings.band)
        self.plans.add(taken(turns, self.random.permutation(passing)[: len(chances) // attempts]))
        return {"accepted": len(passing) / len(chances)}

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | ({} if final else stored(self.discriminator.parts))

    def resume(self, run: Run) -> None:
        super().resume(run)
        restore(run, self.discriminator.parts)
