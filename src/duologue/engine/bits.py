"""Sets of slots or tasks, held as the bits of one integer."""

from collections.abc import Iterable, Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from duologue.engine.jit import helper


def members(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first. Kernels can loop over it too.

    >>> list(members(0b10110))
    [1, 2, 4]
    """
    left = int(bits) & (1 << 64) - 1
    while left:
        yield (left & -left).bit_length() - 1
        left &= left - 1


def bits_of(positions: Iterable[int]) -> int:
    return sum(1 << position for position in set(positions))


@helper
def bit(position: int) -> int:
    """The set of one member, or the empty set for -1."""
    return 1 << position if position >= 0 else 0


@helper
def size(bits: int) -> int:
    count = 0
    for _ in members(bits):
        count += 1
    return count


@helper
def nth(bits: int, index: int) -> int:
    """The member at `index`, or -1."""
    for position in members(bits):
        if index == 0:
            return position
        index -= 1
    return -1


@helper
def first(bits: int, count: int) -> int:
    """The lowest `count` members."""
    beyond = nth(bits, max(count, 0))
    return bits if beyond == -1 else bits & (1 << beyond) - 1


# The compiled form of `members`: count trailing zeros, then clear the lowest bit.


class _Members(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_Members)
class _MembersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, manager.lookup(types.int64).get_value_type().as_pointer())


@type_callable(members)  # type: ignore[untyped-decorator]
def _type_members(context: Any) -> Any:
    return lambda bits: _Members() if isinstance(bits, types.Integer) else None


@lower_builtin(members, types.Integer)  # type: ignore[untyped-decorator]
def _start(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bits = context.cast(builder, args[0], signature.args[0], types.int64)
    return cgutils.alloca_once_value(builder, bits)


@lower_builtin("iternext", _Members)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    bits = builder.load(args[0])
    result.set_valid(cgutils.is_not_null(builder, bits))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), args[0])
