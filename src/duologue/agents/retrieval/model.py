"""One memory network, or one for each intent with another that routes (Majumdar et al. 2019)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import msgspec
import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.retrieval.coding import UNLISTED, Codebook, Coded, Repertoire
from duologue.agents.retrieval.stories import Story
from duologue.agents.saved import saved_settings
from duologue.engine.records import Ints
from duologue.nn.hardware import find_device
from duologue.nn.retrieval import Ranker
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.weights import restore
from duologue.runs.folder import Arrays, Run
from duologue.runs.hardware import Hardware

PREFIX, _REPERTOIRE = "retriever.", "repertoire"
_AGES = 250
"""Older lines count as this old."""
_AT_ONCE = 256


@dataclass(frozen=True, kw_only=True)
class Shape:
    embedding: Annotated[int, Field(ge=1, le=1024)] = 64
    hops: Annotated[int, Field(ge=0, le=16)] = 3
    time: bool = True
    """Whether a line says how long ago it was written."""
    match_types: bool = False


class Retriever(nn.Module):
    def __init__(self, book: Codebook, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.book, self.shape = book, shape
        words, intents = len(book.vocabulary), len(book.repertoire.intents)
        sizes = shape.embedding, shape.hops, _AGES * shape.time
        self.experts = nn.ModuleList(
            Ranker(words, *sizes, len(book.type_names), dropout) for _ in range(intents)
        )
        self.router = Ranker(max(words, intents), *sizes, 0, dropout) if intents > 1 else None

    def to_device(self, device: torch.device) -> Self:
        self.device, encode = device, self.book.vocabulary.encode
        self._candidates = Padded.of([encode(words) for words in self.book.candidates], device)
        self._intents = Padded.of([[number] for number in range(len(self.experts))], device)
        return self.to(device)

    def losses(self, coded: Coded, questions: Ints) -> Tensor:
        """Each expert learns from its own intent's turns, and the router from all."""
        total = torch.zeros(len(questions), device=self.device)
        if self.router:
            logits = self.router(coded.take(questions, self.device), self._intents)
            total = self._surprise(logits, coded.intents[questions])
        for places, logits in self._consult(coded, questions, coded.intents[questions]):
            losses = self._surprise(logits, coded.answers[questions[places]])
            total = total.index_add(0, torch.from_numpy(places).to(self.device), losses)
        return total

    @torch.no_grad()
    def choose(self, coded: Coded, questions: Ints) -> tuple[Ints, Ints]:
        """For each question the best candidate, and the intent that it was routed to."""
        self.eval()
        chosen, routes = np.zeros((2, len(questions)), np.int64)
        for start in range(0, len(questions), _AT_ONCE):
            batch = questions[part := slice(start, start + _AT_ONCE)]
            if self.router:
                logits = self.router(coded.take(batch, self.device), self._intents)
                routes[part] = logits.numpy(force=True).argmax(1)
            for places, logits in self._consult(coded, batch, routes[part]):
                chosen[start + places] = logits.numpy(force=True).argmax(1)
        return chosen, routes

    def answer(self, stories: Sequence[Story]) -> list[tuple[str, str]]:
        """The reply and the intent for each question."""
        coded, repertoire = Coded(self.book, stories), self.book.repertoire
        chosen = zip(*self.choose(coded, np.arange(len(coded.answers))), strict=True)
        return [
            (repertoire.replies[reply][1], repertoire.intents[route]) for reply, route in chosen
        ]

    def _consult(
        self, coded: Coded, questions: Ints, routes: Ints
    ) -> Iterator[tuple[Ints, Tensor]]:
        for route in np.unique(routes).tolist():
            places = np.flatnonzero(routes == route)
            batch = coded.take(questions[places], self.device)
            yield places, self.experts[route](batch, self._candidates)

    def _surprise(self, logits: Tensor, right: Ints) -> Tensor:
        targets = torch.from_numpy(right).to(self.device)
        return nn.functional.cross_entropy(logits, targets, ignore_index=UNLISTED, reduction="none")

    def repertoire_arrays(self) -> Arrays:
        return {_REPERTOIRE: np.frombuffer(msgspec.json.encode(self.book.repertoire), np.uint8)}


def load_codebook(run: Run) -> Codebook:
    stored = run.load(_REPERTOIRE)[0][""].tobytes()
    return Codebook(msgspec.json.decode(stored, type=Repertoire), Vocabulary.load(run))


def load_retriever(run: Run, hardware: Hardware) -> Retriever:
    retriever = Retriever(load_codebook(run), saved_settings(Shape, run))
    restore(run, {PREFIX: retriever})
    return retriever.to_device(find_device(hardware.device))
