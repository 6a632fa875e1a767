"""A system trained against a growing population of users, some of which seek its faults."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

from pydantic import Field
from torch import nn

from duologue.agents.registry import Agent, Hardware, load_agent
from duologue.agents.systems.policy import PolicyPlayer
from duologue.agents.users.learned import LearnedUser
from duologue.agents.users.neural import NeuralModel
from duologue.engine.players import Player
from duologue.learn import ppo
from duologue.learn.adversary import Adversary
from duologue.learn.independent import RLUser
from duologue.learn.learner import Setup, Step
from duologue.nn.weights import arrays_of, restore
from duologue.runs.folder import Arrays, Run

PERSONAS = ("agenda:mixed",)
_RIVALS_EVERY = 2
"""The system learns this many steps for each that a rival learns."""


@dataclass(frozen=True, kw_only=True)
class Settings(ppo.Settings):
    generations: Annotated[int, Field(ge=1, le=32)] = 8
    """How often in the run a rival's present self joins the population."""


class League(ppo.PPO):
    """Two rivals learn against the system as it is: one to break it, and one to be served by it.

    The second begins by imitating the domain's dialogues, if it has any.
    """

    defaults: ClassVar[Settings] = Settings()
    seconds, changes_in_words = 120.0, {}

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.generations, self.steps, self.turns = settings.generations, 0, setup.start
        self.hardware = Hardware(str(setup.device))
        policy: Any = self.system.actor.policy
        opposed = replace(setup, system=Agent("league", "", PolicyPlayer(policy, self.hardware)))
        rows = settings.dialogues // 2 + 1
        self.rivals = [
            kind(opposed, replace(kind.defaults, dialogues=rows), None, watched=False)
            for kind in (RLUser, Adversary)
        ]
        domain = setup.only_domain()
        personas = [load_agent("user", name, domain, self.hardware) for name in PERSONAS]
        self.founders = [agent.player for agent in (*setup.users, *personas)]
        self.past: list[nn.Module] = []
        self.convene()

    def rival(self, generation: int) -> RLUser:
        return self.rivals[generation % len(self.rivals)]

    def convene(self) -> None:
        population: list[Player] = [*self.founders]
        for generation, network in enumerate(self.past):
            model = NeuralModel(network, 1.0, self.hardware)  # type: ignore[arg-type]
            population.append(LearnedUser(model, faithful=self.rival(generation).faithful))
        self.meet(population, self.turns)

    def recruit(self) -> None:
        self.past.append(deepcopy(self.rival(len(self.past)).sides["user"].networks.policy))

    def step(self, done: float) -> Step:
        if len(self.past) < min(done * (self.generations + 1) - 1, self.generations):
            self.recruit()
            self.convene()
        step, self.steps = super().step(done), self.steps + 1
        self.turns += step.turns
        if self.steps % _RIVALS_EVERY == 0 and len(self.past) < self.generations:
            rival = self.rival(len(self.past))
            played = rival.step(0.0)
            if rival.faithful and played.dialogues:
                step.diagnostics["with_adversary"] = played.passes / played.dialogues
        step.diagnostics["population"] = len(self.dialogues.arenas)
        return step

    def arrays(self, final: bool) -> Arrays:
        arrays = super().arrays(final)
        if not final:
            for index, network in enumerate([*self.past, *self.rival_networks()]):
                arrays |= arrays_of(network, f"population.{index}.")
        return arrays

    def rival_networks(self) -> list[nn.Module]:
        return [rival.sides["user"].networks.policy for rival in self.rivals]

    def resume(self, run: Run) -> None:
        super().resume(run)
        count = len({name.split(".")[0] for name in run.load("population.")[0]})
        while len(self.past) + len(self.rivals) < count:
            self.recruit()
        for index, network in enumerate([*self.past, *self.rival_networks()]):
            restore(run, {f"population.{index}.": network})
        self.convene()
