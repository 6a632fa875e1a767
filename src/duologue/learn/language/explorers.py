"""A reader and a writer that draw their choices, and learn from what came of each."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from duologue.domain.acts import Act, Role
from duologue.domain.schema import Domain
from duologue.language.context import Context
from duologue.language.neural_writer import LONGEST, ActsToWords, Draft, NeuralWriter
from duologue.language.reading.trained import Sample, TrainedReader
from duologue.language.sketches import Meaning
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.reinforce import policy_gradient_loss
from duologue.nn.sequences.search import generate
from duologue.nn.sequences.words import Vocabulary

_SLOT_ERROR_COST = 1.0
"""In standard deviations of the advantage. Else it could leave every turn to the templates."""


class Explorer:
    def __init__(self, learnt: nn.Module) -> None:
        self.learnt = learnt
        self._drawn: dict[int, tuple[Context, Any]] = {}

    def note(self, context: Context, choice: Any) -> None:
        self._drawn[id(context)] = context, choice

    def take(self, contexts: Sequence[Context]) -> dict[int, Any]:
        """Each dialogue's latest choice, by its place among these. The others are forgotten."""
        drawn, self._drawn = self._drawn, {}
        return {row: drawn[id(x)][1] for row, x in enumerate(contexts) if id(x) in drawn}

    def loss(self, choices: Sequence[Any], advantages: Tensor) -> Tensor:
        raise NotImplementedError


class ExploringReader(Explorer):
    def __init__(self, reader: TrainedReader, seed: int) -> None:
        super().__init__(reader.network.eval())
        self._reader = reader
        self._generator = torch.Generator().manual_seed(seed)

    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        samples = self._reader.sample(speaker, texts, contexts, self._generator)
        for context, sample in zip(contexts, samples, strict=True):
            self.note(context, sample)
        return [sample.acts for sample in samples]

    def loss(self, choices: Sequence[Sample], advantages: Tensor) -> Tensor:
        return policy_gradient_loss(self._reader.log_probabilities(choices)[:, None], advantages)


class Wording(NamedTuple):
    meaning: Meaning
    ids: list[int]


class ExploringWriter(NeuralWriter, Explorer):
    """`tie` weighs its KL divergence from the writer that it starts as, to keep its language."""

    def __init__(
        self, network: ActsToWords, vocabulary: Vocabulary, domain: Domain, seed: int, tie: float
    ) -> None:
        NeuralWriter.__init__(self, network, vocabulary, domain, read_back=False)
        Explorer.__init__(self, network)
        self.start = NeuralWriter(deepcopy(network), vocabulary, domain, read_back=False)
        self._generator, self._tie = torch.Generator(self.device).manual_seed(seed), tie

    @torch.no_grad()
    def drafts(self, meanings: Sequence[Meaning], contexts: Sequence[Context]) -> list[list[Draft]]:
        drafts: list[list[Draft]] = [[] for _ in meanings]
        if known := [row for row, meaning in enumerate(meanings) if self.knows(meaning)]:
            given = self.given([meanings[row] for row in known])
            drawn = generate(self.network.decoder, given, LONGEST, generator=self._generator)
            for row, ids in zip(known, drawn.tolist(), strict=True):
                self.note(contexts[row], Wording(meanings[row], ids))
                drafts[row].append(Draft(self.vocabulary.decode(ids), 0.0))
        return drafts

    def loss(self, choices: Sequence[Wording], advantages: Tensor) -> Tensor:
        meanings = [each.meaning for each in choices]
        words = Padded.of([each.ids for each in choices], self.device)
        faulty = [meaning.errors(self.vocabulary.decode(ids)) > 0 for meaning, ids in choices]
        advantages = advantages - _SLOT_ERROR_COST * advantages.new_tensor(faulty)
        with torch.no_grad():
            anchor = self.start.network.decoder(self.start.given(meanings), words)
        chances = self.network.decoder(self.given(meanings), words)
        return policy_gradient_loss(chances, advantages, anchor, self._tie)
