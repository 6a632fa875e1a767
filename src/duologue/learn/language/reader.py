"""Training a reader on generated dialogues, on people's, or on both."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.settings import Chance
from duologue.domain.acts import ROLES, Role
from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import hold_dialogues
from duologue.domain.splits import hold_out, services_of, split_file
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.evaluate.reading import score_reader
from duologue.language.context import Context
from duologue.language.protocols import Reader
from duologue.language.reading.network import Batch, ReaderNetwork
from duologue.language.reading.rules import RuleReader
from duologue.language.reading.trained import PREFIX, TrainedReader, load_network
from duologue.learn.language.reading_lessons import lesson
from duologue.learn.language.reading_matter import disguised, generated
from duologue.learn.learner import Positive, Setup
from duologue.learn.supervised import Schedule, Supervised
from duologue.runs.folder import Run

_MOST_HELD_OUT = 300


@dataclass(frozen=True, kw_only=True)
class Settings(Schedule):
    source: Literal["both", "generated", "corpus"] = "both"
    dialogues: str = ""
    """A dialogue file with text and acts, to take the place of the domain's corpus."""
    generated: Annotated[int, Field(ge=10, le=100_000)] = 1000
    """How many dialogues to generate."""
    most: Annotated[int, Field(ge=2)] = 2000
    """How many of a corpus's dialogues to learn from."""
    word_errors: Chance = 0.05
    """The rate of typing and of recognition errors in the generated user's words."""
    disguise: Chance = 0.3
    """The share of dialogues in which open values, such as titles, become unknown words."""
    width: Annotated[int, Field(ge=1, le=1024)] = 32
    epochs: Positive = 5
    learning_rate: Positive = 1e-2
    dropout: Chance = 0.2


class ReaderExamples:
    def __init__(self, rules: RuleReader, dialogues: Iterable[Dialogue]) -> None:
        self._batches = [_sheets(rules, dialogue) for dialogue in dialogues]
        self.lengths = np.array([len(each.question_counts) // 4 for each in self._batches])

    def losses(self, network: ReaderNetwork, dialogues: Ints, device: torch.device) -> Tensor:
        batch = Batch.joined([self._batches[index] for index in dialogues])
        return -network.log_likelihoods(batch).view(-1, 4).sum(1)


def _sheets(rules: RuleReader, dialogue: Dialogue) -> Batch:
    """Two for each side of each turn, in the context of the true acts."""
    context, sheets, marked = Context(), [], []
    for turn in dialogue.turns:
        for role in ROLES:
            said = getattr(turn, role)
            own, right = lesson(
                rules, role, said.garbled or said.text, context, said.acts if said.text else ()
            )
            sheets += own
            marked += right
            context.note(role, said.acts, said.text)
    return Batch.of(sheets, marked)


class ReaderTraining(Supervised):
    roles: ClassVar[tuple[Role, ...]] = ()
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return {"width": load_network(run).features.shape[1]}

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        self.rules, random = RuleReader(setup.only_domain()), Random(setup.conditions.seed)
        self.held: dict[str, list[Dialogue]] = {}
        taught = []
        if settings.source != "generated" and (corpus := _corpus(setup, settings)):
            training, self.held[""] = corpus
            taught.append(training)
        if settings.source != "corpus":
            training, self.held["generated_"] = hold_out(
                generated(setup, settings.generated, settings.word_errors)
            )
            setup.sources.append(f"generated ({len(training):,} dialogues)")
            taught.append(training)
        taught = [
            [
                disguised(x, self.rules, random) if random.random() < settings.disguise else x
                for x in each
            ]
            for each in taught
        ]
        network = (
            load_network(init, settings.dropout)
            if init
            else ReaderNetwork(settings.width, settings.dropout)
        )
        super().__init__(
            setup,
            settings,
            network,
            [ReaderExamples(self.rules, each) for each in taught],
            [ReaderExamples(self.rules, each) for each in self.held.values()],
        )

    def measure(self) -> dict[str, float]:
        """Beside each figure is that of the rules alone, on the same dialogues."""
        self.keep_best()
        assert isinstance(self.network, ReaderNetwork)
        readers: dict[str, Reader] = {
            "": TrainedReader(self.rules, self.network),
            "_of_rules": self.rules,
        }
        return {
            f"{source}{role}_act_f1{name}": score.act_f1
            for source, dialogues in self.held.items()
            for name, reader in readers.items()
            for role, score in score_reader(self.rules.domain, dialogues, reader).items()
        }


def _corpus(setup: Setup, settings: Settings) -> tuple[list[Dialogue], list[Dialogue]] | None:
    """What to learn from and what to choose a model on. The test split is never read."""
    domain, without = setup.only_domain(), set(setup.left_out(settings.without))
    splits = filter(None, (split_file(domain, split) for split in ("train", "val")))
    paths = [Path(settings.dialogues)] if settings.dialogues else list(splits)
    usable = {path.name: _usable(path, set(domain.services), without) for path in paths}
    names = [name for name, dialogues in usable.items() if dialogues]
    found = [usable[name] for name in names]
    if sum(map(len, found)) < 2:
        if settings.dialogues or settings.source == "corpus":
            raise InputError(
                f"{settings.dialogues or domain.name} has no dialogues with text and with acts of "
                "this domain to learn from; name a file that has, or use `--set source=generated`"
            )
        return None
    training, held = found if len(found) == 2 else hold_out(found[0])
    training, held = _spread(training, settings.most), _spread(held, _MOST_HELD_OUT)
    chosen_on = names[1] if len(found) == 2 else "a held-out tenth"
    name = settings.dialogues or f"{domain.name}: {names[0]}"
    setup.sources.append(f"{name}, chosen on {chosen_on} ({len(training):,} dialogues)")
    return training, held


def _usable(path: Path, services: set[str], without: set[str]) -> list[Dialogue]:
    return [
        dialogue
        for dialogue in hold_dialogues(path)
        if any(x.text and x.acts for turn in dialogue.turns for x in (turn.user, turn.system))
        and services_of(dialogue) <= services - without
    ]


def _spread(dialogues: Sequence[Dialogue], most: int) -> list[Dialogue]:
    """Evenly through the file, since a corpus may be sorted by service."""
    places = np.linspace(0, len(dialogues) - 1, min(most, len(dialogues))).astype(int)
    return [dialogues[place] for place in places]
