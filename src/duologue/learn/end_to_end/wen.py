"""`wen` (Wen et al. 2017): trackers learn from state labels; then a generator learns from them."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from duologue.agents.end_to_end.beliefs import FIXED, Exchange, Mentions, numbered
from duologue.agents.end_to_end.examples import Example, examples_of
from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.end_to_end.wen import PREFIX, Modular, load_modular
from duologue.agents.saved import saved_values
from duologue.agents.settings import Chance
from duologue.domain.acts import Intent
from duologue.domain.schema import Ref
from duologue.domain.values import fold
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.evaluate.corpus.scoring import held_out_measures
from duologue.language.delexical import Delexicaliser, State
from duologue.learn.end_to_end.likelihood import Likelihood
from duologue.learn.end_to_end.material import worded_lessons
from duologue.learn.end_to_end.methods import Settings
from duologue.learn.end_to_end.spellings import near_spellings, spellings
from duologue.learn.end_to_end.stages import Stage, Stages
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.learn.supervised import Examples, turns_of
from duologue.nn import trackers
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.trackers import KEEP, MENTION, MOST_MENTIONS, WenShape
from duologue.nn.weights import restore
from duologue.runs.folder import Arrays, Run

Dialogues = Sequence[Sequence[Example]]


@dataclass(frozen=True, kw_only=True)
class WenSettings(WenShape, Settings):
    epochs: Positive = 24
    tracker_epochs: Positive = 12
    batch: Annotated[int, Field(ge=1)] = 8
    dropout: Chance = 0.35
    weight_decay: Weight = 0.2


class Tracking:
    """The labels of the trackers. Any option that leads to the labelled value is right."""

    def __init__(self, model: Modular, dialogues: Dialogues) -> None:
        self.model, mentions = model, model.mentions
        self.lengths: Ints = np.array([len(each) for each in dialogues])
        self.exchanges = _exchanges(mentions, dialogues)
        turns = [example.situation for each in dialogues for example in each]
        changes = [x for each in dialogues for x in pairwise(_states(mentions, each))]
        said = (exchange for each in self.exchanges for exchange in each)
        self.right = np.stack([_right(*x, y) for x, y in zip(changes, said, strict=True)])
        self.held = np.array([list(map(bool, before)) for before, _ in changes], np.int64)
        self.requests = np.zeros(self.right.shape[:2], np.float32)
        for turn, now in enumerate(turns):
            refs = (Ref(act.service, act.slot) for act in now.heard if act.intent == Intent.REQUEST)
            self.requests[turn, [mentions.numbers[x] for x in refs if x in mentions.numbers]] = 1
        numbers = {name: number for number, name in enumerate(mentions.services)}
        self.services = np.array([numbers.get(now.service, -1) for now in turns])

    def losses(self, network: trackers.Wen, dialogues: Ints, device: torch.device) -> Tensor:
        batch = numbered([self.exchanges[n] for n in dialogues], self.model.vocabulary, device)
        turns, tracked = turns_of(self.lengths, dialogues), network.trackers(batch)
        right, held, requests, services = (
            torch.from_numpy(each[turns]).to(device)
            for each in (self.right, self.held, self.requests, self.services)
        )
        options = (tracked.options + tracked.recurrence[held]).log_softmax(2)
        return (
            binary_cross_entropy_with_logits(tracked.requests, requests, reduction="none").sum(1)
            + cross_entropy(tracked.services, services, ignore_index=-1, reduction="none")
            - options.masked_fill(~right, -1e9).logsumexp(2).sum(1)
        )


class Wording:
    """The replies, each after what the trained trackers made of its turn."""

    def __init__(self, model: Modular, dialogues: Dialogues) -> None:
        self.model, exchanges = model, _exchanges(model.mentions, dialogues)
        self.lengths: Ints = np.array([len(each) for each in dialogues])
        self.turns = [
            model.summary(example.situation, said[n], beliefs[: n + 1])
            for each, said, beliefs in zip(
                dialogues, exchanges, model.track(exchanges), strict=True
            )
            for n, example in enumerate(each)
        ]
        replies = (example.reply.words[:MAX_WORDS] for each in dialogues for example in each)
        self.replies = Sequences(map(model.vocabulary.encode, replies))

    def losses(self, network: trackers.Wen, dialogues: Ints, device: torch.device) -> Tensor:
        turns = turns_of(self.lengths, dialogues)
        given = self.model.action([self.turns[n] for n in turns])
        return network.decoder.loss(given, self.replies.take(turns, device))


class Wen(Learner):
    defaults: ClassVar[WenSettings] = WenSettings()
    seconds, evaluation_dialogues = 2400.0, 500

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        shape = saved_values(WenShape, run)
        return {name: shape[name] for name in ("width", "embedding", "tracker_width")}

    def __init__(self, setup: Setup, settings: WenSettings, init: Run | None) -> None:
        desk, hardware, self.settings = Desk(setup.catalogs[0]), setup.hardware, settings
        if not desk.placeholders:
            raise InputError(f"{desk.domain.name} has no slots for wen to track; try seq2seq")
        self.lessons = worded_lessons(
            setup, settings.without, settings.demonstrations, settings.abusive, with_values=True
        )
        near = near_spellings(desk, self.lessons.training)
        reading = copy(desk)  # "moderately priced" is to be learnt as a value, and not as wording
        reading.delexicalise = Delexicaliser(desk.domain, near)
        self.splits = [[examples_of(reading, d) for d in split] for split in self.lessons[:2]]
        if init:
            self.model = load_modular(init, desk, hardware, settings.dropout)
            self.model.shape = settings
        else:
            mentions = Mentions(desk, [*spellings(desk, self.lessons.training), *near])
            heard = (turn.user for each in _exchanges(mentions, self.splits[0]) for turn in each)
            said = (example.reply.words for each in self.splits[0] for example in each)
            words = Vocabulary.counted([*heard, *said], settings.vocabulary, min_count=2)
            self.model = Modular(desk, settings, words, mentions, hardware, settings.dropout)
        stages = [
            self._stage(Tracking, settings.tracker_epochs),
            self._stage(Wording, settings.epochs),
        ]
        self.stages = Stages(setup, self.model.network, stages)

    def _stage(self, kind: Callable[[Modular, Dialogues], Examples], epochs: float) -> Stage:
        def start(setup: Setup) -> Likelihood:
            model, schedule = self.model, replace(self.settings, epochs=epochs)
            training, held_out = ([kind(model, split)] for split in self.splits)
            return Likelihood(setup, schedule, model.network, training, held_out, model.vocabulary)

        return Stage(epochs * sum(map(len, self.splits[0])), start)

    def step(self, done: float) -> Step:
        return self.stages.step(done)

    def arrays(self, final: bool) -> Arrays:
        if final:
            self.stages.finish()
        return self.model.arrays() | ({} if final else self.stages.arrays())

    def resume(self, run: Run) -> None:
        restore(run, {PREFIX: self.model.network})
        self.stages.resume(run)

    def measure(self) -> dict[str, float]:
        mentions, held_out = self.model.mentions, self.splits[1]
        beliefs = (x for each in self.model.track(_exchanges(mentions, held_out)) for x in each)
        labels = (example.situation.state for each in held_out for example in each)
        agree = (
            _values(mentions, belief.state) == _values(mentions, label)
            for belief, label in zip(beliefs, labels, strict=True)
        )
        found = held_out_measures(self.model, self.lessons.held_out)
        return found | {"state_accuracy": fmean(agree)}


def _right(before: list[str], after: list[str], exchange: Exchange) -> NDArray[np.bool_]:
    """`[slot, option]`: which lead to the labelled value."""
    old, new = np.array(before), np.array(after)
    right = np.zeros((len(after), MENTION + MOST_MENTIONS), bool)
    right[:, KEEP] = old == new
    for option, value in FIXED.items():
        right[:, option] = (new == value) & (old != new)
    for (slot, option), value in exchange.values.items():
        right[slot, option] = fold(value) == after[slot]
    right[~right.any(1)] = True  # no option does, so there is nothing to learn
    return right


def _states(mentions: Mentions, dialogue: Sequence[Example]) -> list[list[str]]:
    """Before the first turn, and after each."""
    return [_values(mentions, x) for x in ({}, *(each.situation.state for each in dialogue))]


def _exchanges(mentions: Mentions, dialogues: Dialogues) -> list[list[Exchange]]:
    return [mentions.exchanges(each[-1].situation.history) for each in dialogues]


def _values(mentions: Mentions, state: State) -> list[str]:
    return [fold(state.get(service, {}).get(slot, "")) for service, slot in mentions.slots]
