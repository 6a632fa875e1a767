"""NUS as Kreyssig et al. 2018 have it: an RNN reads goal features, and a beam search writes words.

The features are those of the act-level NUS, each with the name of its task or slot.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.users.learned import PREFIX, Scores, check_version
from duologue.agents.users.neural import over_turns
from duologue.agents.users.tokens import ECHO, FINISHED, THIS_TURN, unpack
from duologue.agents.writing_users.player import Draft, WritingUser
from duologue.agents.writing_users.scenes import Item, Scene
from duologue.domain.acts import DONTCARE, Intent
from duologue.domain.schema import Domain, Kind
from duologue.engine.players import Side
from duologue.errors import InputError
from duologue.language.delexical import PLACEHOLDER, placeholder
from duologue.language.relexical import relexicalise
from duologue.nn.hardware import find_device
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import embedded, word_embedding
from duologue.nn.sequences.search import beam_search, unsayable
from duologue.nn.sequences.words import END, UNKNOWN, Vocabulary
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

LONGEST = 40
"""Words in an utterance."""
_placeholder = lru_cache(1 << 12)(placeholder)


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: Annotated[int, Field(ge=8, le=1024, multiple_of=4)] = 96


@dataclass(frozen=True, kw_only=True)
class Manner:
    beam: Annotated[int, Field(ge=1, le=64)] = 6
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 0.5
    """Of the draw among the beam's utterances, by their mean log-probability a word."""


def name_of(domain: Domain, item: Item) -> str:
    """A slot's name is its placeholder, with the value if only a phrase can say that."""
    if item.slot and item.value and not _is_spelled(domain, item, item.value):
        return _placeholder(item.service, f"{item.slot}={item.value}")
    return _placeholder(item.service, item.slot or f"task {item.task}")


def _is_spelled(domain: Domain, item: Item, value: str) -> bool:
    return value != DONTCARE and domain.services[item.service].slots[item.slot].kind != Kind.YESNO


class Features(NamedTuple):
    """Of some turns."""

    names: Padded
    flags: Tensor
    """`[item, flag]`"""

    @classmethod
    def of(cls, names: Padded, flags: np.ndarray) -> "Features":
        return cls(names, torch.from_numpy(unpack(flags[:, None])).to(names.ids.device).float())


class WordNUS(nn.Module):
    def __init__(self, words: int, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        width = shape.width
        self.embedding = word_embedding(words, width // 2)
        self.item = nn.Sequential(
            nn.Linear(THIS_TURN + width // 2, 2 * width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(2 * width, width),
        )
        self.history = nn.GRU(width, width, batch_first=True)
        self.decoder = Decoder(self.embedding, width, 2 * width, memory=width, dropout=dropout)

    def read(self, features: Features) -> Given:
        """A code for the turn, and one for each item to attend to."""
        names = features.names
        named = embedded(self.embedding, names.flat(names.ids))
        memory = names.spread(self.item(torch.cat([features.flags, named], 1)))
        return Given(memory.relu().sum(1).log1p(), memory, names.mask)

    def loss(self, features: Features, words: Padded, lengths: list[int]) -> Tensor:
        given = self.read(features)
        states = over_turns(self.history, given.vector, lengths)
        return self.decoder.loss(given._replace(vector=torch.cat([given.vector, states], 1)), words)

    def step(self, features: Features, state: Tensor) -> tuple[Given, Tensor]:
        given = self.read(features)
        state = self.history(given.vector[:, None], state[None])[1][0]
        return given._replace(vector=torch.cat([given.vector, state], 1)), state


class NUSAuthor:
    """It gives words alone, and means whatever is read in them."""

    batch_size = 512

    def __init__(
        self, network: WordNUS, vocabulary: Vocabulary, domain: Domain, manner: Manner
    ) -> None:
        self._network, self._vocabulary = network.eval(), vocabulary
        self._domain, self._manner = domain, manner
        self.state_size = self.width = network.history.hidden_size
        self._device = network.embedding.weight.device
        blanks = [n for n, word in enumerate(vocabulary.words) if PLACEHOLDER.match(word)]
        self._banned = unsayable(len(vocabulary), self._device, *blanks)

    def draft(
        self, scenes: Sequence[Scene], state: Scores, generator: torch.Generator
    ) -> list[Draft]:
        numbers, beam = self._vocabulary.numbers, self._manner.beam
        names = [[numbers.get(name_of(self._domain, x), UNKNOWN) for x in s.items] for s in scenes]
        flags = np.array([item.flags for scene in scenes for item in scene.items])
        features = Features.of(Padded.of(names, self._device), flags)
        given, after = self._network.step(features, torch.from_numpy(state).to(self._device))
        state[:] = after.numpy(force=True)

        values = [dict(self._values(scene)) for scene in scenes]
        banned = self._banned.repeat(len(scenes), 1)
        rows = [row for row, own in enumerate(values) for _ in own]
        banned[rows, [numbers[name] for own in values for name in own]] = False
        given = given._replace(banned=banned)
        found, scores = beam_search(self._network.decoder, given, LONGEST, beam)
        waits = torch.empty_like(scores).exponential_(generator=generator)
        orders = (waits.log() - scores / self._manner.temperature).argsort(1).tolist()
        beams = found.tolist()
        return [
            Draft({}, self._texts([beams[row * beam + place] for place in order], own))
            for row, (order, own) in enumerate(zip(orders, values, strict=True))
        ]

    def _values(self, scene: Scene) -> Iterator[tuple[str, list[str]]]:
        """What each placeholder can stand for. That of the first open task comes last."""
        ranked = sorted(scene.items, key=lambda item: item.has(FINISHED))
        for item in reversed(ranked):
            value = item.value or (item.put if item.allows(ECHO) else "")
            name = _placeholder(item.service, item.slot)
            if (
                value
                and name in self._vocabulary.numbers
                and _is_spelled(self._domain, item, value)
            ):
                yield name, [value]

    def _texts(self, beam: list[list[int]], values: dict[str, list[str]]) -> Iterator[str]:
        for ids in beam:
            if END in ids:
                yield relexicalise(self._vocabulary.decode(ids), lambda x: values.get(x, ())).text

    def offer(self, side: Side, row: int, scene: Scene, text: str) -> bool:
        """Until it is time to leave, the words must be about a service, and no goodbye."""
        acts = side.understand(row, text)
        about_service = any(act.service for act in acts)
        leaves = any(act.intent == Intent.BYE for act in acts)
        if will_do := (leaves, about_service) == (scene.leaving, not scene.leaving):
            side.say_text(row, text)
        return will_do


def load_network(run: Run, dropout: float = 0.0) -> tuple[WordNUS, Vocabulary]:
    check_version(run)
    vocabulary = Vocabulary.load(run)
    network = WordNUS(len(vocabulary), saved_settings(Shape, run), dropout)
    load_arrays(network, run.load(PREFIX)[0], run.folder)
    return network, vocabulary


def load(run: Run, domain: Domain, hardware: Hardware) -> WritingUser:
    network, vocabulary = load_network(run)
    names = (
        placeholder(x.name, f"task {task}") for x in domain.services.values() for task in x.tasks
    )
    if vocabulary.numbers.keys().isdisjoint(names):
        raise InputError(
            f"{run.folder} has words only for {run.config.domain}; train nus-words on {domain.name}"
        )
    network.to(find_device(hardware.device))
    return WritingUser(
        NUSAuthor(network, vocabulary, domain, saved_settings(Manner, run)), hardware
    )
