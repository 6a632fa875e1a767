"""An LSTM over flat sequences. On a CPU it is twice as fast as a GRU, which has no fused kernel."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from duologue.engine.records import Ints
from duologue.nn.hardware import low_precision

State = tuple[Tensor, Tensor]
"""The output and the cell, each `[row, width]`."""

_STAGE = 8


class _LSTM(nn.LSTM):
    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self.flatten_parameters()  # cuDNN wants a copy's weights in one block too


class Recurrent(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width, self.lstm = width, _LSTM(inputs, width)

    def forward(
        self, inputs: Tensor, lengths: Ints, start: State | None = None, backwards: bool = False
    ) -> Tensor:
        """The output at each of the `[token, feature]` inputs, which lie row after row."""
        device, order = inputs.device, np.argsort(-lengths, kind="stable")
        stages = _stages(lengths[order], whole=device.type != "cpu")
        cells, places = _layout(lengths, order, stages, backwards)
        first = np.resize(order, stages[0][1])
        indices = torch.from_numpy(np.concatenate([cells, places, first])).to(device)
        gather, scatter, rows = torch.split(indices, [len(cells), len(places), len(first)])
        state = start and tuple(part.index_select(0, rows)[None] for part in start)
        parts = torch.split(
            inputs.index_select(0, gather), [steps * count for steps, count in stages]
        )
        self.lstm.train(torch.is_grad_enabled())  # cuDNN has no gradient otherwise
        outputs = []
        with low_precision(device, self.width):
            for part, (steps, count) in zip(parts, stages, strict=True):
                state = state and tuple(each[:, :count] for each in state)
                output, state = self.lstm(part.view(steps, count, -1), state)
                outputs.append(output.flatten(0, 1))
        return torch.cat(outputs).index_select(0, scatter).float()

    def step(self, inputs: Tensor, state: State) -> State:
        with low_precision(inputs.device, self.width if len(inputs) >= _STAGE else 0):
            output, cell = torch.lstm_cell(inputs, state, *self.lstm.all_weights[0])
        return output.float(), cell.float()


def _stages(falling: Ints, whole: bool) -> list[tuple[int, int]]:
    """The steps and rows of each call. A CPU drops the rows that have ended between calls.

    Its sizes are rounded, since oneDNN compiles a kernel for each new shape.
    """
    if whole or falling[0] == falling[-1]:
        return [(int(falling[0]), len(falling))]
    stages, done = [], 0
    while rows := int((falling > done).sum()):
        steps = max(_STAGE, done // 32 * 16)
        stages.append((steps, -(-rows // _STAGE) * _STAGE))
        done += steps
    return stages


def _layout(
    lengths: Ints, order: Ints, stages: list[tuple[int, int]], backwards: bool
) -> tuple[Ints, Ints]:
    """The token of each cell of the stages, and the cell of each token. Spare cells get any."""
    spare = (0, _STAGE)
    starts, sizes = (
        np.pad((np.cumsum(lengths) - lengths)[order], spare),
        np.pad(lengths[order], spare),
    )
    tokens, done = [], 0
    for steps, rows in stages:
        time = np.arange(done, done := done + steps)[:, None]
        place = sizes[:rows] - 1 - time if backwards else time
        tokens.append(np.where(time < sizes[:rows], starts[:rows] + place, -1).ravel())
    cells = np.concatenate(tokens)
    places, real = np.empty(lengths.sum(), np.int64), np.flatnonzero(cells >= 0)
    places[cells[real]] = real
    return np.maximum(cells, 0), places
