"""Low-rank adapters (Hu et al. 2021): tuning a pretrained network without changing its weights."""

import torch
from torch import Tensor, nn

from duologue.nn.hardware import WIDE, low_precision


class Adapter(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.down = nn.Linear(layer.in_features, rank, bias=False, device=layer.weight.device)
        self.up = nn.Linear(rank, layer.out_features, bias=False, device=layer.weight.device)
        nn.init.zeros_(self.up.weight)
        layer.register_forward_hook(self._add)

    def _add(self, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        return output + self.up(self.dropout(self.down(inputs[0])))


class Adapters(nn.ModuleList):
    """One for each linear layer of a network, which is frozen. Run it under `low_precision`."""

    def __init__(self, network: nn.Module, rank: int, dropout: float = 0.0) -> None:
        layers = [
            each for each in network.requires_grad_(False).modules() if type(each) is nn.Linear
        ]
        super().__init__(Adapter(layer, rank, dropout) for layer in layers)
        for layer in layers:
            with low_precision(layer.weight.device, WIDE):
                if torch.is_autocast_enabled("cpu"):  # so that it is not cast at every call
                    layer.weight = nn.Parameter(layer.weight.bfloat16(), requires_grad=False)
