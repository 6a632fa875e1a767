"""System policies: a choice of main move, and one of move for each slot."""

import zlib
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.domain.schema import Domain
from duologue.engine.features import DIALOGUE_FEATURES, SLOT_FEATURES
from duologue.engine.moves import MAIN_MOVES, SLOT_MOVES
from duologue.engine.observing import Observation
from duologue.nn.choices import IMPOSSIBLE, Choices

HINTS = 64
_RETICENCE = 3.0
"""The initial logit of saying nothing about a slot; without it, first replies are a flood."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    network: Literal["slots", "flat"] = "slots"
    """`slots` shares its weights across slots and runs on any domain; `flat` is the papers' MLP."""
    width: Annotated[int, Field(ge=4, le=4096)] = 96
    slot_width: Annotated[int, Field(ge=4, le=1024)] = 32


class View(NamedTuple):
    """An `Observation` as tensors, with each mask as what it adds to the logits."""

    slots: Tensor
    whole: Tensor
    service: Tensor
    main_mask: Tensor
    slot_mask: Tensor
    hints: Tensor | None = None
    """What the user sees. Only a centralised agent is given that."""

    @classmethod
    def of(cls, observation: Observation, device: torch.device) -> "View":
        masks = (np.multiply(~mask, IMPOSSIBLE, dtype=np.float32) for mask in observation[3:])
        return cls(*(torch.from_numpy(array).to(device) for array in (*observation[:3], *masks)))


class Policy(nn.Module):
    """Returns its choices, main and by slot, and a summary of the dialogue for a critic to read."""

    main_head: nn.Linear

    def __init__(self) -> None:
        super().__init__()
        self.hint = nn.Parameter(torch.zeros(HINTS, DIALOGUE_FEATURES))

    def forward(self, view: View) -> tuple[Choices, Tensor]:
        if view.hints is not None:
            view = view._replace(whole=view.whole + view.hints @ self.hint)
        summary, slot_logits = self.read(view)
        main_logits = self.main_head(summary).T
        masked = main_logits + view.main_mask, slot_logits + view.slot_mask
        return Choices(tuple(logits.log_softmax(0) for logits in masked), len(summary)), summary

    def read(self, view: View) -> tuple[Tensor, Tensor]:
        raise NotImplementedError


class SlotPolicy(Policy):
    """Encodes each slot alike, pools them into a summary, and decides each slot in its light."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.encode = nn.Linear(SLOT_FEATURES, shape.slot_width, bias=False)  # padding stays zero
        self.summarise = two_layers(shape.slot_width + DIALOGUE_FEATURES, shape.width)
        self.broadcast = nn.Linear(shape.width, shape.slot_width)
        self.main_head = _quiet_head(shape.width, len(MAIN_MOVES), 0)
        self.slot_head = _quiet_head(shape.slot_width, len(SLOT_MOVES), 1)

    def read(self, view: View) -> tuple[Tensor, Tensor]:
        count, width, _ = view.slots.shape
        codes = self.encode(view.slots).relu_()
        pooled = codes.sum(1).log1p()  # so that a service of many slots looks like one of few
        summary = self.summarise(torch.cat([pooled, view.whole], 1))
        hidden = (codes + self.broadcast(summary)[:, None]).relu_().flatten(0, 1)
        logits = torch.addmm(self.slot_head.bias[:, None], self.slot_head.weight, hidden.T)
        return summary, logits.view(-1, count, width)


class FlatPolicy(Policy):
    """Reads a reshape of the same view, and so is tied to one domain's services and slots."""

    layout: Tensor

    def __init__(self, shape: Shape, domain: Domain) -> None:
        super().__init__()
        names = [(service.name, *service.slots) for service in domain.services.values()]
        slots = max(map(len, names)) - 1
        self.register_buffer("layout", torch.tensor([zlib.crc32(repr(names).encode())]))
        self.services = len(names)
        inputs = slots * SLOT_FEATURES + DIALOGUE_FEATURES + self.services
        self.summarise = two_layers(inputs, shape.width)
        self.main_head = _quiet_head(shape.width, len(MAIN_MOVES), 0)
        self.slot_head = _quiet_head(shape.width, len(SLOT_MOVES) * slots, slots)

    def read(self, view: View) -> tuple[Tensor, Tensor]:
        service = nn.functional.one_hot(view.service, self.services)
        summary = self.summarise(torch.cat([view.slots.flatten(1), view.whole, service], 1))
        logits = self.slot_head(summary).view(len(summary), len(SLOT_MOVES), -1)
        return summary, logits.transpose(0, 1)


def make_policy(shape: Shape, domain: Domain) -> Policy:
    return FlatPolicy(shape, domain) if shape.network == "flat" else SlotPolicy(shape)


def two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(True), nn.Linear(width, width), nn.ReLU(True)
    )


def _quiet_head(inputs: int, outputs: int, silent: int) -> nn.Linear:
    """Nearly indifferent at first, but for the first `silent` outputs, which say nothing."""
    head = nn.Linear(inputs, outputs)
    with torch.no_grad():
        head.weight *= 0.1
        head.bias.zero_()[:silent] = _RETICENCE
    return head
