"""What the neural users share: their inputs as tensors, and running them as a user."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.users.learned import PREFIX, LearnedUser, Scores, check_version
from duologue.agents.users.tokens import CHOICES, EXISTS, Tokens
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.nn.hardware import find_device, spread, using_threads
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

NETWORKS = {"nus": "nus:NUS", "vhus": "vhus:VHUS", "tus": "tus:TUS"}
_BUCKET = 128
"""Sequences of like length run together, this many at a time, so that little is padding."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: Annotated[int, Field(ge=8, le=1024, multiple_of=4)] = 48
    layers: Annotated[int, Field(ge=1, le=12)] = 2
    """Of the transformer, in TUS."""


@dataclass(frozen=True, kw_only=True)
class Manner:
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 0.5
    """Below 1, it makes its likelier choices more often than people did."""


class Inputs(NamedTuple):
    flags: Tensor
    """`[turn, token, flag]`"""
    allowed: Tensor
    """`[turn, token, choice]`"""

    @classmethod
    def of(cls, tokens: Tokens, device: torch.device) -> "Inputs":
        flags, allowed = (
            torch.from_numpy(each).to(device) for each in (tokens.flags(), tokens.allowed())
        )
        return cls(flags.float(), allowed)

    @property
    def real(self) -> Tensor:
        """Which tokens are not padding."""
        return self.flags[..., EXISTS] > 0


class UserNetwork(nn.Module):
    state_size = 0

    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()

    def loss(self, inputs: Inputs, labels: Tensor, lengths: list[int]) -> Tensor:
        """For each turn. The turns are those of whole dialogues of these lengths, in order."""
        raise NotImplementedError

    def choose(
        self, inputs: Inputs, state: Tensor, temperature: float, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Logits as `[turn, token, choice]`, and the next state."""
        raise NotImplementedError


def certain(chosen: Tensor) -> Tensor:
    """Logits that leave no doubt about these choices."""
    return nn.functional.one_hot(chosen, len(CHOICES)) * 100.0


def over_turns(
    rnn: nn.GRU, inputs: Tensor, lengths: list[int], start: Tensor | None = None
) -> Tensor:
    """Run a GRU along each dialogue's turns, which stand end to end in `inputs`."""
    padded = nn.utils.rnn.pad_sequence(list(torch.split(inputs, lengths)), batch_first=True)
    outputs, _ = rnn(padded, None if start is None else start[None])
    real = torch.arange(padded.shape[1]) < torch.tensor(lengths)[:, None]
    return outputs[real.to(outputs.device)]


def make_network(method: str, shape: Shape, dropout: float = 0.0) -> UserNetwork:
    return resolve_name(f"duologue.agents.users.{NETWORKS[method]}")(shape, dropout)


class NeuralModel:
    def __init__(self, network: UserNetwork, manner: Manner, hardware: Hardware) -> None:
        self._device, self._threads = find_device(hardware.device), hardware.threads
        self._network, self._temperature = network.to(self._device).eval(), manner.temperature
        self.state_size = network.state_size

    def scores(self, tokens: Tokens, state: Scores, seed: int) -> Scores:
        logits = np.zeros((*tokens.choices.shape, len(CHOICES)), np.float32)
        order = np.argsort(tokens.has(EXISTS).sum(1), kind="stable")
        buckets = 1 if self._device.type != "cpu" else -(-len(order) // _BUCKET)

        @torch.inference_mode()
        def score(rows: Ints) -> None:
            generator = torch.Generator(self._device).manual_seed(seed + int(rows[0]))
            inputs = Inputs.of(tokens.take(rows), self._device)
            before = torch.from_numpy(state[rows]).to(self._device)
            chosen, after = self._network.choose(inputs, before, self._temperature, generator)
            logits[rows, : chosen.shape[1]] = chosen.numpy(force=True)
            state[rows] = after.numpy(force=True)

        with using_threads(1):
            spread(score, np.array_split(order, buckets), self._threads)
        return logits


def load_network(run: Run, dropout: float = 0.0) -> UserNetwork:
    check_version(run)
    network = make_network(run.config.method, saved_settings(Shape, run), dropout)
    load_arrays(network, run.load(PREFIX)[0], run.folder)
    return network


def load(run: Run, domain: Domain, hardware: Hardware) -> LearnedUser:
    return LearnedUser(NeuralModel(load_network(run), saved_settings(Manner, run), hardware))
