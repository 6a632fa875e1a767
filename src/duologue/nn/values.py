"""Action values over a set of like items, such as the slots of a service."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.engine.records import Ints
from duologue.nn.choices import IMPOSSIBLE
from duologue.nn.policies import two_layers


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: Annotated[int, Field(ge=4, le=4096)] = 64
    slot_width: Annotated[int, Field(ge=4, le=1024)] = 32
    compound: bool = True
    """Whether one action may speak of several slots. The papers' actions speak of one."""


class Layout(NamedTuple):
    """A state is one row: the numbers of the whole, then those of each item.

    Each part ends in a flag for each of its actions, which says whether that is allowed.
    Actions are numbered in the same order.
    """

    whole: int
    actions: int
    item: int
    item_actions: int

    def allowed(self, states: np.ndarray) -> np.ndarray:
        """`[state, action]`"""
        flags = self.items(states)[..., -self.item_actions :].reshape(len(states), -1)
        return np.concatenate([states[:, self.whole - self.actions : self.whole], flags], 1) > 0

    def items(self, states: np.ndarray) -> np.ndarray:
        """`[state, item, number]`"""
        return states[:, self.whole :].reshape(len(states), -1, self.item)


def pack(whole: np.ndarray, items: np.ndarray) -> np.ndarray:
    return np.concatenate([whole, items.reshape(len(items), -1)], 1)


class QNetwork(nn.Module):
    """Dueling (Wang et al. 2016), with its weights shared across the items."""

    def __init__(self, shape: Shape, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.encode = nn.Linear(layout.item, shape.slot_width, bias=False)  # padding stays zero
        self.summarise = two_layers(shape.slot_width + layout.whole, shape.width)
        self.heads = nn.Linear(shape.width, 1 + layout.actions + shape.slot_width)
        self.item_head = nn.Linear(shape.slot_width, layout.item_actions)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The masked advantages as `[action, state]`, and the value of each state."""
        layout = self.layout
        whole = states[:, : layout.whole]
        items = states[:, layout.whole :].reshape(len(states), -1, layout.item).contiguous()
        codes = self.encode(items).relu_()
        summary = self.summarise(torch.cat([codes.sum(1).log1p(), whole], 1))
        value, own, context = self.heads(summary).split([1, layout.actions, codes.shape[2]], 1)
        by_item = self.item_head((codes + context[:, None]).relu_()).flatten(1)
        flags = whole[:, -layout.actions :], items[..., -layout.item_actions :].flatten(1)
        barred = (1 - torch.cat(flags, 1)) * IMPOSSIBLE
        return (torch.cat([own, by_item], 1) + barred).T, value.squeeze(1)

    @torch.inference_mode()
    def best(self, states: np.ndarray) -> Ints:
        advantages, _ = self(torch.from_numpy(states).to(self.encode.weight.device))
        return advantages.argmax(0).numpy(force=True)
