"""Deep Q-learning of a system (Li et al. 2017), double and dueling."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from duologue.agents.systems.actions import LAYOUT
from duologue.agents.systems.policy import PREFIX
from duologue.agents.systems.values import ValuePlayer
from duologue.domain.dialogues import Dialogue
from duologue.engine.players import Player
from duologue.engine.records import Ints
from duologue.learn.learner import Setup, Step
from duologue.learn.value import epochs
from duologue.learn.value.partners import RealUser, converse
from duologue.learn.value.replay import Transitions
from duologue.learn.value.saved import read_saved, relive
from duologue.runs.folder import Run


@dataclass(frozen=True, kw_only=True)
class Settings(epochs.Settings):
    real: str = ""
    """A file of dialogues. They are then the only real ones, and no user is played."""


class DQN(epochs.Epochs):
    defaults: ClassVar[Settings] = Settings()
    settings: Settings

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.q = self.enlist(PREFIX, LAYOUT)
        self.saved = read_saved(setup.catalogs[0], Path(settings.real)) if settings.real else []
        if self.saved:
            setup.sources.append(f"{settings.real} ({len(self.saved):,} dialogues)")

    def meet(self) -> list[RealUser]:
        return [] if self.settings.real else super().meet()

    def step(self, done: float) -> Step:
        step = super().step(done)
        if self.saved:  # as in imitation, the turns are those learnt from
            step.turns = self.settings.updates * self.settings.batch
        return step

    def warm_up(self) -> None:
        if not self.saved:
            return super().warm_up()
        catalog, discount = self.setup.catalogs[0], self.settings.discount
        turns, owners = relive(catalog, self.saved, self.repertoire, discount)
        if len(owners) > self.settings.replay:
            logging.getLogger("duologue").warning(
                "Only the last %d turns of %s are learnt from; --set replay=%d holds them all.",
                *(self.settings.replay, self.settings.real, len(owners)),
            )
        self.recall(self.saved, turns, owners)
        self.real_dialogues = len(self.saved)
        return self.digest(fresh=True)

    def recall(self, dialogues: list[Dialogue], turns: Transitions, owners: Ints) -> None:
        self.q.replay.add(turns)

    def play(self, user: RealUser, count: int, warming: bool) -> None:
        choose = None if warming else self.q.explore
        self.q.replay.add(converse(user, self.repertoire, count, choose, self.settings.discount))

    def learn(self) -> dict[str, float]:
        return {"q_error": self.q.learn()}

    def player(self) -> Player:
        return ValuePlayer(self.q.target, self.repertoire)
