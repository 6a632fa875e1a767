"""`seq2seq`, `word-rl`, `larl` (Zhao et al. 2019) and `lava` (Lubis et al. 2020).

Each is a list of stages on one network. With `--init`, only the rewarded stages run.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from duologue.agents.end_to_end.examples import Example, examples_of
from duologue.agents.end_to_end.facts import possible_facts
from duologue.agents.end_to_end.generator import Generator, load_generator
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.saved import saved_values
from duologue.agents.settings import Chance
from duologue.errors import InputError
from duologue.evaluate.corpus.scoring import held_out_measures
from duologue.learn.end_to_end import likelihood
from duologue.learn.end_to_end.corpus_rl import CorpusRL, CorpusTuning
from duologue.learn.end_to_end.likelihood import Bound, Corpus, Likelihood
from duologue.learn.end_to_end.live_rl import LiveRL, LiveTuning
from duologue.learn.end_to_end.material import worded_lessons
from duologue.learn.end_to_end.stages import Stage, Stages
from duologue.learn.end_to_end.survey import survey
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.learn.supervised import Schedule
from duologue.nn.responders import LatentShape, Shape
from duologue.nn.sequences.words import Vocabulary
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, Schedule):
    epochs: Positive = 8
    dropout: Chance = 0.15
    vocabulary: Annotated[int, Field(ge=10, le=100_000)] = 1000
    """The commonest words, besides the placeholders."""
    demonstrations: Annotated[int, Field(ge=2, le=1_000_000)] = 2000
    """Dialogues to play and learn from, with `--system` or in a domain that has none."""
    abusive: str = ""
    """A file of terms besides the built-in ones, or `off`. Dialogues that have one are left out."""


@dataclass(frozen=True, kw_only=True)
class WordSettings(Settings, CorpusTuning):
    pass


@dataclass(frozen=True, kw_only=True)
class LatentSettings(LatentShape, WordSettings, LiveTuning):
    beta: Weight = 0.001
    """The weight of the KL divergence in the lite bound."""


@dataclass(frozen=True, kw_only=True)
class LaRLSettings(LatentSettings):
    bound: Literal["lite", "full"] = "lite"
    full_beta: Weight = 1.0
    """The weight of the KL divergence in the full bound."""


@dataclass(frozen=True, kw_only=True)
class LAVASettings(LatentSettings):
    beta: Weight = 0.1
    encoding_epochs: Positive = 4
    """Of auto-encoding the replies."""
    encoding_beta: Weight = 0.01


class Seq2Seq(Learner):
    defaults: ClassVar[Settings] = Settings()
    seconds = 2400.0

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(LatentShape, run)

    def __init__(self, setup: Setup, settings: Any, init: Run | None) -> None:
        self.settings, self.desk = settings, Desk(setup.catalogs[0])
        self.lessons = worded_lessons(
            setup, settings.without, settings.demonstrations, settings.abusive
        )
        self.size = sum(len(dialogue.turns) for dialogue in self.lessons.training)
        if init:
            self.generator = load_generator(init, self.desk, setup.hardware, settings.dropout)
            self.generator.atlas = None
        else:
            turns = (example for dialogue in self.examples for example in dialogue)
            said = (x.words for turn in turns for x in (turn.situation.history[-1], turn.reply))
            words = Vocabulary.counted(said, settings.vocabulary)
            known = Vocabulary(possible_facts(self.desk.domain))
            self.generator = Generator(
                self.desk, settings, words, known, setup.hardware, settings.dropout
            )
        rewarded = self.rewarded()
        stages = rewarded if init and rewarded else [*self.supervised(), *rewarded]
        if not any(stage.turns for stage in stages):
            raise InputError("with --init only rewarded stages run; give one of them some turns")
        self.stages = Stages(setup, self.generator.network, stages)

    def supervised(self) -> list[Stage]:
        return [self.maximising(likelihood.direct, self.settings.epochs)]

    def rewarded(self) -> list[Stage]:
        return []

    def maximising(self, loss: likelihood.Loss, epochs: float) -> Stage:
        def start(setup: Setup) -> Likelihood:
            training, held_out = ([Bound(each, loss)] for each in (self.training, self.held_out))
            network, words = self.generator.network, self.generator.vocabulary
            schedule = replace(self.settings, epochs=epochs)
            return Likelihood(setup, schedule, network, training, held_out, words)

        return Stage(epochs * self.size, start)

    @cached_property
    def examples(self) -> list[list[Example]]:
        return [examples_of(self.desk, dialogue) for dialogue in self.lessons.training]

    @cached_property
    def training(self) -> Corpus:
        return Corpus(self.generator, self.examples)

    @cached_property
    def held_out(self) -> Corpus:
        return Corpus(self.generator, [examples_of(self.desk, d) for d in self.lessons.held_out])

    def step(self, done: float) -> Step:
        return self.stages.step(done)

    def arrays(self, final: bool) -> Arrays:
        if final:
            self.finish()
        return self.generator.arrays() | ({} if final else self.stages.arrays())

    def finish(self) -> None:
        self.stages.finish()

    def resume(self, run: Run) -> None:
        self.generator.load_weights(run)
        self.stages.resume(run)

    def measure(self) -> dict[str, float]:
        return held_out_measures(self.generator, self.lessons.held_out)


class WordRL(Seq2Seq):
    defaults = WordSettings(rl_learning_rate=3e-4)

    def rewarded(self) -> list[Stage]:
        def start(setup: Setup) -> CorpusRL:
            training = self.lessons.training, self.training
            held_out = self.lessons.held_out, self.held_out
            return CorpusRL(setup, self.settings, self.generator, training, held_out)

        return [Stage(self.settings.rl_epochs * self.size, start)]


class LaRL(WordRL):
    defaults: ClassVar[Any] = LaRLSettings()

    def supervised(self) -> list[Stage]:
        settings = self.settings
        if settings.bound == "full":
            return [self.maximising(partial(likelihood.full, settings.full_beta), settings.epochs)]
        return [self.maximising(partial(likelihood.lite, settings.beta), settings.epochs)]

    def rewarded(self) -> list[Stage]:
        live = partial(LiveRL, tuning=self.settings, generator=self.generator)
        return [*super().rewarded(), Stage(self.settings.live_turns, live)]

    def finish(self) -> None:
        super().finish()
        self.generator.atlas = survey(self.generator, self.held_out)


class LAVA(LaRL):
    defaults = LAVASettings()

    def supervised(self) -> list[Stage]:
        settings = self.settings
        encoding = partial(likelihood.auto_encoding, settings.encoding_beta)
        return [
            self.maximising(encoding, settings.encoding_epochs),
            self.maximising(partial(likelihood.informed, settings.beta), settings.epochs),
        ]
