"""Behaviour cloning: a system learns the moves of people, or of another system."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.saved import saved_values
from duologue.agents.systems.policy import PREFIX, load_policy
from duologue.domain.dialogues import Dialogue, take_as_heard
from duologue.domain.splits import hold_out
from duologue.engine.catalog import Catalog
from duologue.engine.observing import join, observe, recorded_moves
from duologue.engine.records import Ints
from duologue.engine.rehearsal import rehearse
from duologue.errors import InputError
from duologue.learn.learner import Setup
from duologue.learn.playing import demonstrate
from duologue.learn.supervised import Schedule, Supervised, turns_of
from duologue.nn.policies import Policy, Shape, View, make_policy
from duologue.runs.folder import Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Schedule):
    batch: Annotated[int, Field(ge=1)] = 32
    demonstrations: Annotated[int, Field(ge=2, le=1_000_000)] = 4000
    """How many dialogues `--system` plays. Without one, the domain's own dialogues are used."""


class SystemExamples:
    def __init__(self, catalog: Catalog, dialogues: Sequence[Dialogue]) -> None:
        observations, moves, owners = [], [], []
        for cue in rehearse(catalog, dialogues):
            if not cue.is_user:
                observations.append(observe(cue.side, cue.rows))
                cue.load()
                moves.append(recorded_moves(cue.side, cue.rows))
                owners.append(cue.dialogues)
        owner = np.concatenate(owners)
        self._order = np.argsort(owner, kind="stable")
        self._observation = join(observations)
        self.moves = [np.concatenate(each) for each in zip(*moves, strict=True)]
        self.lengths: Ints = np.unique(owner, return_counts=True)[1]

    def losses(self, network: Policy, dialogues: Ints, device: torch.device) -> Tensor:
        places = self._order[turns_of(self.lengths, dialogues)]
        choices, _ = network(View.of(self._observation.take(places), device))
        moves = tuple(torch.from_numpy(each[places]).to(device) for each in self.moves)
        return -choices.log_probability(moves)


class Imitation(Supervised):
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(Shape, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        catalog = setup.conditions.codec.catalog
        if settings.network == "flat" and len(setup.catalogs) > 1:
            raise InputError("a flat network fits one domain; name one, or use the default network")
        policy = (
            load_policy(init, catalog.domain) if init else make_policy(settings, catalog.domain)
        )
        if setup.system:
            if len(setup.catalogs) > 1:
                raise InputError("--system is imitated on one domain; name only one")
            count = settings.demonstrations
            played = demonstrate(setup.conditions, setup.users, setup.system, count)
            take_as_heard(played)  # that is what the system chose its moves from
            parts = [(catalog, *hold_out(played))]
        else:
            parts = [(each, *lessons[:2]) for each, lessons in setup.lessons(settings.without)]
        training = [SystemExamples(each, dialogues) for each, dialogues, _ in parts]
        held_out = [SystemExamples(each, dialogues) for each, _, dialogues in parts]
        super().__init__(setup, settings, policy, training, held_out)
