"""`wen` (Wen et al. 2017): trackers learn from state labels; then a generator learns from them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from duologue.agents.end_to_end.beliefs import FIXED, Exchange, Mentions, Spellings, numbered
from duologue.agents.end_to_end.examples import Example, examples_of, meant
from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.end_to_end.wen import PREFIX, Modular, load_modular
from duologue.agents.saved import saved_values
from duologue.agents.settings import Chance
from duologue.domain.acts import DONTCARE, UNKNOWN, Intent
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Kind, Ref
from duologue.domain.values import fold
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.evaluate.corpus.scoring import held_out_measures
from duologue.language.delexical import State, Value
from duologue.learn.end_to_end.likelihood import Likelihood
from duologue.learn.end_to_end.material import hardware_of, worded_lessons
from duologue.learn.end_to_end.methods import Settings
from duologue.learn.end_to_end.stages import Stage, Stages
from duologue.learn.learner import Learner, Positive, Setup, Step
from duologue.learn.supervised import Examples, turns_of
from duologue.nn import trackers
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.trackers import KEEP, MENTION, MOST_MENTIONS, WenShape
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Arrays, Run

Dialogues = Sequence[Sequence[Example]]


@dataclass(frozen=True, kw_only=True)
class WenSettings(WenShape, Settings):
    epochs: Positive = 20
    tracker_epochs: Positive = 15
    dropout: Chance = 0.2


class Tracking:
    """The labels of the trackers. Any option that leads to the labelled value is right."""

    def __init__(self, model: Modular, dialogues: Dialogues) -> None:
        self.model, mentions = model, model.mentions
        self.lengths: Ints = np.array([len(each) for each in dialogues])
        self.exchanges = _exchanges(mentions, dialogues)
        turns = [example.situation for each in dialogues for example in each]
        self.right = np.stack(
            [x for pair in zip(dialogues, self.exchanges, strict=True) for x in self._right(*pair)]
        )
        self.requests = np.zeros(self.right.shape[:2], np.float32)
        for turn, now in enumerate(turns):
            refs = (Ref(act.service, act.slot) for act in now.heard if act.intent == Intent.REQUEST)
            self.requests[turn, [mentions.numbers[x] for x in refs if x in mentions.numbers]] = 1
        numbers = {name: number for number, name in enumerate(mentions.services)}
        self.services = np.array([numbers.get(now.service, -1) for now in turns])

    def _right(
        self, dialogue: Sequence[Example], exchanges: list[Exchange]
    ) -> Iterator[NDArray[np.bool_]]:
        before = [""] * len(self.model.mentions.slots)
        for example, exchange in zip(dialogue, exchanges, strict=True):
            after = _values(self.model.mentions, example.situation.state)
            right = np.zeros((len(after), MENTION + MOST_MENTIONS), bool)
            right[:, KEEP] = [old == new for old, new in zip(before, after, strict=True)]
            for option, value in FIXED.items():
                right[:, option] = [
                    new == value != old for old, new in zip(before, after, strict=True)
                ]
            for (slot, option), value in exchange.values.items():
                right[slot, option] = fold(value) == after[slot]
            right[~right.any(1)] = True  # no option leads there, so there is nothing to learn
            yield right
            before = after

    def losses(self, network: trackers.Wen, dialogues: Ints, device: torch.device) -> Tensor:
        batch = numbered([self.exchanges[n] for n in dialogues], self.model.vocabulary, device)
        turns, tracked = turns_of(self.lengths, dialogues), network.trackers(batch)
        right, requests, services = (
            torch.from_numpy(each[turns]).to(device)
            for each in (self.right, self.requests, self.services)
        )
        return (
            binary_cross_entropy_with_logits(tracked.requests, requests, reduction="none").sum(1)
            + cross_entropy(tracked.services, services, ignore_index=-1, reduction="none")
            - tracked.options.log_softmax(2).masked_fill(~right, -1e9).logsumexp(2).sum(1)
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
        desk, hardware, self.settings = Desk(setup.catalogs[0]), hardware_of(setup), settings
        if not desk.placeholders:
            raise InputError(f"{desk.domain.name} has no slots for wen to track; try seq2seq")
        self.lessons = worded_lessons(
            setup, settings.without, settings.demonstrations, settings.abusive, with_values=True
        )
        self.splits = [[examples_of(desk, d) for d in split] for split in self.lessons[:2]]
        if init:
            self.model = load_modular(init, desk, hardware, settings.dropout)
            self.model.shape = settings
        else:
            mentions = Mentions(desk, spellings(desk, self.lessons.training))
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
        load_arrays(self.model.network, run.load(PREFIX)[0], run.folder)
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


def spellings(desk: Desk, dialogues: Sequence[Dialogue]) -> Spellings:
    """The slots' own values, those of the labels, and the words that users said them in."""
    found: Counter[tuple[str, Value]] = Counter()
    services = desk.domain.services
    for service, name in desk.placeholders.values():
        slot = services[service].slots[name]
        for value in slot.values:
            found.update(
                (x, Value(service, name, value)) for x in (value, *slot.synonyms.get(value, ()))
            )
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
        for act in meant(turn.user):
            said = [act.value, *([turn.user.text[slice(*act.span)]] if act.span else ())]
            found.update((each, Value(act.service, act.slot, act.value)) for each in said)
        for service, values in (turn.state or {}).items():
            found.update((x, Value(service, slot, x)) for slot, x in values.items())
    slots = {
        ref
        for ref in desk.placeholders.values()
        if services[ref.service].slots[ref.name].kind != Kind.YESNO
    }
    return [
        (spelling, value)
        for (spelling, value), _ in found.most_common()
        if value[:2] in slots and value.value not in ("", DONTCARE, UNKNOWN)
    ]


def _exchanges(mentions: Mentions, dialogues: Dialogues) -> list[list[Exchange]]:
    return [mentions.exchanges(each[-1].situation.history) for each in dialogues]


def _values(mentions: Mentions, state: State) -> list[str]:
    return [fold(state.get(service, {}).get(slot, "")) for service, slot in mentions.slots]
