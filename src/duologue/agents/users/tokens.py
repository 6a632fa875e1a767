"""A user's view as a sequence of tokens: one for each task, and each slot, that is in play.

A token is two 64-bit words of flags: what it is, how it stands now, and how it stood in the two
turns before. Services and slots are numbered afresh in each dialogue, so no flag names one.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.bits import bits_of
from duologue.engine.records import Bytes, Ints, Record, Rows
from duologue.engine.views import MAX_TOPICS

VERSION = 1
MAX_TOKENS = 128
FLAGS, THIS_TURN = 128, 64
SERVICE_NUMBERS, SLOT_NUMBERS = 6, 8

# What a token is: the low half of its first word.
EXISTS, IS_TASK, IN_TRANSACTION, IS_NAME, IS_REQUIRED, OPENING, ALL_STATED, OUTSIDE_GOAL = range(8)
SERVICE_NUMBER = 8
SLOT_NUMBER = SERVICE_NUMBER + SERVICE_NUMBERS
LEFT_TO_STATE = SLOT_NUMBER + SLOT_NUMBERS  # four flags: more than 0, 1, 2, 3
LEFT_TO_ASK = LEFT_TO_STATE + 4  # three flags
# How its slot stands: the high half.
HAS_VALUE, IS_WANTED_FACT, STATED, MISSTATED, WAIVED, TOLD, CONTRADICTED, TO_STATE = range(32, 40)
TO_ASK, ASKED, JUST_RAISED, UNSETTLED = range(40, 44)
# What the system just did with its slot.
INFORMED, REQUESTED, CONFIRMED_RIGHTLY, CONFIRMED_WRONGLY, SELECTED, REFUSED_FOR = range(44, 50)
# How its task stands.
CURRENT, FINISHED, NEXT, SERVED, ON_OFFER, BEGUN, USER_ON_TOPIC = range(50, 57)
# What the system just did with its service.
SYSTEM_ON_TOPIC, OFFERED, REFUSED, REPORTED, PROPOSED, QUESTIONED, ASKED_FOR_MORE = range(57, 64)

# What a user can do with a token. For a task: GOAL is `want`, and ASK is `reqalts`.
CHOICES = ("silent", "ask", "waive", "echo", "goal", "random", "yes", "no")
SILENT, ASK, WAIVE, ECHO, GOAL, RANDOM, YES, NO = range(len(CHOICES))


class Token(Record):
    service: int
    slot: int
    """-1 in the token of a task."""
    task: int
    value: int
    """The goal's."""
    put: int
    """The value that the system last gave the slot."""
    flags: int
    history: int
    choices: int


class Recall(Record):
    """A row's tokens, and what it remembers of earlier turns."""

    count: int
    overflowed: bool
    finished: bool
    """As far as the user can tell, its goal is met."""
    salt: int
    browsed: int
    """How often it has asked for another option."""
    tokens: Annotated[Rows[Token], MAX_TOKENS]
    seen: Annotated[Ints, MAX_TOPICS]
    histories: Annotated[Ints, MAX_TOPICS * (MAX_SLOTS + MAX_TASKS)]


def unpack(words: Ints) -> Bytes:
    """The last axis of words as one of flags."""
    return np.unpackbits(words.astype("<i8").view(np.uint8), -1, bitorder="little")


class Tokens(NamedTuple):
    """A batch of sequences, padded with zeros."""

    words: Ints
    """`[dialogue, token, 2]`"""
    choices: Bytes
    """`[dialogue, token]`: the set of choices that can be put into acts."""

    def allowed(self) -> NDArray[np.bool_]:
        """`choices` as `[dialogue, token, choice]`."""
        return np.unpackbits(self.choices[..., None], -1, bitorder="little").view(np.bool_)

    def digest(self) -> NDArray[np.float32]:
        """A fixed-size summary: how many tokens of unfinished tasks have each flag, compressed."""
        open_words = self.words[..., :1] * ~self.has(FINISHED)[..., None]
        return np.log1p(unpack(open_words).sum(1, dtype=np.uint8), dtype=np.float32)

    def take(self, rows: Ints) -> "Tokens":
        """Some of the sequences, with no more padding than they need."""
        longest = np.count_nonzero(self.words[rows, :, 0], 1).max()
        return Tokens(self.words[rows, :longest], self.choices[rows, :longest])

    def has(self, *flags: int) -> NDArray[np.bool_]:
        """Which tokens have any of these flags."""
        return self.words[..., 0].view(np.uint64) & np.uint64(bits_of(flags)) != 0
