"""A system's reader, policy and writer, tuned together from the final reward (Li et al. 2017).

The policy learns by PPO. Each reading and each wording is paid the advantage of its turn.
The user's reader and writer are those of the channel, and never change.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, cast

import numpy as np
import torch
from pydantic import Field

from duologue.agents.pipeline import PipelinePlayer
from duologue.errors import InputError
from duologue.language import neural_writer
from duologue.language.channel import Channel
from duologue.language.context import Context
from duologue.language.reading import trained
from duologue.learn import ppo
from duologue.learn.end_to_end.material import in_words
from duologue.learn.language.explorers import Explorer, ExploringReader, ExploringWriter
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.on_policy import Decision
from duologue.learn.playing import held_out_success
from duologue.learn.supervised import descend
from duologue.nn.policies import Policy
from duologue.nn.weights import Parts, restore, stored
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(ppo.Settings):
    nlu: str = ""
    """The run that its reader starts from. By default, that of `--init`, if it is a pipeline."""
    nlg: str = ""
    """Likewise for its writer."""
    dialogues: Annotated[int, Field(ge=2, le=16384)] = 128
    horizon: Annotated[int, Field(ge=1, le=256)] = 8
    learning_rate: Positive = 1e-3
    reader_learning_rate: Weight = 2e-3
    writer_learning_rate: Weight = 3e-4
    """At 0, like the reader's, that part stays as it is."""
    writer_tie: Weight = 0.1
    """The weight of the writer's KL divergence from its start."""


class Part:
    """An explorer, with its optimiser and what it chose before each decision of a rollout."""

    def __init__(self, explorer: Explorer, prefix: str, learning_rate: float) -> None:
        self.explorer, self.prefix, self.learning_rate = explorer, prefix, learning_rate
        self.optimiser = torch.optim.Adam(explorer.learnt.parameters(), fused=True)
        self.choices: list[dict[int, Any]] = []

    def improve(self, advantages: np.ndarray, left: float, device: torch.device) -> None:
        self.optimiser.param_groups[0]["lr"] = self.learning_rate * left
        for chosen, paid in zip(self.choices[1:], advantages, strict=True):
            if chosen and self.learning_rate:
                own = torch.from_numpy(paid[list(chosen)]).to(device)
                descend(self.optimiser, self.explorer.loss(list(chosen.values()), own))
        self.choices.clear()


class Pipeline(ppo.PPO):
    defaults: ClassVar[Settings] = Settings()
    seconds, evaluation_dialogues, changes_in_words = 240.0, 1000, {}

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        domain, hardware = setup.only_domain(), setup.hardware
        seed = (setup.conditions.seed + setup.start) % (1 << 62)
        nlu, nlg = (_start(name, getattr(settings, name), init) for name in ("nlu", "nlg"))
        reader = trained.load(nlu, domain, hardware)
        network, self.vocabulary = neural_writer.load_network(nlg)
        reading = ExploringReader(reader, seed)
        writing = ExploringWriter(
            network.to(setup.device), self.vocabulary, domain, seed, settings.writer_tie
        )
        self.reader = Part(reading, trained.PREFIX, settings.reader_learning_rate)
        self.writer = Part(writing, neural_writer.PREFIX, settings.writer_learning_rate)
        self.first = trained.TrainedReader(reader.rules, deepcopy(reader.network)), writing.start

        conditions = in_words(setup)
        channel = conditions.channel
        assert isinstance(channel, Channel)
        readers, writers = dict(channel.readers), dict(channel.writers)
        readers["system"] = reading if settings.reader_learning_rate else self.first[0]
        writers["system"] = writing if settings.writer_learning_rate else self.first[1]
        channel = replace(channel, readers=readers, writers=writers)
        setup = replace(setup, conditions=replace(conditions, channel=channel))
        super().__init__(setup, settings, init)
        self.contexts: list[Context] = []

    def step(self, done: float) -> Step:
        self.left = 1 - done
        return super().step(done)

    def decide(self) -> Decision:
        """Since the last decision, its dialogues had a reply, and these a user's utterance."""
        self.writer.choices.append(self.writer.explorer.take(self.contexts))
        sides = [arena.systems for arena in self.dialogues.arenas]
        self.contexts = [side.context(row) for side in sides for row in range(len(side.status))]
        self.reader.choices.append(self.reader.explorer.take(self.contexts))
        return super().decide()

    def estimate(
        self, decisions: list[Decision], rewards: np.ndarray, ends: np.ndarray
    ) -> ppo.Rollout:
        rollout = super().estimate(decisions, rewards, ends)
        assert rollout.returns is not None
        spread = rollout.advantages.std() + 1e-6
        advantages = (rollout.advantages - rollout.advantages.mean()) / spread
        self.writer.improve(advantages, self.left, self.setup.device)
        # After an ending, what was read is the next dialogue's opening, which no value preceded.
        onward = np.concatenate([rollout.returns[1:], decisions[-1].value.numpy(force=True)[None]])
        advantages[ends] = (onward[ends] - (onward[ends].mean() if ends.any() else 0)) / spread
        self.reader.improve(advantages, self.left, self.setup.device)
        return rollout

    def measure(self) -> dict[str, float]:
        """The three parts as they started, on the goals of the final evaluation."""
        setup, (reader, writer) = self.setup, self.first
        system = PipelinePlayer(reader, cast(Policy, self.system.anchor), writer, setup.hardware)
        user, count = setup.users[0].player, self.evaluation_dialogues
        return {"success_before": held_out_success(setup.conditions, user, system, count)}

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | self.vocabulary.arrays() | stored(self._kept(final))

    def resume(self, run: Run) -> None:
        super().resume(run)
        restore(run, self._kept(False))

    def _kept(self, final: bool) -> Parts:
        both = self.reader, self.writer
        optimisers = {} if final else {f"optimiser_{x.prefix}": x.optimiser for x in both}
        return {**{x.prefix: x.explorer.learnt for x in both}, **optimisers}


def _start(method: str, named: str, init: Run | None) -> Run:
    if named:
        return Run(named)
    if init and init.config.method == "pipeline":
        return init
    raise InputError(
        f"pipeline tunes a trained reader and writer; run `duologue train {method}`, and name its "
        f"folder with --set {method}=RUN"
    )
