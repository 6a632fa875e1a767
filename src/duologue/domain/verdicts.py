"""How a dialogue ended, and what the judge made of it."""

from enum import StrEnum

from msgspec import Struct


class Ending(StrEnum):
    GOODBYE = "goodbye"
    GAVE_UP = "gave_up"
    """The user left after a refusal for which its goal has no fallback."""
    LOST_PATIENCE = "lost_patience"
    TURN_LIMIT = "turn_limit"
    ERROR = "error"


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    USER_FAULT = "user_fault"
    UNCLEAR = "unclear"
    ERROR = "error"


class Cause(StrEnum):
    """Why a dialogue did not pass."""

    FALSE_REFUSAL = "false_refusal"
    INVENTED_ENTITY = "invented_entity"
    FALSE_STATEMENT = "false_statement"
    FALSE_CONFIRMATION = "false_confirmation"
    UNWANTED_TRANSACTION = "unwanted_transaction"
    LOST_PATIENCE = "lost_patience"
    TURN_LIMIT = "turn_limit"
    NO_OFFER = "no_offer"
    WRONG_ENTITY = "wrong_entity"
    UNANSWERED_REQUEST = "unanswered_request"
    MISSING_TRANSACTION = "missing_transaction"
    WRONG_TRANSACTION = "wrong_transaction"
    GOAL_NOT_STATED = "goal_not_stated"
    GOAL_CONTRADICTED = "goal_contradicted"
    UNREADABLE_REPLY = "unreadable_reply"
    AGENT_ERROR = "agent_error"
    OVERFLOW = "overflow"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Cause.FALSE_REFUSAL: "The system refused something that was possible.",
    Cause.INVENTED_ENTITY: "The system named something that is not in the table.",
    Cause.FALSE_STATEMENT: "The system stated a false value and never corrected it.",
    Cause.FALSE_CONFIRMATION: "The system reported a transaction that it had not made.",
    Cause.UNWANTED_TRANSACTION: "The system made a transaction that the user did not want.",
    Cause.LOST_PATIENCE: "The user hung up after repeated, empty or overlong replies.",
    Cause.TURN_LIMIT: "The dialogue reached the turn limit.",
    Cause.NO_OFFER: "The system offered nothing.",
    Cause.WRONG_ENTITY: "The entity last offered does not satisfy the goal.",
    Cause.UNANSWERED_REQUEST: "A request never got the offered entity's value.",
    Cause.MISSING_TRANSACTION: "A wanted transaction was not made, or the user was not told.",
    Cause.WRONG_TRANSACTION: "A transaction was made with a wrong detail or entity.",
    Cause.GOAL_NOT_STATED: "The user left without stating this part of its goal.",
    Cause.GOAL_CONTRADICTED: "The user asked for something other than its goal.",
    Cause.UNREADABLE_REPLY: "A reply could not be read.",
    Cause.AGENT_ERROR: "An agent raised an error or gave an act that the domain does not have.",
    Cause.OVERFLOW: "The dialogue outgrew one of the engine's limits.",
}


class Verdict(Struct, frozen=True, omit_defaults=True):
    outcome: Outcome
    rules: str
    """The rules and their version, such as `default/2`."""
    cause: str = ""
    """A `Cause` under the default rules; a published protocol names its own."""
    turn: int | None = None
    """Where it went wrong, as an index into the dialogue's turns."""
    service: str = ""
    slot: str = ""
    scores: dict[str, float | None] = {}
    """A published protocol's own measures; `None` where one does not apply."""
