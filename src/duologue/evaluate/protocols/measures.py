"""The measures that the MultiWOZ protocols have in common."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean

from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Call, Dialogue, Turn
from duologue.domain.goals import GoalTask
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Ending, Outcome
from duologue.errors import InputError

BLANKS = {"", "dontcare", "dont care", "don't care", "do n't care", "not mentioned"}

Row = Mapping[str, str]


def tasks_of(dialogue: Dialogue) -> tuple[GoalTask, ...]:
    if dialogue.goal is None or not dialogue.goal.tasks:
        raise InputError(f"dialogue {dialogue.id} has no goal, so it cannot be scored")
    return dialogue.goal.tasks


def mentions(acts: Iterable[Act]) -> Iterator[tuple[str, str, str]]:
    """The service, slot and value of each act that tells something."""
    for act in acts:
        telling = act.intent in (Intent.INFORM, Intent.OFFER, Intent.PROPOSE)
        value = act.value or "none"
        if telling and value.strip() not in BLANKS:
            yield act.service, act.slot, value


def first_bookings(domain: Domain, dialogue: str, turns: list[Turn]) -> dict[str, tuple[Call, Row]]:
    """The first booking of a row that each service reported. Corrections come too late."""
    bookings: dict[str, tuple[Call, Row]] = {}
    for turn in turns:
        reported = {act.service for act in turn.system.acts if act.intent == Intent.DONE}
        for call in turn.calls:
            if call.ok and call.service in reported and call.entity is not None:
                table = (service := domain.services.get(call.service)) and service.table
                if not table or not 0 <= call.entity < len(table):
                    raise InputError(
                        f"dialogue {dialogue}: {call.service} has no row {call.entity}; "
                        "score it on the domain in which it was played"
                    )
                bookings.setdefault(call.service, (call, table.row(call.entity)))
    return bookings


def inform_scores(tp: int, fp: int, fn: int) -> dict[str, float | None]:
    asked = tp + fn > 0
    return {
        "inform_precision": tp / max(tp + fp, 1) if asked else None,
        "inform_recall": tp / (tp + fn) if asked else None,
        "inform_f1": 2 * tp / (2 * tp + fp + fn) if asked else None,
        "inform_tp": float(tp),
        "inform_fp": float(fp),
        "inform_fn": float(fn),
    }


def mean_if_any(shares: Iterable[float]) -> float | None:
    listed = list(shares)
    return fmean(listed) if listed else None


def ruling(dialogue: Dialogue, faults: Mapping[str, bool]) -> tuple[Outcome, str]:
    """The outcome, and as its cause the first fault that was found."""
    if dialogue.ending == Ending.ERROR:
        return Outcome.ERROR, "error"
    cause = next((name for name, found in faults.items() if found), "")
    return Outcome.FAIL if cause else Outcome.PASS, cause
