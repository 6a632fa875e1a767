"""The integers that stand for intents, values and verdicts inside kernels."""

from enum import Enum

from duologue.domain.acts import Intent
from duologue.domain.schema import Match
from duologue.domain.verdicts import Cause, Ending, Outcome


def code(member: Enum) -> int:
    return list(type(member)).index(member)


NOTHING = -1
"""No service, slot, task, row or cause."""

# A value's code says what kind of value it is. Equal values have equal codes in every slot.
BLANK, DONTCARE, UNKNOWN, FIRST_WORD = range(4)
FOREIGN = 1 << 32
"""Plus a serial number: text that is not in the domain."""
GENERATED = 1 << 60
"""Plus the position of the text among those that fit the slot's pattern."""
ORDERED = 1 << 62
"""Plus or minus a number, time or date in ten-thousandths, so that codes sort as values do."""
LEAST, GREATEST = ORDERED - (1 << 60), ORDERED + (1 << 60)

EQUAL, AT_LEAST, AT_MOST = code(Match.EQUAL), code(Match.AT_LEAST), code(Match.AT_MOST)

INFORM, REQUEST, WANT = code(Intent.INFORM), code(Intent.REQUEST), code(Intent.WANT)
AFFIRM, NEGATE, REQALTS = code(Intent.AFFIRM), code(Intent.NEGATE), code(Intent.REQALTS)
OFFER, NOOFFER, PROPOSE = code(Intent.OFFER), code(Intent.NOOFFER), code(Intent.PROPOSE)
CONFIRM, SELECT, REQMORE = code(Intent.CONFIRM), code(Intent.SELECT), code(Intent.REQMORE)
DONE, FAILED, UNCLEAR = code(Intent.DONE), code(Intent.FAILED), code(Intent.UNCLEAR)
GREET, THANK, BYE = code(Intent.GREET), code(Intent.THANK), code(Intent.BYE)

GOODBYE, GAVE_UP, CRASHED = code(Ending.GOODBYE), code(Ending.GAVE_UP), code(Ending.ERROR)
HUNG_UP, OUT_OF_TURNS = code(Ending.LOST_PATIENCE), code(Ending.TURN_LIMIT)

PASS, FAIL, USER_FAULT = code(Outcome.PASS), code(Outcome.FAIL), code(Outcome.USER_FAULT)
UNDECIDED, ERROR = code(Outcome.UNCLEAR), code(Outcome.ERROR)

FALSE_REFUSAL = code(Cause.FALSE_REFUSAL)
INVENTED_ENTITY = code(Cause.INVENTED_ENTITY)
FALSE_STATEMENT = code(Cause.FALSE_STATEMENT)
FALSE_CONFIRMATION = code(Cause.FALSE_CONFIRMATION)
UNWANTED_TRANSACTION = code(Cause.UNWANTED_TRANSACTION)
LOST_PATIENCE = code(Cause.LOST_PATIENCE)
TURN_LIMIT = code(Cause.TURN_LIMIT)
NO_OFFER = code(Cause.NO_OFFER)
WRONG_ENTITY = code(Cause.WRONG_ENTITY)
UNANSWERED_REQUEST = code(Cause.UNANSWERED_REQUEST)
MISSING_TRANSACTION = code(Cause.MISSING_TRANSACTION)
WRONG_TRANSACTION = code(Cause.WRONG_TRANSACTION)
GOAL_NOT_STATED = code(Cause.GOAL_NOT_STATED)
GOAL_CONTRADICTED = code(Cause.GOAL_CONTRADICTED)
UNREADABLE_REPLY = code(Cause.UNREADABLE_REPLY)
AGENT_ERROR = code(Cause.AGENT_ERROR)
OVERFLOW = code(Cause.OVERFLOW)
