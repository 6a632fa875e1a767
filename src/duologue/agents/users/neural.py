"""What the neural users share: their inputs as tensors, and running them as a user."""

from dataclasses import dataclass
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.users.learned import PREFIX, LearnedUser, Scores, check_version
from duologue.agents.users.tokens import CHOICES, EXISTS, Tokens, unpack
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.nn.choices import Choices
from duologue.nn.hardware import find_device, spread, using_threads
from duologue.nn.weights import restore
from duologue.runs.folder import Run

NETWORKS = {"nus": "nus:NUS", "vhus": "vhus:VHUS", "tus": "tus:TUS", "mlp": "mlp:MLP"}
HINTS = 32
"""The size of a hint: a style, as one flag among these, or what the other side sees."""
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
    """Below 1, it makes its likelier choices more often than those that it learnt from did."""


class Inputs:
    """Tokens as tensors, made when a network first asks for them."""

    def __init__(self, tokens: Tokens, device: torch.device, hints: Tensor | None = None) -> None:
        self.tokens, self.device = tokens, device
        self.hints = (
            torch.zeros(len(tokens.words), HINTS, device=device) if hints is None else hints
        )

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @property
    def flags(self) -> Tensor:
        """`[turn, token, flag]`. It is large, and so not kept."""
        return self.tensor(unpack(self.tokens.words)).float()

    @cached_property
    def allowed(self) -> Tensor:
        """`[turn, token, choice]`"""
        return self.tensor(self.tokens.allowed())

    @cached_property
    def real(self) -> Tensor:
        """Which tokens are not padding."""
        return self.tensor(self.tokens.has(EXISTS))

    @cached_property
    def packed(self) -> tuple[Tensor, Tensor, Tensor]:
        """With no padding: this turn's `[token, flag]`, the barred `[choice, token]`, and turns."""
        real = np.nonzero(self.tokens.has(EXISTS))
        flags = unpack(self.tokens.words[real][:, :1])
        barred = np.unpackbits(~self.tokens.choices[real][None], 0, bitorder="little")
        return self.tensor(flags).float(), self.tensor(barred).float(), self.tensor(real[0].copy())

    def padded(self, packed: Tensor) -> Tensor:
        """`[token, ...]` as `[turn, token, ...]`."""
        whole = packed.new_zeros(*self.real.shape, *packed.shape[1:])
        whole[self.real] = packed
        return whole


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


class TokenPolicy(UserNetwork):
    """It decides each token apart, so reinforcement learning can tune it. Its state is its hint."""

    state_size = HINTS

    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.hint = nn.Parameter(torch.zeros(HINTS, shape.width))

    def read(self, inputs: Inputs, hint: Tensor) -> tuple[Tensor, Tensor]:
        """Masked logits as `[choice, token]` with no padding, and a summary of each turn."""
        raise NotImplementedError

    def forward(self, inputs: Inputs) -> tuple[Choices, Tensor]:
        logits, summary = self.read(inputs, inputs.hints @ self.hint)
        return Choices((logits.log_softmax(0),), len(summary), inputs.packed[2]), summary

    def loss(self, inputs: Inputs, labels: Tensor, lengths: list[int]) -> Tensor:
        return -self(inputs)[0].log_probability((labels[inputs.real],))

    def choose(
        self, inputs: Inputs, state: Tensor, temperature: float, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        return inputs.padded(self.read(inputs, state @ self.hint)[0].T / temperature), state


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


def make_network(name: str, shape: Shape, dropout: float = 0.0) -> UserNetwork:
    return resolve_name(f"duologue.agents.users.{NETWORKS[name]}")(shape, dropout)


class NeuralModel:
    def __init__(self, network: UserNetwork, temperature: float, hardware: Hardware) -> None:
        self._device, self._threads = find_device(hardware.device), hardware.threads
        self._network, self._temperature = network.to(self._device).eval(), temperature
        self.state_size = network.state_size

    def scores(self, tokens: Tokens, state: Scores, seed: int) -> Scores:
        logits = np.zeros((*tokens.choices.shape, len(CHOICES)), np.float32)
        order = np.argsort(tokens.has(EXISTS).sum(1), kind="stable")
        buckets = 1 if self._device.type != "cpu" else -(-len(order) // _BUCKET)

        @torch.inference_mode()
        def score(rows: Ints) -> None:
            generator = torch.Generator(self._device).manual_seed(seed + int(rows[0]))
            inputs = Inputs(tokens.take(rows), self._device)
            before = inputs.tensor(state[rows])
            chosen, after = self._network.choose(inputs, before, self._temperature, generator)
            logits[rows, : chosen.shape[1]] = chosen.numpy(force=True)
            state[rows] = after.numpy(force=True)

        with using_threads(1):
            spread(score, np.array_split(order, buckets), self._threads)
        return logits


@dataclass(frozen=True, kw_only=True)
class TunedShape:
    """The user's network, in a run of reinforcement learning."""

    user_network: Literal["mlp", "tus"] = "mlp"
    user_width: Annotated[int, Field(ge=8, le=1024, multiple_of=4)] = 32
    user_layers: Annotated[int, Field(ge=1, le=12)] = 2


def network_of(run: Run) -> tuple[str, Shape]:
    if run.config.method in NETWORKS:
        return run.config.method, saved_settings(Shape, run)
    tuned = saved_settings(TunedShape, run)
    return tuned.user_network, Shape(width=tuned.user_width, layers=tuned.user_layers)


def load_network(run: Run, dropout: float = 0.0) -> UserNetwork:
    check_version(run)
    network = make_network(*network_of(run), dropout)
    restore(run, {PREFIX: network})
    return network


def load_model(run: Run, hardware: Hardware) -> NeuralModel:
    return NeuralModel(load_network(run), saved_settings(Manner, run).temperature, hardware)


def load(run: Run, domain: Domain, hardware: Hardware, faithful: bool = False) -> LearnedUser:
    styles = run.config.settings.get("styles", 0)
    return LearnedUser(load_model(run, hardware), styles=styles, faithful=faithful)


load_faithful = partial(load, faithful=True)
