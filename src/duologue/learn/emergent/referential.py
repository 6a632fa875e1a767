"""Functional and structural learning (Lazaridou et al. 2020).

Captions teach a speaker how to say things, and a game teaches it what to say. The speakers differ
in how they join the two.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import logsigmoid

from duologue.agents.saved import saved_settings, saved_values
from duologue.domain.schema import Domain
from duologue.learn.emergent.captions import (
    PRETRAINED,
    CaptionExamples,
    Captions,
    Pretraining,
    write_captions,
)
from duologue.learn.emergent.drift import Hearing, hear, measure_drift, sample_messages
from duologue.learn.emergent.objects import Subject, find_objects
from duologue.learn.emergent.pointing import Pointing, Scenes, Speaking, chosen
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.learn.supervised import Schedule, descend
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.reinforce import against_siblings, policy_gradient_loss
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.speakers import preference
from duologue.nn.weights import Parts, restore, stored
from duologue.runs.folder import Arrays, Run

MESSAGES = "messages.txt"
_COPIES = 4
"""How often each scene is played. The others are each one's baseline."""
_STEP_UPDATES = 5
_VOCABULARY = 2000


@dataclass(frozen=True, kw_only=True)
class Settings(Speaking):
    captions: Annotated[int, Field(ge=20, le=200_000)] = 4000
    """For the captioner. The judges learn from as many others."""
    epochs: Positive = 6
    updates: Annotated[int, Field(ge=1)] = 300
    batch: Annotated[int, Field(ge=1, le=1024)] = 32
    """In scenes."""
    learning_rate: Positive = 3e-3
    weight: Weight = 0.1
    """Of the KL divergence for `tied`, and of the captions' loss for `both`."""


class Referential(Learner):
    roles = ()
    defaults: ClassVar[Settings] = Settings()
    seconds = 600.0

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(Subject, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        setup.refuse_system()
        self.settings, self.domain, seed = settings, setup.only_domain(), setup.conditions.seed
        objects, random = find_objects(self.domain, settings, seed, init), Random(seed)
        setup.sources.append(f"captions of {objects.source}")
        written = [
            write_captions(self.domain, objects, objects.seen, count, random)
            for count in (2 * settings.captions, settings.captions // 10)
        ]
        tokens = (caption.tokens for caption in written[0])
        vocabulary = Vocabulary.load(init) if init else Vocabulary.counted(tokens, _VOCABULARY)
        self.examples, held_out = (
            CaptionExamples(Captions(each, objects, vocabulary)) for each in written
        )
        self.game = game = Pointing(objects, vocabulary, settings, setup.device)
        self.optimiser = torch.optim.Adam(
            game.players.parameters(), settings.learning_rate, fused=True
        )
        self.random = np.random.default_rng([seed, setup.start])
        self.generator = torch.Generator(setup.device).manual_seed(torch.initial_seed())
        self.updates, self.pretraining_share = 0, 0.0 if init else 0.5
        self.pretraining: Pretraining | None = None
        if init:
            restore(init, {PRETRAINED: game.pretrained})
            self._start_playing()
        else:
            schedule = Schedule(epochs=settings.epochs, batch=64, learning_rate=0.015)
            self.pretraining = Pretraining(
                setup, schedule, game.pretrained, [self.examples], [held_out], vocabulary
            )

    def _start_playing(self) -> None:
        if self.pretraining:
            self.pretraining.check()
            self.pretraining.keep_best()
            self.pretraining = None
        if self.settings.speaker != "reward":
            self.game.players.speaker.load_state_dict(self.game.pretrained.captioner.state_dict())

    def step(self, done: float) -> Step:
        share, settings = self.pretraining_share, self.settings
        if self.pretraining and done < share:
            step = self.pretraining.step(done / share)
            step.done = min(step.done, 1) * share
            return step
        if self.pretraining:
            self._start_playing()
        count = min(_STEP_UPDATES, settings.updates - self.updates)
        accuracy = torch.stack([self._update() for _ in range(count)]).mean().item()
        self.updates += count
        return Step(
            turns=count * settings.batch * _COPIES,
            done=share + (1 - share) * self.updates / settings.updates,
            diagnostics={"accuracy": accuracy},
        )

    def _update(self) -> Tensor:
        game, seen = self.game, self.game.objects.seen
        targets = self.random.integers(len(seen), size=self.settings.batch)
        scenes = Scenes.draw(seen, targets, self.random, game.device)
        played, picked = scenes.repeated(_COPIES), None
        if self.settings.speaker == "rerank":
            captions, ranks = game.rank(scenes, self.generator)
            picks = ranks.exp().multinomial(_COPIES, replacement=True, generator=self.generator)
            messages, picked = chosen(captions, picks), ranks.gather(1, picks).view(-1, 1)
        else:
            messages = game.sample(played, self.generator)
        margins = preference(game.players.listener(messages), *played)
        # The reward is +1 or -1 for the listener's choice, and this is its expectation.
        advantages = against_siblings(2 * margins.detach().sigmoid() - 1, _COPIES)
        loss = -logsigmoid(margins).mean()
        if picked is not None:
            loss = loss + policy_gradient_loss(picked, advantages)
        elif self.settings.speaker != "language":
            loss = loss + self._speaker_loss(messages, played, advantages)
        descend(self.optimiser, loss)
        return (margins > 0).float().mean()

    def _speaker_loss(self, messages: Padded, scenes: Scenes, advantages: Tensor) -> Tensor:
        speaker, settings, anchor = self.game.players.speaker, self.settings, None
        if settings.speaker == "tied":
            with torch.no_grad():
                anchor = self.game.pretrained.captioner(messages, scenes.targets)
        loss = policy_gradient_loss(speaker(messages, *scenes), advantages, anchor, settings.weight)
        if settings.speaker == "both":
            rows = self.random.integers(settings.captions, size=len(messages))
            words, cells, _ = self.examples.captions.take(rows, self.game.device)
            loss = loss - settings.weight * speaker(words, cells).sum(1).mean()
        return loss

    def arrays(self, final: bool) -> Arrays:
        game = self.game
        if self.pretraining and not final:
            return self.pretraining.arrays(False) | game.objects.arrays()
        if self.pretraining:
            self._start_playing()
        kept = stored(_networks(game)) | game.vocabulary.arrays() | game.objects.arrays()
        if final:
            return kept
        progress = {"updates": np.array([self.updates])}
        return kept | progress | stored({"optimiser.": self.optimiser})

    def resume(self, run: Run) -> None:
        updates = run.load("updates")[0]
        if self.pretraining and not updates:
            self.pretraining.resume(run)
            return
        self.pretraining, self.updates = None, int(updates[""][0])
        restore(run, {**_networks(self.game), "optimiser.": self.optimiser})

    @cached_property
    def _hearing(self) -> Hearing:
        return hear(self.game)

    def measure(self) -> dict[str, float]:
        return measure_drift(self.game, self._hearing, self.domain)

    def write(self, folder: Path) -> None:
        messages = sample_messages(self.game, self._hearing)
        (folder / MESSAGES).write_text("\n".join(messages), encoding="utf-8")


def measure_run(run: Run, domain: Domain) -> dict[str, float]:
    speaking = saved_settings(Speaking, run)
    objects = find_objects(domain, speaking, run.config.seed, run)
    game = Pointing(objects, Vocabulary.load(run), speaking, torch.device("cpu"))
    restore(run, _networks(game))
    return measure_drift(game, hear(game), domain)


def _networks(game: Pointing) -> Parts:
    return {PRETRAINED: game.pretrained, "players.": game.players}
