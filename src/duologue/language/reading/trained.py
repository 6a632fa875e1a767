"""The reader of an `nlu` run: the rules put the questions, and a network answers them.

Where it finds nothing, the rules' reading stands.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.schema import Domain
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.reading.condensing import distinct
from duologue.language.reading.network import Batch, ReaderNetwork
from duologue.language.reading.questions import (
    AGREED,
    MOST_TOKENS,
    Question,
    Sheet,
    act_sheet,
    service_sheet,
    utterance_features,
)
from duologue.language.reading.rules import RuleReader, Sentence
from duologue.language.reading.text import squash
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

PREFIX = "nlu."
_CAUTION = 1.0
"""The log-odds that it takes to overrule the rules, which hold up better on unfamiliar wording."""


class Sample(NamedTuple):
    acts: list[Act]
    choices: Batch
    """Its two sheets, of the service and of the acts, with the answers that were drawn."""


def load_network(run: Run, dropout: float = 0.0) -> ReaderNetwork:
    if not (arrays := run.load(PREFIX)[0]):
        raise InputError(
            f"{run.folder} holds no reader, as it is a run of {run.config.method}; "
            "train one with `duologue train nlu`"
        )
    network = ReaderNetwork(arrays.get("features", np.zeros((1, 1))).shape[-1], dropout)
    load_arrays(network, arrays, run.folder)
    return network


def load(run: Run, domain: Domain, hardware: Hardware) -> "TrainedReader":
    return TrainedReader(RuleReader(domain), load_network(run).to(find_device(hardware.device)))


class TrainedReader:
    def __init__(self, rules: RuleReader, network: ReaderNetwork) -> None:
        self.rules, self.network = rules, network

    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        return [acts for acts, _, _ in self._answer(speaker, texts, contexts, None)]

    def sample(
        self,
        speaker: Role,
        texts: Sequence[str],
        contexts: Sequence[Context],
        generator: torch.Generator,
    ) -> list[Sample]:
        """Readings drawn by their probabilities. The generator is on the CPU."""
        samples = []
        for acts, sheets, picks in self._answer(speaker, texts, contexts, generator):
            questions = (question for sheet in sheets for question in sheet.questions)
            marked = [
                answer == pick
                for question, pick in zip(questions, picks, strict=True)
                for answer in range(len(question.answers) + 1)
            ]
            samples.append(Sample(acts, Batch.of(sheets, marked)))
        return samples

    def log_probabilities(self, samples: Sequence[Sample]) -> Tensor:
        """Of each sample under the present weights, with gradients."""
        batch = Batch.joined([sample.choices for sample in samples])
        return self.network.log_likelihoods(batch).view(-1, 2).sum(1)

    def _answer(
        self,
        speaker: Role,
        texts: Sequence[str],
        contexts: Sequence[Context],
        generator: torch.Generator | None,
    ) -> Iterator[tuple[list[Act], tuple[Sheet, Sheet], list[int]]]:
        rules = self.rules
        parses = [rules.parse(speaker, text) for text in texts]
        short = [parsed if is_short(parsed) else [] for parsed in parses]
        firsts = [
            service_sheet(
                rules, speaker, parsed, context, utterance_features(speaker, parsed, context)
            )
            for parsed, context in zip(short, contexts, strict=True)
        ]
        topics, seconds = self._pick(firsts, generator), []
        for parsed, context, sheet, (pick,) in zip(short, contexts, firsts, topics, strict=True):
            services = rules.services(speaker, parsed, context)
            if pick:
                services = [sheet.questions[0].answers[pick - 1].service] * len(parsed)
            seconds.append(act_sheet(rules, speaker, parsed, services, context, sheet.features))
        for row, picks in enumerate(self._pick(seconds, generator)):
            parsed, context = parses[row], contexts[row]
            acts = _assembled(seconds[row], picks) if short[row] else []
            if not acts:
                services = rules.services(speaker, parsed, context)
                acts = rules.interpret(speaker, parsed, services, context)
            yield acts, (firsts[row], seconds[row]), topics[row] + picks

    def _pick(self, sheets: list[Sheet], generator: torch.Generator | None) -> list[list[int]]:
        counts = [len(sheet.questions) for sheet in sheets]
        if not any(question.answers for sheet in sheets for question in sheet.questions):
            return [[0] * count for count in counts]
        training = self.network.training
        with torch.no_grad(), using_threads(1):
            chances = self.network.eval()(batch := Batch.of(sheets)).cpu()
            if generator is None:
                # The rules have no opinion on an unknown word.
                known = [x.word is None for sheet in sheets for x in sheet.questions]
                ruled = _ruled(batch, chances.shape[1]) & torch.tensor(known)[:, None]
                picks = (chances + _CAUTION * ruled).argmax(1)
            else:
                picks = torch.multinomial(chances.exp(), 1, generator=generator)[:, 0]
        self.network.train(training)
        return [each.tolist() for each in picks.split(counts)]


def _ruled(batch: Batch, width: int) -> Tensor:
    """For each question and answer, whether it is that of the rules."""
    ruled = np.zeros((len(batch.answer_counts), width), bool)
    ruled[:, 1:][np.arange(width - 1) < batch.answer_counts[:, None]] = batch.codes[:, 3] == AGREED
    ruled[:, 0] = ~ruled.any(1)
    return torch.from_numpy(ruled)


def is_short(parsed: list[Sentence]) -> bool:
    return sum(len(sentence.clauses[0].keys) for sentence in parsed) <= MOST_TOKENS


def _assembled(sheet: Sheet, picks: list[int]) -> list[Act]:
    """In the rules' order. Neighbouring words with the same answer are one value."""
    chosen: list[tuple[int, Act]] = []
    spelt: list[tuple[Question, Act, int]] = []
    for question, pick in zip(sheet.questions, picks, strict=True):
        if pick and question.word is None:
            chosen.append((question.rank, question.answers[pick - 1]))
        elif pick and question.word:
            (clause, place), act = question.word, question.answers[pick - 1]
            first, last, end = spelt[-1] if spelt else (question, None, 0)
            goes_on = first.word and first.word[0] is clause and not any(clause.keys[end:place])
            if last and goes_on and last.slot == act.slot:
                spelt[-1] = first, last, place + 1
            else:
                spelt.append((question, act, place + 1))
    for first, act, end in spelt:
        assert first.word
        said = replace(act, value=first.word[0].text(first.word[1], end))
        chosen = [each for each in chosen if not _is_part(each[1], said)] + [(first.rank, said)]
    acts = distinct([act for _, act in sorted(chosen, key=lambda each: each[0])])
    detailed = {(act.intent, act.service) for act in acts if act.slot}
    bare = (Intent.NOOFFER, Intent.FAILED, Intent.AFFIRM)
    return [
        x for x in acts if x.slot or x.intent not in bare or (x.intent, x.service) not in detailed
    ]


def _is_part(act: Act, said: Act) -> bool:
    return act.slot == said.slot and bool(act.value) and squash(act.value) in squash(said.value)
