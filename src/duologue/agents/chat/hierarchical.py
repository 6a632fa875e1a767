"""HRED (Serban et al. 2016) and, with a latent variable for each utterance, VHRED (2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.chat.speaker import MEMORY, Line, Lines, Options, Speaker
from duologue.engine.records import Ints
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import ContextEncoder, word_embedding
from duologue.nn.sequences.latents import GaussianHead
from duologue.nn.sequences.search import generate, unsayable
from duologue.nn.sequences.words import Vocabulary, detokenise, tokenise
from duologue.runs.folder import Arrays

SHAPE = "shape"
_BLOCK = 128
"""So many tokens' chances of every word stay in the cache."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    embedding: Annotated[int, Field(ge=2, le=2048)] = 128
    width: Annotated[int, Field(ge=2, le=4096)] = 256
    length: Annotated[int, Field(ge=2, le=512)] = 40
    """An utterance is cut after this many tokens."""
    context: bool = True
    """Without it, the decoder is a plain language model."""
    latent: Annotated[int, Field(ge=0, le=1024)] = 0


class Hierarchical(Speaker):
    def __init__(
        self, shape: Shape, vocabulary: Vocabulary, dropout: float = 0.0, word_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.shape, self.vocabulary, width = shape, vocabulary, shape.width
        embedding = word_embedding(len(vocabulary), shape.embedding)
        self.encoder = ContextEncoder(embedding, width, dropout)
        self.decoder = Decoder(embedding, width, width, dropout=dropout, word_dropout=word_dropout)
        if shape.latent:
            self.prior = GaussianHead(width, shape.latent)
            self.posterior = GaussianHead(2 * width, shape.latent)
            self.lift = nn.Linear(shape.latent, width)

    @property
    def token_count(self) -> int:
        return len(self.vocabulary)

    def encode(self, text: str) -> Line:
        return tuple(self.vocabulary.encode(tokenise(text))[: self.shape.length])

    def decode(self, line: Line) -> str:
        return detokenise(self.vocabulary.decode(line), capitals=True)

    def word_count(self, line: Line) -> int:
        return len(line)

    def losses(self, words: Padded, counts: Ints) -> tuple[Tensor, Tensor | None]:
        """As `surprise`, for conversations that lie end to end."""
        context = torch.zeros(len(words), self.shape.width, device=self.device)
        if self.shape.context or self.shape.latent:
            read = self.encoder(words, counts)
            context = read.before if self.shape.context else context
        if not self.shape.latent:
            return self.decoder.loss(Given(context), words), None
        posterior = self.posterior(torch.cat([context, read.utterances], 1))
        given = Given(context + self.lift(posterior.sample()))
        return self.decoder.loss(given, words), posterior.kl(self.prior(context))

    def surprise(self, talks: Sequence[Lines]) -> tuple[Tensor, Tensor | None]:
        words = Padded.of([line for talk in talks for line in talk], self.device)
        return self.losses(words, np.array([*map(len, talks)]))

    @torch.no_grad()
    def sample(
        self,
        histories: Sequence[Lines],
        copies: int = 1,
        temperature: float = 1.0,
        prefixes: Lines | None = None,
    ) -> list[Line]:
        banned = unsayable(self.token_count, self.device)
        lines = generate(
            self.decoder,
            Given(self._context(histories, self.draws_latents), banned=banned),
            self.shape.length,
            temperature=temperature,
            copies=copies,
            prefix=Padded.of(prefixes, self.device) if prefixes else None,
        )
        return [*map(tuple, lines.tolist())]

    def score(self, histories: Sequence[Lines], replies: Lines) -> Tensor:
        return self.decoder(*self._answered(histories, replies))

    def options(self, histories: Sequence[Lines], replies: Lines, words: Tensor | int) -> Options:
        features = self.decoder.features(*self._answered(histories, replies))
        return Options.joined(
            Options.among(
                self.decoder.softmax(features[first : first + _BLOCK]),
                words if isinstance(words, int) else words[first : first + _BLOCK],
            )
            for first in range(0, len(features), _BLOCK)
        )

    def _answered(self, histories: Sequence[Lines], replies: Lines) -> tuple[Given, Padded]:
        copies = len(replies) // len(histories)
        context = self._context(histories, False).repeat_interleave(copies, 0)
        return Given(context), Padded.of(replies, self.device)

    def vectors(self, lines: Lines) -> Tensor:
        return self.encoder.utterances(Padded.of(lines, self.device)).vectors

    def _context(self, histories: Sequence[Lines], draw: bool) -> Tensor:
        """An utterance that several histories share is read once."""
        context = torch.zeros(len(histories), self.shape.width, device=self.device)
        known: dict[Line, int] = {}
        order = [known.setdefault(line, len(known)) for h in histories for line in h[-MEMORY:]]
        if self.shape.context and order:
            counts = np.minimum([*map(len, histories)], MEMORY)
            vectors = self.vectors(list(known))[torch.tensor(order, device=self.device)]
            after = torch.cat([context[:1], self.encoder.over(vectors, counts)])
            context = after[torch.from_numpy(np.cumsum(counts) * (counts > 0)).to(self.device)]
        if self.shape.latent:
            prior = self.prior(context)
            return context + self.lift(prior.sample() if draw else prior.mode())
        return context

    def tuned(self) -> nn.Module:
        return self

    def outline(self) -> Arrays:
        shape = np.frombuffer(msgspec.json.encode(self.shape), np.uint8)
        return {SHAPE: shape} | self.vocabulary.arrays()
