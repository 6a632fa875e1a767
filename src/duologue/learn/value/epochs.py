"""What the value methods share: a warm start, then epochs of a counted number of real dialogues."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from duologue.agents.saved import saved_values
from duologue.agents.systems.actions import Repertoire
from duologue.agents.systems.policy import check_features
from duologue.engine.players import Player
from duologue.learn.learner import Learner, Setup, Step
from duologue.learn.playing import held_out_success
from duologue.learn.value.partners import RealUser
from duologue.learn.value.update import QLearner, Tuning
from duologue.nn.values import Layout, QNetwork, Shape
from duologue.runs.folder import Arrays, Run

KEPT_TURNS = 4000
"""Of real experience, in a finished run."""
_WARM_EPOCHS = 20
"""Of learning from the warm start alone."""


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Tuning):
    epochs: Annotated[int, Field(ge=0)] = 300
    """It stops after this many, or when the budget is spent."""
    per_epoch: Annotated[int, Field(ge=1, le=4096)] = 16
    """Real dialogues, which are played at once. Several users take an epoch each in turn."""
    warm_start: Annotated[int, Field(ge=0, le=100_000)] = 100
    """Real dialogues that the rule system plays first, unless the run starts from another."""
    test_every: Annotated[int, Field(ge=0)] = 0
    """Epochs between tests on held-out goals, or 0 for none. Nothing is learnt from a test."""
    test_dialogues: Annotated[int, Field(ge=1)] = 200


class Epochs(Learner):
    """A step is an epoch, and epoch 0 is the warm start."""

    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(Shape, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        setup.refuse_system()
        self.setup, self.settings, self.init = setup, settings, init
        self.repertoire = Repertoire(setup.only_domain(), settings.compound)
        self.random = np.random.default_rng([setup.conditions.seed, setup.start])
        self.learners: list[QLearner] = []
        self.users = self.meet()
        self.epoch = self.real_dialogues = 0

    def meet(self) -> list[RealUser]:
        return [self.seat(user.player, index) for index, user in enumerate(self.setup.users)]

    def seat(self, user: Player, index: int) -> RealUser:
        return RealUser(self.setup.conditions, user, self.repertoire, *self.rows_and_start(index))

    def rows_and_start(self, index: int) -> tuple[int, int]:
        """Each user meets goals of its own, and so does a resumed run."""
        return self.settings.per_epoch, (index << 40) + self.setup.start * self.settings.per_epoch

    def enlist(self, prefix: str, layout: Layout) -> QLearner:
        network = QNetwork(self.settings, layout).to(self.setup.device)
        self.learners.append(learner := QLearner(prefix, network, self.settings, self.random))
        if self.init:
            check_features(self.init)
            learner.start_from(self.init, self.is_same_domain(self.init))
        return learner

    def is_same_domain(self, run: Run) -> bool:
        return run.config.domain_digest == self.setup.only_domain().digest

    def play(self, user: RealUser, count: int, warming: bool) -> None:
        raise NotImplementedError

    def learn(self) -> dict[str, float]:
        raise NotImplementedError

    def player(self) -> Player:
        """The system as it would play if training stopped now."""
        raise NotImplementedError

    def step(self, done: float) -> Step:
        settings, step = self.settings, Step()
        if self.epoch:
            step.diagnostics = self.advance()
        else:
            self.warm_up()
        for user in self.users:
            step.add(user.dialogues.take_tally())
        self.real_dialogues += step.dialogues
        if settings.test_every and not self.epoch % settings.test_every:
            step.diagnostics |= {"test_success": self.test(), "tested_after": self.real_dialogues}
        step.diagnostics["real_dialogues"] = self.real_dialogues
        step.done = self.epoch / settings.epochs if settings.epochs else 1.0
        self.epoch += 1
        return step

    def warm_up(self) -> None:
        wanted = 0 if self.init or not self.setup.judged else self.settings.warm_start
        for index, user in enumerate(self.users):
            if count := len(range(index, wanted, len(self.users))):
                self.play(user, count, warming=True)
        self.digest(fresh=bool(wanted))

    def digest(self, fresh: bool) -> None:
        for _ in range(_WARM_EPOCHS * fresh):
            self.learn()

    def advance(self) -> dict[str, float]:
        if self.users:
            user = self.users[self.epoch % len(self.users)]
            self.play(user, self.settings.per_epoch, warming=False)
        return self.learn()

    def test(self) -> float:
        user, count = self.setup.users[0].player, self.settings.test_dialogues
        return held_out_success(self.setup.conditions, user, self.player(), count)

    def arrays(self, final: bool) -> Arrays:
        arrays = {"counts": np.array([self.epoch, self.real_dialogues])}
        for learner in self.learners:
            arrays |= learner.arrays(final, KEPT_TURNS)
        return arrays

    def resume(self, run: Run) -> None:
        self.epoch, self.real_dialogues = run.load("counts")[0][""].tolist()
        for learner in self.learners:
            learner.resume(run)
