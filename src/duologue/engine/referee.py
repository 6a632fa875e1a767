"""What only the engine knows about a dialogue: the whole goal, and the truth of what was said."""

from typing import Annotated

from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.codes import NOTHING
from duologue.engine.goals import CodedGoal
from duologue.engine.jit import helper
from duologue.engine.query import Query
from duologue.engine.records import Ints, Record, Rows
from duologue.engine.speech import Speech, Values
from duologue.engine.streams import Stream
from duologue.engine.views import MAX_TOPICS, UserView, topic_of

INVENTED = -2
"""In place of a row: the system named something that is not in the table."""
LISTED = 6


class Fault(Record):
    cause: int
    turn: int
    service: int
    slot: int


@helper
def blame(fault: Fault, cause: int, turn: int, service: int, slot: int) -> None:
    """Keep the first fault found."""
    if fault.cause == NOTHING:
        fault.cause, fault.turn, fault.service, fault.slot = cause, turn, service, slot


class Lie(Record):
    cause: int
    turn: int
    subject: int


class Ledger(Record):
    """What the system has claimed about one service."""

    subject: int
    """The row that the system is talking about."""
    pinned: bool
    """The system gave that row itself. Otherwise it is any row that fits the `claims`."""
    claims: Values
    """What has been said of the subject."""
    binding: int
    """The claims made since the user last changed its wishes, which further facts must fit."""
    booked: int
    """The row of the last transaction."""
    chosen: int
    """The last subject that the user took in."""
    chosen_turn: int
    listed_turn: int
    listed_count: int
    listed: Annotated[Ints, LISTED]
    """The rows named in that turn, among which the user may pick one by its name."""
    lied: int
    """The slots with a false statement that stands uncorrected."""
    bluffed: int
    """The transactions reported but not made."""
    declined: int
    """The transactions of which a call has failed."""
    declined_turn: int
    declined_values: Values
    receipts: Annotated[Ints, MAX_TASKS]
    """For each transaction made, the slots whose values the user has heard."""
    bluff_turns: Annotated[Ints, MAX_TASKS]
    asked_turns: Annotated[Ints, MAX_SLOTS]
    lies: Annotated[Rows[Lie], MAX_SLOTS]


class Referee(Record):
    playing: bool
    number: int
    turn: int
    ending: int
    overlaps: bool
    overflowed: bool
    logged: int
    relaxed: int
    """The positions in the goal of the tasks that have moved on to their fallback."""
    strikes: int
    recent: Annotated[Ints, 2]
    """Hashes of the last two replies."""
    upset: bool
    """The last reply replaced an entity, a transaction or a first choice."""
    unclear_turn: int
    refusal: Fault
    """The first false refusal. Users believe it, so nothing corrects it."""
    worded: bool
    """The last utterance went through words, and its listener has only `understood`."""
    understood: Speech
    stream: Stream
    query: Query
    goal: CodedGoal
    ledgers: Annotated[Rows[Ledger], MAX_TOPICS]


@helper
def open_topic(referee: Referee, user: UserView, service: int) -> int:
    """The index of the service's ground and ledger."""
    index, new = topic_of(user.topics, service)
    if new:
        ground, ledger = user.grounds[index], referee.ledgers[index]
        ground.offered = ground.wants_other = ledger.pinned = False
        ground.wanted = ground.reported = ground.asked = ground.raised = 0
        ground.unsettled = ground.fresh = ground.stated.slots = ground.told.slots = 0
        ledger.subject = ledger.booked = ledger.chosen = ledger.listed_turn = NOTHING
        ledger.listed_count = ledger.binding = 0
        ledger.lied = ledger.bluffed = ledger.declined = ledger.claims.slots = 0
    return index
