"""What dialogues are played under."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isclose

from duologue.engine.codec import Codec
from duologue.engine.loop import GivenGoals
from duologue.engine.noise import ERROR_MIX
from duologue.engine.players import Player, Side, Words
from duologue.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """All that decides a dialogue, besides its number and its players."""

    codec: Codec
    """It has seen the values of the given goals."""
    seed: int = 0
    noise: float = 0.0
    """The error rate of acts or, in words, of words."""
    error_mix: tuple[float, float, float] = ERROR_MIX
    channel: Callable[["Conditions", Side, bool, Player], Words] | None = None
    """Makes an arena's words from its systems' side, whether it records, and their player."""
    refusals: bool = True
    """Whether a goal may hold a first choice that the service turns down."""
    training: bool = False
    given: GivenGoals | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.noise < 1:
            raise InputError(f"--noise is a rate from 0 to below 1, such as 0.2, not {self.noise}")
        if min(self.error_mix) < 0 or not isclose(sum(self.error_mix), 1):
            raise InputError(f"the shares of errors must add up to 1, unlike {self.error_mix}")
        if not 0 <= self.seed < 1 << 62:
            raise InputError(f"--seed must be from 0 to 2**62 - 1, not {self.seed}")
