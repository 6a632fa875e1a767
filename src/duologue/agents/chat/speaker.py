"""A chat model whose chances can be read, and so can be scored and tuned."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import count
from math import exp
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from duologue.agents.chat import History
from duologue.nn.hardware import WIDE, seeded, using_threads
from duologue.runs.folder import Arrays
from duologue.runs.hardware import Hardware

PREFIX = "chat."
MEMORY = 8
"""How many utterances a reply is chosen from."""
_BATCH = 256

Line = tuple[int, ...]
"""An utterance in the model's own tokens, with the one that ends it."""
Lines = Sequence[Line]


class Options(NamedTuple):
    """What could be said in each token's place. Both are `[token, option]`, reply after reply."""

    chances: Tensor
    """Log-probabilities."""
    words: Tensor

    @classmethod
    def among(cls, chances: Tensor, words: Tensor | int) -> Self:
        """These words, or so many of the likeliest, given the chance of every word."""
        if isinstance(words, int):
            return cls(*chances.topk(min(words, chances.shape[1])))
        return cls(chances.gather(1, words), words)

    @classmethod
    def joined(cls, parts: Iterable[tuple[Tensor, Tensor]]) -> Self:
        return cls(*map(torch.cat, zip(*parts, strict=True)))


class Speaker(nn.Module):
    """Where there are several replies for each history, they lie side by side."""

    draws_latents = True
    """Tuning fixes any latent variable at its prior's mean, so that words are the only choices."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def token_count(self) -> int:
        raise NotImplementedError

    def encode(self, text: str) -> Line:
        raise NotImplementedError

    def decode(self, line: Line) -> str:
        raise NotImplementedError

    def sample(
        self,
        histories: Sequence[Lines],
        copies: int = 1,
        temperature: float = 1.0,
        prefixes: Lines | None = None,
    ) -> list[Line]:
        """Each reply starts with its history's prefix, if there are any."""
        raise NotImplementedError

    def score(self, histories: Sequence[Lines], replies: Lines) -> Tensor:
        """The `[reply, place]` log-probabilities, with zero after each reply's end."""
        raise NotImplementedError

    def options(self, histories: Sequence[Lines], replies: Lines, words: Tensor | int) -> Options:
        """At each token of the replies: these words, or so many of the likeliest."""
        raise NotImplementedError

    def vectors(self, lines: Lines) -> Tensor:
        raise NotImplementedError

    def word_count(self, line: Line) -> int:
        """With its end."""
        raise NotImplementedError

    def outline(self) -> Arrays:
        """What a run folder needs besides the tuned weights, to make it again."""
        return {}

    def surprise(self, talks: Sequence[Lines]) -> tuple[Tensor, Tensor | None]:
        """Each utterance's negative log-likelihood and, if there is a latent variable, its KL."""
        histories = [talk[:place] for talk in talks for place in range(len(talk))]
        return -self.score(histories, [line for talk in talks for line in talk]).sum(1), None

    def tuned(self) -> nn.Module:
        """The weights that learn, which are those that a run folder holds."""
        named = self.named_parameters()
        return nn.ParameterDict({name.replace(".", "/"): w for name, w in named if w.requires_grad})

    def shared(self) -> list[Any]:
        """What its copies have no need to copy."""
        return [weights for weights in self.parameters() if not weights.requires_grad]

    def copy(self) -> Self:
        return deepcopy(self, {id(each): each for each in self.shared()})

    @torch.no_grad()
    def measure(self, talks: Sequence[History]) -> dict[str, float]:
        """Perplexity by the word, counting each utterance's end. With a latent it is a bound."""
        self.eval()
        coded = [[*map(self.encode, talk)] for talk in talks]
        words = sum(self.word_count(line) for talk in coded for line in talk)
        parts = [self.surprise(coded[start : start + 32]) for start in range(0, len(coded), 32)]
        loss = sum(losses.sum().item() for losses, _ in parts)
        if not (kls := [kl for _, kl in parts if kl is not None]):
            return {"perplexity": exp(loss / words)}
        kl = torch.cat(kls)
        return {"perplexity": exp((loss + kl.sum().item()) / words), "kl": kl.mean().item()}


class SpeakerChat:
    def __init__(
        self, name: str, speaker: Speaker, hardware: Hardware, seed: int, temperature: float
    ) -> None:
        self.name, self.speaker, self._temperature = name, speaker.eval(), temperature
        self._threads, self._seeds = hardware.threads, count(seed << 20)

    def reply(self, histories: Sequence[History]) -> list[str]:
        speaker, lines = self.speaker, []
        coded = [[*map(speaker.encode, history[-MEMORY:])] for history in histories]
        with using_threads(self._threads, WIDE), seeded(next(self._seeds) % 2**63, speaker.device):
            for start in range(0, len(coded), _BATCH):
                lines += speaker.sample(coded[start : start + _BATCH], 1, self._temperature)
        return [*map(speaker.decode, lines)]

    def measure(self, talks: Sequence[History]) -> dict[str, float]:
        with using_threads(self._threads, WIDE), seeded(0, self.speaker.device):
            return self.speaker.measure(talks)
