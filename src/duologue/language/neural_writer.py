"""A writer that has learnt to word acts (after Wen et al. 2015), with the templates behind it."""

from collections.abc import Iterator, Sequence
from math import log
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch import nn

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.delexical import PLACEHOLDER
from duologue.language.sketches import Meaning, filled, meaning_of
from duologue.language.slot_errors import SlotCheck
from duologue.language.writing.templates import TemplateWriter
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import UtteranceEncoder, word_embedding
from duologue.nn.sequences.search import beam_search, unsayable
from duologue.nn.sequences.words import END, Vocabulary
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

PREFIX = "nlg."
LONGEST = 60
"""Words in an utterance."""
_BEAM = 8
_REMEMBERED = 50_000


class ActsToWords(nn.Module):
    """A placeholder is one word to the encoder and the decoder, so attention learns to copy it."""

    def __init__(self, words: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        embedding = word_embedding(words, width // 2)
        self.encoder = UtteranceEncoder(embedding, width, dropout)
        self.decoder = Decoder(embedding, width, width, memory=width, dropout=dropout)

    def forward(self, meanings: Padded) -> Given:
        vectors, states = self.encoder(meanings)
        return Given(vectors, meanings.spread(states), meanings.mask)


class Draft(NamedTuple):
    sketch: list[str]
    score: float


class NeuralWriter:
    """It draws one of a beam's sketches that has each placeholder once and, if asked, reads back.

    Where none does, or the acts hold a name that it never learnt, the templates speak.
    """

    def __init__(
        self, network: ActsToWords, vocabulary: Vocabulary, domain: Domain, read_back: bool = True
    ) -> None:
        self.network, self.vocabulary, self.check = network.eval(), vocabulary, SlotCheck(domain)
        self.device = next(network.parameters()).device
        self.attempts = self.fallbacks = 0
        self._read_back, self._templates = read_back, TemplateWriter(domain)
        marks = [n for n, word in enumerate(vocabulary.words) if n > END and _is_mark(word)]
        self._banned = unsayable(len(vocabulary), self.device, *marks)
        self._beams: dict[tuple[str, ...], list[Draft]] = {}

    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        outlines = [
            meaning_of(self.check, speaker, acts, context)
            for acts, context in zip(meanings, contexts, strict=True)
        ]
        rows = zip(self.drafts(outlines, contexts), outlines, meanings, contexts, strict=True)
        written = []
        for (drafts, outline, acts, context), random in zip(rows, randoms, strict=True):
            said = next(self._sound(speaker, drafts, outline, acts, context, random), None)
            self.attempts, self.fallbacks = self.attempts + 1, self.fallbacks + (said is None)
            written.append(said or self._templates.write(speaker, [acts], [context], [random])[0])
        return written

    def _sound(
        self,
        speaker: Role,
        drafts: list[Draft],
        meaning: Meaning,
        acts: Sequence[Act],
        context: Context,
        random: Random,
    ) -> Iterator[Utterance]:
        """In an order that is drawn by their chances."""
        for sketch, _ in sorted(drafts, key=lambda x: log(random.expovariate(1) + 1e-9) - x.score):
            if acts and sketch and not meaning.errors(sketch):
                said = filled(self.check, sketch, meaning, acts, random)
                if not self._read_back or self.check.reads_back(speaker, said, context):
                    yield said

    def knows(self, meaning: Meaning) -> bool:
        return all(token in self.vocabulary.numbers for token in meaning.tokens)

    def given(self, meanings: Sequence[Meaning]) -> Given:
        """Each row may use its own placeholders alone."""
        ids = Padded.of([self.vocabulary.encode(each.tokens) for each in meanings], self.device)
        banned = self._banned.repeat(len(meanings), 1)
        rows = [row for row, each in enumerate(meanings) for _ in each.blanks]
        own = [self.vocabulary.numbers[name] for each in meanings for name, _ in each.blanks]
        banned[rows, own] = False
        return self.network(ids)._replace(banned=banned)

    def drafts(self, meanings: Sequence[Meaning], contexts: Sequence[Context]) -> list[list[Draft]]:
        """The best first. Most meanings come again, so their beams are kept."""
        if len(self._beams) > _REMEMBERED:
            self._beams.clear()
        new = {x.tokens: x for x in meanings if x.tokens not in self._beams and self.knows(x)}
        if new:
            with torch.inference_mode(), using_threads(1):
                given = self.given(list(new.values()))
                found, scores = beam_search(self.network.decoder, given, LONGEST, _BEAM)
            beams = zip(found.tolist(), scores.flatten().tolist(), strict=True)
            for tokens in new:
                self._beams[tokens] = [
                    Draft(self.vocabulary.decode(ids), score)
                    for ids, score in (next(beams) for _ in range(_BEAM))
                    if END in ids
                ]
        return [self._beams.get(each.tokens, []) for each in meanings]


def _is_mark(word: str) -> bool:
    return bool(PLACEHOLDER.match(word)) or (word[0] == "<" and len(word) > 1)


def load_network(run: Run, dropout: float = 0.0) -> tuple[ActsToWords, Vocabulary]:
    if not (arrays := run.load(PREFIX)[0]):
        raise InputError(
            f"{run.folder} was trained by {run.config.method}, which makes no writer; name a run "
            "of nlg"
        )
    vocabulary = Vocabulary.load(run)
    network = ActsToWords(len(vocabulary), len(arrays["decoder.first.bias"]), dropout)
    load_arrays(network, arrays, run.folder)
    return network, vocabulary


def load(run: Path, domain: Domain, hardware: Hardware, read_back: bool = True) -> NeuralWriter:
    network, vocabulary = load_network(Run(run))
    return NeuralWriter(network.to(find_device(hardware.device)), vocabulary, domain, read_back)
