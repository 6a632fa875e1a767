"""Memory networks that learn to pick the recorded reply from among all the candidates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.retrieval.coding import UNLISTED, Codebook, Coded, Repertoire
from duologue.agents.retrieval.model import PREFIX, Retriever, Shape, load_codebook
from duologue.agents.retrieval.stories import SILENCE, Question, Story, candidate
from duologue.agents.saved import saved_settings
from duologue.domain.dialogues import Dialogue
from duologue.domain.replies import CANDIDATES, FACTS, KNOWLEDGE, listed, typed_values
from duologue.domain.schema import Domain
from duologue.domain.splits import worded
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.evaluate.accuracy import accuracy, stories_of
from duologue.learn.end_to_end.material import worded_lessons
from duologue.learn.learner import Positive, Setup, Step
from duologue.learn.supervised import Schedule, WordSupervised, turns_of
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.weights import restore
from duologue.runs.folder import Arrays, Run

_MOST_WORDS, _MOST_EXPERTS = 20_000, 16


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Schedule):
    epochs: Positive = 20
    learning_rate: Positive = 0.01
    candidates: Annotated[int, Field(ge=1, le=100_000)] = 5000
    """It picks from so many of the commonest replies, and from those in `candidates.txt`."""
    demonstrations: Annotated[int, Field(ge=2)] = 2000
    """How many dialogues are played to learn from, if the domain has none."""


class _Taught(Coded):
    def losses(self, network: Retriever, dialogues: Ints, device: torch.device) -> Tensor:
        return network.losses(self, turns_of(self.lengths, dialogues))


class _Marked(Coded):
    """Weights are kept by their errors: the loss rises long before these stop falling."""

    def losses(self, network: Retriever, dialogues: Ints, device: torch.device) -> Tensor:
        questions = turns_of(self.lengths, dialogues)
        return torch.tensor(network.choose(self, questions)[0] != self.answers[questions]).float()


class MemN2N(WordSupervised):
    defaults, prefix, seconds = Settings(), PREFIX, 120.0
    evaluation_dialogues = 500
    routes: ClassVar[bool] = False

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return asdict(saved_settings(Shape, run))

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        self._domain = domain = setup.only_domain()
        # Only `measure` reads these. One that is too large is refused now, before the work.
        self._tests = {name: worded(domain, name) for name in ("test", "test-oov")}
        if not domain.services:
            setup.refuse_system()
            if sum(len(worded(domain, split, sample=True)) for split in ("train", "val")) < 2:
                raise InputError(f"{domain.name} needs two or more dialogues in train and val")
        training, self._held_out, _ = worded_lessons(
            setup, settings.without, settings.demonstrations
        )
        stories = stories_of(domain, training, settings.match_types)
        book = load_codebook(init) if init else self._codebook(training, stories, settings)
        self._retriever = Retriever(book, settings, settings.dropout).to_device(setup.device)
        taught = _Taught(book, stories)
        if init:
            if (taught.answers == UNLISTED).all():
                raise InputError(f"{init.folder} has none of these replies; leave out --init")
            restore(init, {PREFIX: self._retriever})
        held_out = _Marked(book, stories_of(domain, self._held_out, settings.match_types))
        super().__init__(setup, settings, self._retriever, [taught], [held_out], book.vocabulary)

    def _codebook(
        self, dialogues: Sequence[Dialogue], stories: Sequence[Story], settings: Settings
    ) -> Codebook:
        domain, questions = self._domain, [x for story in stories for x in story.questions]
        wordings = defaultdict[str, Counter[str]](Counter)
        for question in questions:
            wordings[question.answer.meaning][question.answer.text] += 1
        commonest = sorted(wordings, key=lambda meaning: -wordings[meaning].total())
        replies = {x: wordings[x].most_common(1)[0][0] for x in commonest[: settings.candidates]}
        if not domain.services:
            replies |= dict(map(candidate, listed(domain, CANDIDATES)))
        repertoire = Repertoire(
            list(replies.items()),
            _intents(questions) if self.routes else [""],
            _types(domain, dialogues) if settings.match_types else {},
            bool(domain.services),
            _unfinished(stories),
        )
        lines = [*(x for story in stories for x in story.lines), *(x.words for x in questions)]
        lines += map(tuple, repertoire.bags())
        return Codebook(repertoire, Vocabulary.counted(dict.fromkeys(lines), _MOST_WORDS))

    def sizes(self, examples: Coded) -> Ints:
        return examples.sizes

    def step(self, done: float) -> Step:
        step = super().step(done)
        if "held_out_loss" in step.diagnostics:
            step.diagnostics["held_out_error"] = step.diagnostics.pop("held_out_loss")
        return step

    def arrays(self, final: bool) -> Arrays:
        return super().arrays(final) | self._retriever.repertoire_arrays()

    def measure(self) -> dict[str, float]:
        """On the dialogues that chose the weights, and on the test splits that there are."""
        self.keep_best()
        return {
            f"{split}_{name}".replace("-", "_"): value
            for split, dialogues in {"val": self._held_out, **self._tests}.items()
            if dialogues
            for name, value in accuracy(self._retriever, self._domain, dialogues).items()
        }


class MMN(MemN2N):
    defaults, routes = Settings(batch=48), True  # a batch is shared among the experts


def _intents(questions: Sequence[Question]) -> list[str]:
    """The rarest share an expert."""
    names = [name for name, _ in Counter(each.intent for each in questions).most_common()]
    return names if len(names) <= _MOST_EXPERTS else ["other", *names[: _MOST_EXPERTS - 1]]


def _unfinished(stories: Sequence[Story]) -> list[str]:
    votes = Counter[str]()
    for before, after in (pair for story in stories for pair in pairwise(story.questions)):
        goes_on = after.words == SILENCE and after.seen == before.seen + 2  # no facts between
        votes[before.answer.meaning] += 1 if goes_on else -1
    return list(+votes)


def _types(domain: Domain, dialogues: Sequence[Dialogue]) -> dict[str, str]:
    told = (x for each in dialogues for facts in each.meta.get(FACTS, ()) for x in facts)
    facts = dict.fromkeys([*listed(domain, KNOWLEDGE), *told])
    return {value.lower(): type for value, type in typed_values(facts)}
