"""Learning a user from people's dialogues."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from duologue.agents.registry import Role
from duologue.agents.users import counted, neural
from duologue.agents.users.learned import PREFIX
from duologue.agents.users.tokens import EXISTS
from duologue.domain.dialogues import meant
from duologue.domain.jsonl import hold_dialogues
from duologue.domain.splits import Lessons, hold_out, services_of
from duologue.engine.catalog import Catalog
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.learn.learner import Learner, Positive, Setup, Step
from duologue.learn.supervised import Schedule, Supervised, turns_of
from duologue.learn.user_lessons import UserTurns, user_turns
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(neural.Shape, neural.Manner, Schedule):
    epochs: Positive = 16
    real: str = ""
    """A file of dialogues, such as trials with people, to learn from in place of the domain's."""


def _read(
    setup: Setup, without: str, faithful: bool = False, real: str = ""
) -> tuple[list[UserTurns], list[UserTurns]]:
    """The training and the held-out turns of each corpus."""
    seed = setup.conditions.seed
    pairs = [
        (
            user_turns(catalog, each.training, seed, faithful),
            user_turns(catalog, each.held_out, seed, faithful),
        )
        for catalog, each in (_saved(setup, real, without) if real else setup.lessons(without))
    ]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _saved(setup: Setup, file: str, without: str) -> list[tuple[Catalog, Lessons]]:
    """Where a person gave only words, what was read in them stands for their acts."""
    left_out = set(setup.left_out(without))
    dialogues = [each for each in hold_dialogues(file) if each.goal]
    for turn in (turn for each in dialogues for turn in each.turns):
        for side in (turn.user, turn.system):
            side.acts, side.heard = [*meant(side)], None
    usable = (each for each in dialogues if any(turn.user.acts for turn in each.turns))
    if len(kept := [each for each in usable if not services_of(each) & left_out]) < 2:
        raise InputError(f"{file} needs at least two dialogues with a goal and the user's acts")
    setup.sources.append(f"{file} ({len(kept):,} dialogues)")
    return [(setup.catalogs[0], Lessons(*hold_out(kept), file))]


class UserExamples:
    def __init__(self, turns: UserTurns) -> None:
        self._turns, self.lengths = turns, turns.lengths

    def losses(self, network: neural.UserNetwork, dialogues: Ints, device: torch.device) -> Tensor:
        places = turns_of(self.lengths, dialogues)
        tokens = self._turns.tokens.take(places)
        labels = torch.from_numpy(self._turns.labels[places, : tokens.choices.shape[1]])
        inputs = neural.Inputs(tokens, device)
        return network.loss(inputs, labels.to(device).long(), self.lengths[dialogues].tolist())


class NeuralUser(Supervised):
    roles: ClassVar[tuple[Role, ...]] = ("user",)
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return asdict(neural.network_of(run)[1])

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        if init and (name := neural.network_of(init)[0]) != setup.method:
            raise InputError(f"the user in {init.folder} is a {name}, not a {setup.method}")
        if init:
            network = neural.load_network(init, settings.dropout)
        else:
            network = neural.make_network(setup.method, settings, settings.dropout)
        training, held_out = _read(setup, settings.without, real=settings.real)
        super().__init__(
            setup, settings, network, [*map(UserExamples, training)], [*map(UserExamples, held_out)]
        )


@dataclass(frozen=True, kw_only=True)
class CountSettings:
    without: str = ""
    """Services, separated by commas. Dialogues that touch one are left out."""


class CountedUser(Learner):
    """It learns in one step. A warm start adds to another run's counts."""

    roles: ClassVar[tuple[Role, ...]] = ("user",)
    defaults: ClassVar[CountSettings] = CountSettings()

    def __init__(self, setup: Setup, settings: CountSettings, init: Run | None) -> None:
        self.model = counted.load_model(init) if init else counted.MODELS[setup.method].empty()
        self.training, self.held_out = _read(setup, settings.without, self.model.faithful)

    def step(self, done: float) -> Step:
        for turns in self.training:
            self.model.count(turns.tokens, turns.labels)
        losses = []
        for turns in self.held_out:
            chances = self.model.log_chances[self.model.nodes(turns.tokens), turns.labels]
            losses.append(-(chances * turns.tokens.has(EXISTS)).sum(1))
        loss = float(np.concatenate(losses).mean())
        count = sum(len(turns.labels) for turns in self.training)
        return Step(turns=count, done=1.0, diagnostics={"held_out_loss": loss})

    def arrays(self, final: bool) -> Arrays:
        return {f"{PREFIX}counts": self.model.counts}

    def resume(self, run: Run) -> None:
        """Its one step is never half done."""
