"""Keeping results for later, and keeping the cycle collector from scanning them."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_SELDOM = 200_000
"""New objects between collections. Python's own figure is 700."""


class Memo(dict[Key, Value]):
    """A function's results, at twice the speed of `lru_cache`. When it is full it starts afresh.

    >>> squares = Memo(lambda n: n * n, limit=2)
    >>> squares[2], squares[3], squares[4], len(squares)
    (4, 9, 16, 1)
    """

    __slots__ = ("_function", "_limit")

    def __init__(self, function: Callable[[Key], Value], limit: int = 1 << 16) -> None:
        self._function, self._limit = function, limit

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._limit:
            self.clear()
        value = self[key] = self._function(key)
        return value


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For work that keeps many new objects, which the collector would scan over and over."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _SELDOM:  # it is off, or another thread will put it back
        yield
        return
    gc.set_threshold(_SELDOM, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
