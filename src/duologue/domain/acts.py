"""Dialogue acts: what an utterance means."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

Role = Literal["user", "system"]
ROLES: tuple[Role, Role] = ("user", "system")

DONTCARE = "dontcare"
"""The value of a slot that the user leaves to the system."""
UNKNOWN = "unknown"
"""The value of a cell that the table leaves open."""


class Intent(StrEnum):
    """What an act does. `docs/dialogues.md` says which fields each one carries."""

    INFORM = "inform"
    REQUEST = "request"
    # The user's.
    WANT = "want"
    AFFIRM = "affirm"
    NEGATE = "negate"
    REQALTS = "reqalts"
    # The system's.
    OFFER = "offer"
    NOOFFER = "nooffer"
    COUNT = "count"
    CONFIRM = "confirm"
    SELECT = "select"
    PROPOSE = "propose"
    DONE = "done"
    FAILED = "failed"
    REQMORE = "reqmore"
    # Either side's, about no service.
    GREET = "greet"
    THANK = "thank"
    REPEAT = "repeat"
    BYE = "bye"
    UNCLEAR = "unclear"


class Act(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One act. A part that does not apply stays empty.

    >>> print(Act("inform", "hotel", "area", "north"))
    inform(hotel.area=north)
    >>> print(Act("want", "hotel", task="book"))
    want(hotel.book)
    """

    intent: Intent
    service: str = ""
    slot: str = ""
    value: str = ""
    task: str = ""
    entity: int | None = None
    """The table row, from 0, that an offer is about. Without it, the name or the facts decide."""
    confidence: float = 1.0
    span: tuple[int, int] | None = None
    """Where the value stands in the utterance's text, as a slice of characters."""

    def __str__(self) -> str:
        subject = ".".join(part for part in (self.service, self.slot or self.task) if part)
        if self.value:
            subject += f"={self.value}"
        elif self.entity is not None and self.intent == Intent.OFFER:
            subject += f" row {self.entity}"
        doubt = f" {self.confidence:.2f}" if self.confidence < 1 else ""
        return f"{self.intent}({subject}){doubt}"
