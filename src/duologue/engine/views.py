"""What each side may know. A system's view holds no goal, and a user's no table."""

from typing import Annotated

from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.backend import Backend
from duologue.engine.jit import helper
from duologue.engine.query import Query
from duologue.engine.records import Floats, Ints, Record, Rows
from duologue.engine.speech import Speech, Values
from duologue.engine.streams import Stream

MAX_TOPICS = 12
"""Services spoken of in one dialogue."""
CANDIDATES = 3
"""Values that the tracker weighs for one slot."""

# A seat's status. In words, what is spoken waits until Python has relayed it.
LISTENING, TO_SPEAK, SPOKEN, ERRORED, RELAYED = range(5)


class Seat(Record):
    """The part of a view that both sides have."""

    status: int
    number: int
    """Of the dialogue in its run."""
    turn: int
    stream: Stream
    heard: Speech
    said: Speech


class Topics(Record):
    """The services spoken of so far. Per-service state is kept in the same order."""

    count: int
    overflowed: bool
    services: Annotated[Ints, MAX_TOPICS]


@helper
def topic_of(topics: Topics, service: int) -> tuple[int, bool]:
    """The service's index, and whether it is new."""
    for index in range(topics.count):
        if topics.services[index] == service:
            return index, False
    topics.overflowed |= topics.count == MAX_TOPICS
    topics.count = min(topics.count + 1, MAX_TOPICS)
    topics.services[topics.count - 1] = service
    return topics.count - 1, True


class Wish(Record):
    """One task of the goal, as it stands now: a fallback stays hidden until it is needed."""

    service: int
    task: int
    topic: int
    requests: int
    values: Values


class Ground(Record):
    """What the user has said about one service, and what it has taken in."""

    offered: bool
    wants_other: bool
    wanted: int
    """The tasks that the user has asked for."""
    reported: int
    """The transactions that it has heard were made."""
    asked: int
    raised: int
    """The slots that it mentioned in its last turn."""
    unsettled: int
    """The slots that it has stated since the last offer or report."""
    fresh: int
    """The slots told in the last reply."""
    stated: Values
    told: Values


class UserView(Record):
    seat: Seat
    patience: int
    """The user may set this; the engine holds it to it."""
    refused: bool
    """Something it wants was refused, and its goal has no fallback."""
    wish_count: int
    wishes: Annotated[Rows[Wish], MAX_TASKS]
    topics: Topics
    grounds: Annotated[Rows[Ground], MAX_TOPICS]


class Belief(Record):
    """The likeliest values of one slot, best first."""

    values: Annotated[Ints, CANDIDATES]
    odds: Annotated[Floats, CANDIDATES]
    heard: float
    """The confidence of all that was heard about the slot in this turn."""
    put_to_user: int
    """The value that the system last asked the user to confirm."""


class Frame(Record):
    """The tracker's state for one service."""

    service: int
    weighed: int
    """The slots that have a belief."""
    touched: int
    """The slots that the user's last turn bore on."""
    requested: int
    ever_requested: int
    informed: int
    """The slots told about the offered entity, or about the transaction as it stands."""
    asked: int
    """The slots that the last reply requested."""
    ever_asked: int
    confirming: int
    search: int
    transaction: int
    wanted: float
    """The belief that the user wants `transaction`."""
    proposing: bool
    wants_other: bool
    turned_down: bool
    """The last call failed, and no detail has changed since."""
    offered: int
    conflicts: int
    """The constraints that the offered entity does not satisfy."""
    match_count: int
    best: Values
    query: Query
    """Made of `best`; its rows are the matches."""
    beliefs: Annotated[Rows[Belief], MAX_SLOTS]


class SystemView(Record):
    seat: Seat
    scope: int
    focus: int
    """The index of the frame that the user spoke of last, or -1."""
    heard_intents: int
    said_intents: int
    doubt: float
    """A running mean of how unsure the recogniser has been."""
    backend: Backend
    topics: Topics
    frames: Annotated[Rows[Frame], MAX_TOPICS]
