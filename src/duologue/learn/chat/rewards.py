"""Li et al.'s (2016) rewards for a reply. Models learnt by likelihood give them, not the policy."""

from collections.abc import Sequence

import torch
from torch import Tensor

from duologue.agents.chat.speaker import Lines, Speaker
from duologue.nn.sequences.batches import Padded

_PAIRS, _FADING, _RARE = 1_048_573, 0.95, 2e-5
_LEAST_COSINE = 0.2
"""Two lines cannot be made more worthwhile by being ever less alike."""


def by_token(log_probabilities: Tensor, lines: Lines) -> Tensor:
    lengths = torch.tensor([*map(len, lines)], device=log_probabilities.device)
    return log_probabilities.sum(1) / lengths


def ease_of_answering(model: Speaker, replies: Lines, dull: Lines) -> Tensor:
    """How unlikely a dull answer is to each reply."""
    rows = {reply: row for row, reply in enumerate(dict.fromkeys(replies))}
    answers = [*dull] * len(rows)
    chances = by_token(model.score([[reply] for reply in rows], answers), answers)
    return -chances.view(len(rows), -1).mean(1)[[rows[reply] for reply in replies]]


def information_flow(model: Speaker, histories: Sequence[Lines], replies: Lines) -> Tensor:
    """How unlike each reply is to its speaker's last utterance or, at first, to the opener."""
    own = model.vectors([history[-2:][0] for history in histories])
    vectors = model.vectors(replies).view(len(own), -1, own.shape[1])
    return (
        -torch.cosine_similarity(vectors, own[:, None], 2).clamp(min=_LEAST_COSINE).log().flatten()
    )


def recall(backward: Speaker, histories: Sequence[Lines], replies: Lines) -> Tensor:
    """How well each reply tells what it answers: the backward half of the coherence reward."""
    prompts = [history[-1] for history in histories for _ in range(len(replies) // len(histories))]
    return by_token(backward.score([[reply] for reply in replies], prompts), prompts)


class Overuse:
    """How much more often the policy has lately said each pair of tokens than people do.

    This is not the paper's. Without it, one passable exchange takes over every conversation.
    """

    def __init__(self, human: Lines, device: torch.device) -> None:
        self._device, self._recent = device, torch.zeros(_PAIRS, device=device)
        self._human = torch.zeros_like(self._recent)
        for start in range(0, len(human), 4096):
            self._human += self._pairs(human[start : start + 4096])[1].bincount(minlength=_PAIRS)
        self._human /= self._human.sum()

    def __call__(self, replies: Lines) -> Tensor:
        """Count these replies in, and give each token's log-ratio less the mean of them all."""
        words, pairs = self._pairs(replies)
        self._recent = _FADING * self._recent + pairs.bincount(minlength=_PAIRS)
        ratios = (self._recent[pairs] / self._recent.sum() + _RARE) / (self._human[pairs] + _RARE)
        return words.spread(ratios.log() - ratios.log().mean())

    def _pairs(self, lines: Lines) -> tuple[Padded, Tensor]:
        words = Padded.of(lines, self._device)
        previous = torch.nn.functional.pad(words.ids[:, :-1], (1, 0), value=-1)
        return words, words.flat(previous * 100_003 + words.ids) % _PAIRS
