"""Experience, and the buffer that keeps the latest of it."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch

from duologue.engine.records import Ints
from duologue.runs.folder import Arrays

T = TypeVar("T", bound=tuple[np.ndarray, ...])


class Transitions(NamedTuple):
    state: np.ndarray
    action: Ints
    reward: np.ndarray
    """In units of the reward for a pass."""
    carry: np.ndarray
    """The discount on the value of `after`, which is 0 at an end."""
    after: np.ndarray
    shown: np.ndarray
    """Whether the action is one to imitate."""


def joined(parts: Sequence[T]) -> T:
    return _like(parts[0], map(np.concatenate, zip(*parts, strict=True)))


def taken(whole: T, places: Any) -> T:
    return _like(whole, (array[places] for array in whole))


def _like(model: T, arrays: Any) -> T:
    return type(model)(*arrays)


class Replay(Generic[T]):
    """It holds named tuples of arrays, whose first axis is the turn."""

    def __init__(self, kind: type[T], capacity: int) -> None:
        self._kind: Any = kind
        self._capacity, self._added = capacity, 0
        self._columns: list[np.ndarray] = []

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, turns: T) -> None:
        turns = taken(turns, slice(-self._capacity, None))
        self._columns = self._columns or [
            np.empty((self._capacity, *array.shape[1:]), array.dtype) for array in turns
        ]
        places = (self._added + np.arange(len(turns[0]))) % self._capacity
        for column, array in zip(self._columns, turns, strict=True):
            column[places] = array
        self._added += len(places)

    def sample(self, count: int, random: np.random.Generator) -> T:
        """Newer turns are likelier, since few dialogues are soon lost among the warm start's."""
        ages = (len(self) * random.random(count) ** 2).astype(np.int64)
        places = (self._added - 1 - ages) % self._capacity
        return self._kind(*(column.take(places, 0) for column in self._columns))

    def arrays(self, prefix: str, most: int | None = None) -> Arrays:
        """The latest turns, oldest first. Features need no more than half precision."""
        places = np.arange(self._added - min(len(self), most or len(self)), self._added)
        columns = (column.take(places, 0, mode="wrap") for column in self._columns)
        return {
            prefix + name: _cast(column, torch.float16) if column.ndim > 1 else column
            for name, column in zip(self._kind._fields, columns, strict=False)
        }

    def load(self, arrays: Arrays) -> None:
        if arrays:
            self.add(self._kind(*(_cast(arrays[x], torch.float32) for x in self._kind._fields)))


def _cast(array: np.ndarray, kind: torch.dtype) -> np.ndarray:
    """Of floats alone. PyTorch does it many times faster than NumPy."""
    return torch.from_numpy(array).to(kind).numpy() if array.dtype.kind == "f" else array
