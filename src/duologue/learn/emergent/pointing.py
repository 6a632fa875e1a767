"""The referential game: a speaker tells a listener which of two like objects it means."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import logsigmoid

from duologue.engine.records import Ints
from duologue.learn.emergent.objects import Objects, Subject
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.speakers import Players, Pretrained, preference

MOST_WORDS = 24
_RIVALS = 8
"""The distractor is the likest of so many other objects."""


@dataclass(frozen=True, kw_only=True)
class Speaking(Subject):
    speaker: Literal["reward", "language", "fine-tune", "tied", "both", "rerank"] = "rerank"
    candidates: Annotated[int, Field(ge=2, le=256)] = 8
    """How many captions the reranker chooses from."""


class Scenes(NamedTuple):
    targets: Tensor
    distractors: Tensor

    @classmethod
    def draw(
        cls, cells: Ints, targets: Ints, random: np.random.Generator, device: torch.device
    ) -> "Scenes":
        """`targets` are places in `cells`."""
        offsets = random.integers(1, len(cells), (len(targets), _RIVALS))
        rivals = cells[(targets[:, None] + offsets) % len(cells)]
        likest = (rivals == cells[targets, None]).sum(2).argmax(1)
        pairs = cells[targets], rivals[np.arange(len(targets)), likest]
        return cls(*(torch.from_numpy(each).to(device) for each in pairs))

    def repeated(self, copies: int) -> "Scenes":
        return Scenes(*(each.repeat_interleave(copies, 0) for each in self))


class Pointing:
    def __init__(
        self, objects: Objects, vocabulary: Vocabulary, speaking: Speaking, device: torch.device
    ) -> None:
        self.objects, self.vocabulary = objects, vocabulary
        self.speaking, self.device = speaking, device
        self.pretrained = Pretrained(len(vocabulary), len(objects.values)).to(device)
        self.players = Players(len(vocabulary), len(objects.values)).to(device)

    def sample(self, scenes: Scenes, generator: torch.Generator) -> Padded:
        return self.players.speaker.say(*scenes, MOST_WORDS, generator)

    def rank(self, scenes: Scenes, generator: torch.Generator) -> tuple[Padded, Tensor]:
        """Captions for each scene, side by side, and the log-probability of saying each.

        It is a noisy channel. The speaker models a listener who asks which object the captioner
        would sooner say this of, and the reward trains a correction to that model. From the reward
        alone, ranker and listener would agree on a code in the choice of phrasing.
        """
        each = scenes.repeated(self.speaking.candidates)
        captions = self.sample(each, generator)
        with torch.no_grad():
            fit, misfit = (self.pretrained.captioner(captions, rows).sum(1) for rows in each)
        understood = logsigmoid(fit - misfit + preference(self.players.ranker(captions), *each))
        return captions, understood.view(len(scenes.targets), -1).log_softmax(1)

    def speak(self, scenes: Scenes, generator: torch.Generator) -> Padded:
        if self.speaking.speaker != "rerank":
            return self.sample(scenes, generator)
        captions, ranks = self.rank(scenes, generator)
        return chosen(captions, ranks.argmax(1, keepdim=True))


def chosen(captions: Padded, picks: Tensor) -> Padded:
    """`picks` is `[scene, pick]`: places among each scene's captions."""
    firsts = np.arange(len(picks)) * (len(captions) // len(picks))
    return captions.take((firsts[:, None] + picks.numpy(force=True)).ravel())
