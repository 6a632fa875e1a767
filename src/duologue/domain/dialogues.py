"""Transcripts: what was said, heard and done."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from duologue.domain.acts import Act
from duologue.domain.goals import Goal
from duologue.domain.verdicts import Ending, Verdict

FORMAT = 1


class Utterance(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    acts: list[Act] = []
    """What was said."""
    heard: list[Act] | None = None
    """What the other side took in, where that differs."""
    text: str = ""
    garbled: str = ""
    """The text as it arrived, where typing or recognition errors changed it."""


def meant(utterance: Utterance) -> list[Act]:
    """Its acts or, where there were only words, what was read in them."""
    return utterance.acts or utterance.heard or []


class Call(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A transaction that the system asked its service for. It counts whatever the system says."""

    service: str
    task: str
    values: dict[str, str] = {}
    entity: int | None = None
    ok: bool = True
    outputs: dict[str, str] = {}
    replaces: bool = False
    """If it succeeds, it undoes the last call of the same task."""


class GoalChange(Struct, forbid_unknown_fields=True):
    """The user gave up a first choice for its fallback."""

    service: str
    slot: str
    value: str


class Turn(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One user utterance and one reply. Where the system opens, the first utterance is empty."""

    user: Utterance
    system: Utterance
    calls: list[Call] = []
    goal_changes: list[GoalChange] = []
    state: dict[str, dict[str, str]] | None = None
    """A corpus's label for what the user has asked for so far, by service and slot."""


class Dialogue(Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    format: int
    id: str
    goal: Goal | None = None
    turns: list[Turn]
    ending: Ending | None = None
    verdict: Verdict | None = None
    error: str = ""
    meta: dict[str, Any] = {}
    """Where it comes from: the players, the seed and the noise, or a corpus's own notes."""


def take_as_heard(dialogues: Iterable[Dialogue]) -> None:
    """Put what the system heard in place of what the user said, since it replied to that."""
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
        if turn.user.heard is not None:
            turn.user.acts, turn.user.heard = turn.user.heard, None
