"""Speakers and listeners of words about a table's rows. A row is the numbers of its values."""

import torch
from torch import Tensor, nn

from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import UtteranceEncoder, word_embedding
from duologue.nn.sequences.search import generate, unsayable

_EMBEDDING, _WIDTH = 32, 64


class Speaker(nn.Module):
    """A captioner, which can learn to heed what sets the target apart from the distractor."""

    banned: Tensor

    def __init__(self, words: int, values: int) -> None:
        super().__init__()
        self.values = nn.Embedding(values, _WIDTH)
        self.contrasts = nn.Parameter(torch.zeros(values, _WIDTH))
        self.decoder = Decoder(word_embedding(words, _EMBEDDING), _WIDTH, _WIDTH)
        self.register_buffer("banned", unsayable(words, "cpu"), persistent=False)

    def given(self, targets: Tensor, distractors: Tensor | None = None) -> Given:
        parts = self.values(targets)
        if distractors is not None:
            contrasts = nn.functional.embedding(targets, self.contrasts)
            parts = parts + contrasts * (targets != distractors)[..., None]
        return Given(parts.sum(1) * targets.shape[1] ** -0.5, banned=self.banned)

    def forward(self, words: Padded, targets: Tensor, distractors: Tensor | None = None) -> Tensor:
        """The `[row, place]` log-probabilities of these words."""
        return self.decoder(self.given(targets, distractors), words)

    def say(
        self, targets: Tensor, distractors: Tensor, most: int, generator: torch.Generator
    ) -> Padded:
        return generate(self.decoder, self.given(targets, distractors), most, generator=generator)


class LanguageModel(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.decoder = Decoder(word_embedding(words, _EMBEDDING), _WIDTH, 1)

    def forward(self, words: Padded) -> Tensor:
        """The negative log-likelihood of each row."""
        return self.decoder.loss(Given(torch.zeros(len(words), 1, device=words.ids.device)), words)


class Listener(nn.Module):
    def __init__(self, words: int, values: int) -> None:
        super().__init__()
        self.encoder = UtteranceEncoder(word_embedding(words, _EMBEDDING), _WIDTH)
        self.values = nn.Linear(_WIDTH, values)

    def forward(self, words: Padded) -> Tensor:
        """A score for each value."""
        return self.values(self.encoder(words).vectors)


def preference(scores: Tensor, targets: Tensor, distractors: Tensor) -> Tensor:
    """By how much the target's values outscore the distractor's."""
    return (scores.gather(1, targets) - scores.gather(1, distractors)).sum(1)


class Pretrained(nn.Module):
    """All that learns from captions alone. The judges share no weights with the captioner."""

    def __init__(self, words: int, values: int) -> None:
        super().__init__()
        self.captioner = Speaker(words, values)
        self.language = LanguageModel(words)
        self.reader = Listener(words, values)


class Players(nn.Module):
    """All that learns from the game."""

    def __init__(self, words: int, values: int) -> None:
        super().__init__()
        self.speaker = Speaker(words, values)
        self.ranker = Listener(words, values)
        self.listener = Listener(words, values)
