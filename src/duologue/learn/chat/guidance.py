"""Charges for single words, learnt without sampling. They are not in Li et al. (2016).

A reward for a whole reply cannot see that every conversation has it, so one passable script takes
over. A word's charge is known for the words not said too. The policy that pays least, less its KL
divergence from the start, is then the start's chances times `exp(-charge)`, which can be taught.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from duologue.agents.chat.speaker import Lines, Speaker
from duologue.nn.sequences.batches import Padded

_OPTIONS = 12
"""The words that are weighed at each place. The others go free, as one.

They are the policy's likeliest. Were they the start's, it could say any free word over and over.
"""
_PAIRS, _FADING, _RARE = 1_048_573, 0.95, 2e-5
_NONE = -1


class Guidance:
    """A word is charged for the pair that it makes with the one before it."""

    def __init__(
        self, start: Speaker, human: Lines, dull: Lines, overuse: float, staleness: float
    ) -> None:
        self._start, self._overuse, self._staleness = start, overuse, staleness
        self._recent = torch.zeros(_PAIRS, device=start.device)
        counts = torch.zeros_like(self._recent)
        for first in range(0, len(human), 4096):
            counts += _counted(Padded.of(human[first : first + 4096], start.device))
        self._human = counts / counts.sum()
        self._dull = _said(dull, start.device)[:, 1:].flatten()  # any reply may begin as they do

    def loss(self, policy: Speaker, histories: Sequence[Lines], replies: Lines) -> Tensor:
        """The policy's KL divergence from the start as charged, for each of its own replies."""
        chances, words = policy.options(histories, replies, _OPTIONS)
        with torch.no_grad():
            at_start = _with_the_rest(self._start.options(histories, replies, words).chances)
            wanted = (at_start - pad(self.charges(histories, replies, words), (0, 1))).log_softmax(
                1
            )
        return (wanted.exp() * (wanted - _with_the_rest(chances))).sum() / len(replies)

    def charges(self, histories: Sequence[Lines], replies: Lines, words: Tensor) -> Tensor:
        """Of these `[token, option]` words. The replies are counted in as the policy's latest."""
        said = Padded.of(replies, words.device)
        pairs = _pairs(said.flat(said.previous)[:, None], words)
        self._recent = _FADING * self._recent + _counted(said)
        ratios = (self._recent[pairs] / self._recent.sum() + _RARE) / (self._human[pairs] + _RARE)
        own = _said([history[-2:][0] for history in histories], words.device)[said.owners]
        stale = (pairs[:, :, None] == own[:, None]).any(2) | torch.isin(pairs, self._dull)
        return self._overuse * ratios.log().clamp(min=0) + self._staleness * stale


def _pairs(previous: Tensor, words: Tensor) -> Tensor:
    return (previous * 100_003 + words) % _PAIRS


def _counted(lines: Padded) -> Tensor:
    return lines.flat(_pairs(lines.previous, lines.ids)).bincount(minlength=_PAIRS)


def _said(lines: Lines, device: torch.device) -> Tensor:
    """The `[line, place]` pairs, but for each line's end: stopping repeats nothing."""
    words = Padded.of(lines, device)
    return _pairs(words.previous, words.ids).where(words.cut(words.lengths - 1).mask, _NONE)


def _with_the_rest(chances: Tensor) -> Tensor:
    rest = 1 - chances.exp().sum(1, keepdim=True)
    return torch.cat([chances, rest.clamp(min=1e-5).log()], 1)
