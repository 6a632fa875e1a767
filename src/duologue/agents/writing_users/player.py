"""What users that write share: the model drafts, and code decides when the dialogue ends."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np
import torch

from duologue.agents.registry import Hardware
from duologue.agents.users.choices import speak_choices
from duologue.agents.users.learned import Scores
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import CHOICES, MAX_TOKENS, SILENT
from duologue.agents.writing_users.scenes import Scene, scenes_of
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.nn.hardware import find_device, using_threads


class Draft(NamedTuple):
    choices: Mapping[int, int]
    """By item. A model that gives words alone has none."""
    texts: Iterable[str]
    """The first that will do is said."""


class Author(Protocol):
    state_size: int
    width: int
    batch_size: int

    def draft(
        self, scenes: Sequence[Scene], state: Scores, generator: torch.Generator
    ) -> list[Draft]:
        """It updates `state[dialogue]` in place."""

    def offer(self, side: Side, row: int, scene: Scene, text: str) -> bool:
        """Say the text if it will do. The row holds the acts that are otherwise worded for it."""


class WritingUser:
    """Where no draft will do, the channel's writer words its acts, or one that the goal needs."""

    in_words = True

    def __init__(self, author: Author, hardware: Hardware) -> None:
        self._author, self.batch_size = author, author.batch_size
        self._device, self._threads = find_device(hardware.device), hardware.threads
        self._batches: WeakKeyDictionary[Side, tuple[Tokeniser, Scores]] = WeakKeyDictionary()

    def reset(self, side: Side, rows: Ints) -> None:
        if side not in self._batches:
            states = np.zeros((len(side.views), self._author.state_size), np.float32)
            self._batches[side] = Tokeniser(side), states
        tokeniser, states = self._batches[side]
        tokeniser.reset(rows)
        states[rows] = 0

    def act(self, side: Side, rows: Ints) -> None:
        for part in np.array_split(rows, -(-len(rows) // self.batch_size)):
            self._speak(side, part)

    def _speak(self, side: Side, rows: Ints) -> None:
        tokeniser, states = self._batches[side]
        shape = tokeniser.read(rows).choices.shape
        scenes, state = scenes_of(side, tokeniser, rows), states[rows]
        seed = int(side.views["seat"]["stream"]["state"][rows[0]]) + int(side.turns[rows[0]])
        generator = torch.Generator(self._device).manual_seed(seed % (1 << 62))
        with torch.inference_mode(), using_threads(self._threads, self._author.width):
            drafts = self._author.draft(scenes, state, generator)
        states[rows] = state
        chosen = np.full(shape, SILENT)
        for own, draft in zip(chosen, drafts, strict=True):
            own[list(draft.choices)] = list(draft.choices.values())
        certain = 100 * np.eye(len(CHOICES), dtype=np.float32)[chosen]
        speak_choices(side.world, side.views, tokeniser.recalls, rows, certain, True)
        for row, scene, draft in zip(rows.tolist(), scenes, drafts, strict=True):
            if tokeniser.recalls["overflowed"][row]:
                side.fail(row, f"a learned user follows at most {MAX_TOKENS} tasks and slots")
                continue
            for text in draft.texts:
                if self._author.offer(side, row, scene, text):
                    break
