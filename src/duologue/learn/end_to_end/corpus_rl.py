"""Reinforcement on a fixed corpus (Zhao et al. 2019): reply to every turn, and be paid Success.

Each dialogue is answered several times, and the other answers are the baseline.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil, exp
from statistics import fmean
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.end_to_end.generator import Generator
from duologue.domain.dialogues import Dialogue
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.evaluate.corpus.multiwoz import rules_for
from duologue.evaluate.corpus.predictions import Prediction
from duologue.evaluate.corpus.success import Case, Mark, has_goal
from duologue.evaluate.corpus.wording import bleu
from duologue.language.delexical import joined
from duologue.learn.end_to_end.likelihood import Bound, Corpus, direct
from duologue.learn.learner import Positive, Setup, Step, Weight
from duologue.learn.supervised import descend, turns_of
from duologue.nn.responders import Latent, Turns
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.reinforce import against_siblings, policy_gradient_loss
from duologue.nn.weights import arrays_of, restore, stored
from duologue.runs.folder import Arrays, Run

_CHECKS = 10
_CHECKED_DIALOGUES = 1000


@dataclass(frozen=True, kw_only=True)
class CorpusTuning:
    rl_epochs: Weight = 1.0
    """Passes over the corpus with its Success as the reward."""
    rl_batch: Annotated[int, Field(ge=1, le=1024)] = 16
    """In dialogues."""
    rl_samples: Annotated[int, Field(ge=2, le=64)] = 4
    """How often each is answered."""
    rl_learning_rate: Positive = 7e-4
    rl_entropy: Weight = 0.002
    """The reward for each nat of doubt about a latent action. It falls to zero."""


class Marked:
    """The dialogues of a corpus that have a goal, ready to be marked."""

    def __init__(self, generator: Generator, dialogues: Sequence[Dialogue], corpus: Corpus) -> None:
        self.rules, self.corpus = rules_for(generator.desk), corpus
        self.cases = {
            number: Case(self.rules, dialogue)
            for number, dialogue in enumerate(dialogues)
            if has_goal(self.rules, dialogue)
        }
        if not self.cases:
            raise InputError("rewarding needs dialogues with goals; add some, or --set rl_epochs=0")
        self.numbers: Ints = np.array(list(self.cases))

    def marks(self, dialogues: Ints, replies: Sequence[list[str]]) -> list[Mark]:
        said = (Prediction(" ".join(words)) for words in replies)
        lengths = self.corpus.lengths
        return [self.cases[n].mark(list(islice(said, lengths[n]))) for n in dialogues.tolist()]

    def rewards(self, dialogues: Ints, marks: Sequence[Mark]) -> list[float]:
        """Each turn gets the dialogue's Success, and the two marks of its own service."""
        lengths, examples = self.corpus.lengths, self.corpus.examples
        owners = (mark for n, mark in zip(dialogues, marks, strict=True) for _ in range(lengths[n]))
        return [
            float(mark.success + sum(mark.services.get(examples[turn].situation.service, ())))
            for turn, mark in zip(turns_of(lengths, dialogues).tolist(), owners, strict=True)
        ]


class CorpusRL:
    """The actions are words or, where the network has them, latent ones and greedy decoding."""

    def __init__(
        self,
        setup: Setup,
        tuning: CorpusTuning,
        generator: Generator,
        training: tuple[Sequence[Dialogue], Corpus],
        held_out: tuple[Sequence[Dialogue], Corpus],
    ) -> None:
        self.tuning, self.generator, network = tuning, generator, generator.network.eval()
        self.training, self.held_out = Marked(generator, *training), Marked(generator, *held_out)
        affordable = ceil(tuning.rl_epochs * len(self.training.numbers) / _CHECKS)
        self.checked_on = self.held_out.numbers[: min(max(affordable, 20), _CHECKED_DIALOGUES)]
        rules = self.held_out.rules
        texts = (text for n in self.checked_on for text in rules.references(held_out[0][n]))
        self.references = [rules.normalised(text) for text in texts]
        network.embedding.requires_grad_(not isinstance(network, Latent))  # the decoder shares it
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)
        self.random = np.random.default_rng([setup.conditions.seed, setup.start])
        self.checked, self.best_success, self.best = -1.0, -1.0, arrays_of(network, "best.")

    def step(self, done: float) -> Step:
        tuning, training, step = self.tuning, self.training, Step()
        if done - self.checked >= 1 / _CHECKS:
            self.checked, step.diagnostics = done, self.check()
        dialogues = self.random.choice(training.numbers, tuning.rl_batch)
        turns, copies = turns_of(training.corpus.lengths, dialogues), tuning.rl_samples
        written, chances, doubt = self._sample(training.corpus.situations.take(turns), copies)
        replies = self.generator.words(written)
        marks = [training.marks(dialogues, replies[copy::copies]) for copy in range(copies)]
        rewards = torch.tensor([training.rewards(dialogues, each) for each in marks])
        advantages = against_siblings(rewards.T.flatten(), copies)
        loss = policy_gradient_loss(chances, advantages.to(chances.device))
        self.optimiser.param_groups[0]["lr"] = tuning.rl_learning_rate * min(1, 2 - 2 * done)
        descend(self.optimiser, loss - tuning.rl_entropy * (1 - done) * doubt)
        step.turns = len(turns)
        step.diagnostics["reward"] = fmean(mark.success for each in marks for mark in each)
        return step

    def _sample(self, turns: Turns, copies: int) -> tuple[Padded, Tensor, Tensor | float]:
        """Replies side by side, the log-probabilities of their actions, and their entropy."""
        generator, network = self.generator, self.generator.network
        rows = torch.arange(len(turns.facts), device=generator.device).repeat_interleave(copies)
        if not isinstance(network, Latent):
            given = network.likeliest(turns).take(rows)._replace(banned=generator.banned)
            written = generator.write(given, temperature=1.0)
            return written, network.decoder(given, written), 0.0
        choices = network.policy(network.summarise(turns)[rows])
        actions = choices.sample().detach()
        written = generator.write(network.given(actions))
        return written, choices.log_probability(actions)[:, None], -choices.kl().mean()

    @torch.no_grad()
    def check(self) -> dict[str, float]:
        """Measure success and language on held-out dialogues, and keep the most successful."""
        generator, network, held_out = self.generator, self.generator.network, self.held_out
        corpus, replies, loss, words = held_out.corpus, [], 0.0, 0
        for part in np.array_split(self.checked_on, -(-len(self.checked_on) // 128)):
            turns = turns_of(corpus.lengths, part)
            given = network.likeliest(corpus.situations.take(turns))
            replies += generator.words(generator.write(given))
            loss += Bound(corpus, direct).losses(network, part, generator.device).sum().item()
            words += int(corpus.replies.lengths[turns].sum())
        success = fmean(mark.success for mark in held_out.marks(self.checked_on, replies))
        if success > self.best_success:
            self.best_success, self.best = success, arrays_of(network, "best.")
        said = [held_out.rules.normalised(joined(words)) for words in replies]
        return {
            "held_out_success": success,
            "held_out_bleu": bleu(said, self.references),
            "held_out_perplexity": exp(min(loss / words, 50)),
        }

    def arrays(self, final: bool) -> Arrays:
        if final:
            self.check()
            return self.best
        progress = {"record": np.array([self.best_success])}
        return self.best | progress | stored({"optimiser.": self.optimiser})

    def resume(self, run: Run) -> None:
        arrays = run.load()[0]
        self.best = {name: arrays[name] for name in self.best}
        self.best_success = float(arrays["record"][0])
        restore(run, {"optimiser.": self.optimiser})
