"""Networks that reply to a turn's words and facts: directly, or through a latent action."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import UtteranceEncoder, word_embedding
from duologue.nn.sequences.latents import Categorical, CategoricalHead, Gaussian, GaussianHead
from duologue.nn.sequences.words import PAD

Size = Annotated[int, Field(ge=2, le=2048)]
Belief = Categorical | Gaussian


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: Size = 192
    embedding: Size = 96


@dataclass(frozen=True, kw_only=True)
class LatentShape(Shape):
    latent: Literal["categorical", "gaussian"] = "categorical"
    variables: Annotated[int, Field(ge=1, le=256)] = 10
    classes: Annotated[int, Field(ge=2, le=256)] = 20
    """Of each variable. A Gaussian action has `variables` times `classes` dimensions."""


class Turns(NamedTuple):
    words: Padded
    """For each turn the last reply, and then what the user has said."""
    facts: Tensor
    """`[turn, fact]`, padded."""


class Summary(nn.Module):
    """Facts start with no weight, so those that a corpus never has do nothing until they learn."""

    def __init__(self, width: int, facts: int, dropout: float) -> None:
        super().__init__()
        self.facts, self.words = nn.Embedding(facts, width, PAD), nn.Linear(2 * width, width)
        self.deeper = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)
        nn.init.zeros_(self.facts.weight)

    def forward(self, read: Tensor, facts: Tensor) -> Tensor:
        mixed = (self.words(self.dropout(read)) + self.facts(facts).sum(1)).relu()
        return self.norm(mixed + self.deeper(mixed))


class Responder(nn.Module):
    decoder: Decoder

    def __init__(self, shape: Shape, words: int, facts: int, dropout: float) -> None:
        super().__init__()
        self.embedding = word_embedding(words, shape.embedding)
        self.encoder = UtteranceEncoder(self.embedding, shape.width, dropout)
        self.summary = Summary(shape.width, facts, dropout)

    def read(self, turns: Turns) -> Tensor:
        return self.encoder(turns.words).vectors.reshape(len(turns.facts), -1)

    def summarise(self, turns: Turns) -> Tensor:
        return self.summary(self.read(turns), turns.facts)

    def likeliest(self, turns: Turns) -> Given:
        """What the decoder writes its reply from."""
        raise NotImplementedError


class Direct(Responder):
    def __init__(self, shape: Shape, words: int, facts: int, dropout: float = 0.0) -> None:
        super().__init__(shape, words, facts, dropout)
        self.decoder = Decoder(self.embedding, shape.width, shape.width, dropout=dropout)

    def likeliest(self, turns: Turns) -> Given:
        return Given(self.summarise(turns))


class Latent(Responder):
    """The decoder sees nothing but the action, so a policy can change while its language stays."""

    def __init__(self, shape: LatentShape, words: int, facts: int, dropout: float = 0.0) -> None:
        super().__init__(shape, words, facts, dropout)
        width, size, categorical = shape.width, shape.embedding, shape.latent == "categorical"
        self.policy, self.posterior = _head(shape), _head(shape)
        self.reply_encoder = UtteranceEncoder(word_embedding(words, size), width, dropout)
        self.meanings = nn.Parameter(torch.randn(shape.variables, shape.classes, size) / 2)
        memory = size if categorical else 0
        self.decoder = Decoder(self.embedding, width, size, memory=memory, dropout=dropout)

    def choices(self, turns: Turns) -> Belief:
        return self.policy(self.summarise(turns))

    def recognise(self, replies: Padded, summary: Tensor | float = 0.0) -> Belief:
        """Which action a reply stands for."""
        return self.posterior(self.reply_encoder(replies).vectors + summary)

    def given(self, actions: Tensor) -> Given:
        """The decoder attends to the meanings of a categorical action's variables."""
        variables, classes, _ = self.meanings.shape
        if actions.ndim == 2:
            return Given(actions @ self.meanings.flatten(0, 1) * (variables * classes) ** -0.5)
        cells = torch.einsum("tvc,vcs->tvs", actions, self.meanings)
        return Given(cells.sum(1) * variables**-0.5, cells)

    def likeliest(self, turns: Turns) -> Given:
        return self.given(self.choices(turns).mode())


def _head(shape: LatentShape) -> CategoricalHead | GaussianHead:
    if shape.latent == "gaussian":
        return GaussianHead(shape.width, shape.variables * shape.classes)
    return CategoricalHead(shape.width, shape.variables, shape.classes)
