"""Numbers as a caller in Python may give them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np

from duologue.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")


def plain_numbers(function: Callable[P, R]) -> Callable[P, R]:
    """Let it take NumPy's scalars, and 1e5 for an `int`. Neither could be stored as it is."""
    signature = inspect.signature(function)
    whole = {name for name, x in signature.parameters.items() if x.annotation in (int, int | None)}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(*args, **kwargs)
        for name, given in bound.arguments.items():
            value = given.item() if isinstance(given, np.generic) else given
            if name in whole and value is not None:
                if not isinstance(value, int | float) or value % 1:
                    raise InputError(f"{name} must be a whole number, not {value!r}")
                value = int(value)
            bound.arguments[name] = value
        return function(*bound.args, **bound.kwargs)

    return call
