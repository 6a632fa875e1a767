"""Telling people's replies from a model's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from duologue.agents.chat.speaker import Lines, Speaker
from duologue.learn.supervised import descend
from duologue.nn.sequences.batches import Padded

_SIZE, _FILTERS, _SPANS = 32, 48, (1, 2, 3)
_DROPOUT = 0.25


class Discriminator(nn.Module):
    """Convolutions over the reply and over what it answers, each pooled by its maximum."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, _SIZE)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.filters = nn.ModuleList(nn.Linear(span * _SIZE, _FILTERS) for span in _SPANS)
        width = _FILTERS * len(_SPANS)
        self.verdict = nn.Sequential(
            nn.Dropout(_DROPOUT), nn.Linear(2 * width, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def forward(self, histories: Sequence[Lines], replies: Lines) -> Tensor:
        """The log-odds that a person wrote each reply. Those for one history lie side by side."""
        prompts = self._read([history[-1] if history else (0,) for history in histories])
        read = self._read(replies)
        fit = read * prompts.repeat_interleave(len(replies) // len(histories), 0)
        return self.verdict(torch.cat([read, fit], 1))[:, 0]

    def _read(self, lines: Lines) -> Tensor:
        words = Padded.of(lines, self.embedding.weight.device)
        real = words.mask[:, :, None]
        vectors = nn.functional.pad(self.embedding(words.ids) * real, (0, 0, 0, max(_SPANS) - 1))
        windows = torch.cat([vectors[:, n : n + real.shape[1]] for n in range(max(_SPANS))], 2)
        pooled = [
            (each(windows[:, :, : span * _SIZE]) * real).amax(1)
            for span, each in zip(_SPANS, self.filters, strict=True)
        ]
        return torch.cat(pooled, 1).relu()

    def lesson(
        self,
        optimiser: torch.optim.Optimizer,
        speaker: Speaker,
        histories: Sequence[Lines],
        human: Lines,
    ) -> float:
        """One update on people's replies and the speaker's. Returns its accuracy beforehand."""
        self.train()
        odds = self._pairs(speaker, histories, human)
        descend(optimiser, nn.functional.softplus(-odds).mean())
        self.eval()
        return (odds > 0).float().mean().item()

    @torch.no_grad()
    def accuracy(self, speaker: Speaker, histories: Sequence[Lines], human: Lines) -> float:
        return (self._pairs(speaker, histories, human) > 0).float().mean().item()

    def _pairs(self, speaker: Speaker, histories: Sequence[Lines], human: Lines) -> Tensor:
        """The log-odds of the right answer."""
        replies = [
            line for pair in zip(human, speaker.sample(histories), strict=True) for line in pair
        ]
        odds = self(histories, replies).view(-1, 2)
        return torch.cat([odds[:, 0], -odds[:, 1]])
