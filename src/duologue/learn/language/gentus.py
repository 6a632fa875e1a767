"""Tuning a pretrained model to be GenTUS, on people's dialogues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.registry import Role
from duologue.agents.saved import saved_values
from duologue.agents.users.learned import PREFIX, check_version
from duologue.agents.writing_users import gentus
from duologue.agents.writing_users.prompts import GOODBYE, legal_acts, prompt_of
from duologue.agents.writing_users.scenes import Scene
from duologue.domain.acts import Intent
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.language.delexical import joined, words
from duologue.learn.language.spoken_turns import SpokenTurn, spoken_turns
from duologue.learn.learner import Positive, Setup, Weight
from duologue.learn.supervised import Schedule, Supervised
from duologue.nn.hardware import WIDE, low_precision
from duologue.nn.sequences.batches import Sequences, one_pass
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

_HELD_OUT = 64
"""Turns of each corpus. More would take longer to check than to learn."""
_IGNORED = -100


@dataclass(frozen=True, kw_only=True)
class Settings(gentus.Shape, gentus.Manner, Schedule):
    epochs: Positive = 3
    batch: Annotated[int, Field(ge=1)] = 8
    """In turns."""
    learning_rate: Positive = 3e-3
    weight_decay: Weight = 0.01


class Answers:
    """Each turn counts as a dialogue of its own."""

    def __init__(self, author: gentus.GenTUSAuthor, turns: Sequence[tuple[Scene, list[int]]]):
        self._author, self._scenes = author, [scene for scene, _ in turns]
        self._answers = Sequences(answer for _, answer in turns)
        self.lengths = np.ones(len(turns), np.int64)
        self.sizes = self._answers.lengths + [len(prompt_of(x)) // 8 for x in self._scenes]
        self.waiting: list[Ints] = []

    def losses(self, network: nn.Module, rows: Ints, device: torch.device) -> Tensor:
        """The mean over each answer's tokens."""
        inputs = self._author.inputs([self._scenes[row] for row in rows])
        answers = self._answers.take(rows, device)
        labels = answers.ids.masked_fill(~answers.mask, _IGNORED)
        previous = self._author.network.prepare_decoder_input_ids_from_labels(labels)
        with low_precision(device, WIDE):
            logits = self._author.network(**inputs, decoder_input_ids=previous, use_cache=False)[0]
        losses = nn.functional.cross_entropy(
            answers.flat(logits).float(), answers.flat(labels), reduction="none"
        )
        return answers.spread(losses).sum(1) / answers.mask.sum(1)


class GenTUS(Supervised):
    roles: ClassVar[tuple[Role, ...]] = ("user",)
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()
    step_turns, checks, evaluation_dialogues = 16, 4, 32

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(gentus.Shape, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        corpora, seed = list(setup.lessons(settings.without)), setup.conditions.seed
        author = gentus.GenTUSAuthor(
            settings, settings, corpora[0][0].domain, setup.hardware, settings.dropout
        )
        if init:
            check_version(init)
            load_arrays(author.adapters, init.load(PREFIX)[0], init.folder)
        training, held_out = [], []
        for catalog, lessons in corpora:
            seen, unseen = (
                list(_answers(author, spoken_turns(catalog, part, seed)))
                for part in (lessons.training, lessons.held_out[:_HELD_OUT])
            )
            if not (seen and unseen):
                raise InputError(
                    f"too few user turns in {catalog.domain.name} keep to their goals; gentus "
                    "needs more dialogues with goals, acts and text"
                )
            training.append(Answers(author, seen))
            held_out.append(Answers(author, unseen[:_HELD_OUT]))
        super().__init__(setup, settings, author.adapters, training, held_out)

    def minibatch(self, examples: Any) -> Ints:
        """Of turns that are about as long, since padding costs as much as words."""
        if not examples.waiting:
            count = len(examples.lengths)
            examples.waiting = one_pass(count, self.schedule.batch, self.random, examples.sizes)
        return examples.waiting.pop()

    def measure(self) -> dict[str, float]:
        return {"perplexity": float(np.exp(self.best_loss))}


def _answers(
    author: gentus.GenTUSAuthor, dialogues: list[list[SpokenTurn]]
) -> Iterator[tuple[Scene, list[int]]]:
    """A turn that does more than the model could is left out, or it would learn to invent."""
    for scene, turn, choices in (each for dialogue in dialogues for each in dialogue):
        acts = [name for name, (x, choice) in legal_acts(scene).items() if choices.get(x) == choice]
        on_slots = {(x.service, x.slot) for x in turn.user.acts if x.slot}
        covered = {(scene.items[place].service, scene.items[place].slot) for place in choices}
        if scene.leaving and any(act.intent == Intent.BYE for act in turn.user.acts):
            acts, choices = [GOODBYE], {}
        sound = len(choices) <= len(acts) <= gentus.MOST_ACTS and on_slots <= covered
        if acts and sound and turn.user.text:
            answer = author.answer(acts, joined(words(turn.user.text), capitals=True))
            if len(answer) <= gentus.LONGEST:
                yield scene, answer
