"""Fixed-size records, declared as annotated classes.

A kernel gets a record as one pointer, with no reference counting, and mypy checks its fields.
The classes are never called: their instances are elements of NumPy structured arrays.
"""

import struct
from collections.abc import Callable, Iterable
from functools import cache
from inspect import get_annotations
from itertools import starmap
from operator import itemgetter
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Protocol,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bytes = NDArray[np.uint8]

if TYPE_CHECKING:
    _Element = object
else:
    _Element = np.void


class Record(_Element):
    """A field is a scalar, a record, or `Annotated[array type, length]`."""

    def __init_subclass__(cls) -> None:
        for name in get_annotations(cls):
            setattr(cls, name, _field(name))


def _field(name: str) -> property:
    """Python reads these many times faster than the attributes of NumPy's own `record`."""

    def write(record: Any, value: Any) -> None:
        record[name] = value

    return property(itemgetter(name), write)


class Rows(Protocol[T]):
    """An array of records."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __len__(self) -> int: ...


def _dtype_of(kind: Any) -> np.dtype[Any]:
    if get_origin(kind) is Annotated:
        inner, detail = get_args(kind)
        return np.dtype((dtype_of(inner), (detail,)) if isinstance(detail, int) else detail)
    if get_origin(kind) is Rows:
        return dtype_of(get_args(kind)[0])
    if scalar := {int: "i8", Ints: "i8", float: "f8", Floats: "f8", bool: "?"}.get(kind):
        return np.dtype(scalar)
    fields = get_type_hints(kind, include_extras=True)
    padded = np.dtype([(name, dtype_of(field)) for name, field in fields.items()], align=True)
    # Numba rejects nested dtypes flagged as aligned, so keep the offsets and drop the flag.
    layout = {
        "names": list(fields),
        "formats": [padded[name] for name in fields],
        "offsets": [padded.fields[name][1] for name in fields],  # type: ignore[index]
        "itemsize": -(-padded.itemsize // 8) * 8,
    }
    return np.dtype((kind, np.dtype(layout)))  # type: ignore[call-overload]


dtype_of: Callable[[Any], np.dtype[Any]] = cache(_dtype_of)


def zeros(kind: type[Record], shape: int | tuple[int, ...]) -> Any:
    return np.zeros(shape, dtype_of(kind))


def blank(kind: type[T]) -> T:
    """One zeroed record."""
    return np.zeros(1, dtype_of(kind))[0]


def from_tuples(kind: type, rows: Iterable[tuple[Any, ...]]) -> Any:
    """An array of records of scalars. NumPy's own conversions take three times as long."""
    return np.frombuffer(bytearray().join(starmap(_layout(kind).pack, rows)), dtype_of(kind))


def as_tuples(kind: type, records: Any) -> list[Any]:
    return list(_layout(kind).iter_unpack(records.view(np.uint8)))


@cache
def _layout(kind: type) -> struct.Struct:
    dtype = dtype_of(kind)
    fields = "".join(dtype[name].char for name in get_annotations(kind))
    return struct.Struct(f"{fields}{dtype.itemsize - struct.calcsize(fields)}x")
