"""Random streams (SplitMix64), one for each part of each dialogue."""

import numpy as np

from duologue.engine.bits import nth, size
from duologue.engine.jit import helper
from duologue.engine.records import Record

GOAL_STREAM, USER_STREAM, SYSTEM_STREAM, NOISE_STREAM, SERVICE_STREAM = range(5)

_STEP = np.int64(-0x61C8864680B583EB)
_FIRST, _SECOND = np.int64(-0x40A7B892E31B1A47), np.int64(-0x6B2FB644ECCEEE15)


class Stream(Record):
    state: int


@helper
def mix(key: int, value: int) -> int:
    """Hash `value` into `key`."""
    bits = np.int64(key) + (np.int64(value) + 1) * _STEP
    # The masks make these shifts logical ones.
    bits = (bits ^ (bits >> 30 & (1 << 34) - 1)) * _FIRST
    bits = (bits ^ (bits >> 27 & (1 << 37) - 1)) * _SECOND
    return int(bits ^ (bits >> 31 & (1 << 33) - 1))


@helper
def stream_key(seed: int, number: int, part: int) -> int:
    return mix(mix(mix(0, seed), number), part)


@helper
def uniform(stream: Stream) -> float:
    """A number from 0 up to, and never, 1."""
    stream.state = int(stream.state + _STEP)
    return (mix(stream.state, 0) & (1 << 53) - 1) * 2.0**-53


@helper
def below(stream: Stream, bound: int) -> int:
    return int(uniform(stream) * bound)


@helper
def any_of(stream: Stream, bits: int) -> int:
    """A random member of a set, or -1 if it is empty."""
    return nth(bits, below(stream, size(bits)))
