"""How ConvLab-3 scores a MultiWOZ dialogue. `docs/protocols.md` lists the flaws kept here."""

import re
from collections.abc import Mapping
from statistics import fmean

from duologue.domain.acts import UNKNOWN, Act, Intent
from duologue.domain.dialogues import Call, Dialogue, Turn
from duologue.domain.goals import GoalTask
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Outcome, Verdict
from duologue.errors import InputError
from duologue.evaluate.protocols.measures import (
    BLANKS,
    Row,
    first_bookings,
    inform_scores,
    mean_if_any,
    mentions,
    ruling,
    tasks_of,
)

RULES = "convlab/1"
MAX_REPLIES = 20
SUCCESS_REWARD, FAILURE_REWARD = 80, -40

_CONTACT = ("address", "postcode", "phone")
_BOOKABLE = (*_CONTACT, "name", "area", "price", "reference")
_JOURNEY = ("departure", "destination", "day", "leave", "arrive")
_COUNTED = {
    "restaurant": (*_BOOKABLE, "food"),
    "hotel": (*_BOOKABLE, "type", "stars", "parking", "internet"),
    "attraction": (*_CONTACT, "name", "type", "area", "fee"),
    "train": (*_JOURNEY, "id", "duration", "fare", "reference"),
    "taxi": ("car", "phone"),
    "hospital": (*_CONTACT, "department"),
    "police": _CONTACT,
}
"""The slots whose mention counts at all."""
_COSTLY = {"phone", "reference", "area", "type", "food", "stars", "internet", "parking"}
"""The slots that cost precision when they are told unasked."""
_UNMATCHABLE = {"?", UNKNOWN, "dontcare", "none", "no"}
"""Answers that ConvLab puts in quotation marks before it looks them up."""

_CLOCK = r"([01]\d|2[0-4]):[0-5]\d"
_FORMS = {
    "area": "(?i)centre|east|north|south|west",
    "day": "(?i)(mon|tues|wednes|thurs|fri|satur|sun)day",
    "leave": _CLOCK,
    "arrive": _CLOCK,
    "duration": ".*minute.*",
    "fare": ".*pound.*",
    "internet": "yes|no|none",
    "parking": "yes|no|none",
    "phone": r"\d{11}",
    "price": "cheap|moderate|expensive|free",
    "stars": r"\d",
    "id": r"(?i)tr\d{4}",
    "postcode": r"cb\d{1,3}[a-z]{2,3}|pe296fl",
}


class ConvLab:
    def __init__(self, domain: Domain) -> None:
        for name, slots in _COUNTED.items():
            service = domain.services.get(name)
            if not service or not service.slots.keys() >= set(slots):
                raise InputError(
                    f"the convlab rules need MultiWOZ, but {domain.name!r} has no service {name!r} "
                    f"with the slots {', '.join(slots)}; use the default rules, "
                    "or a folder made by `duologue import multiwoz`"
                )
        self._domain = domain
        self._rows = {
            name: [table.row(row) for row in range(len(table))]
            for name, service in domain.services.items()
            if (table := service.table)
        }

    def __call__(self, dialogue: Dialogue) -> Verdict:
        tasks = tasks_of(dialogue)
        # A taxi counts as a search, and the reference of a booking is never a request.
        searches = {t.service: t for t in tasks if not _is_booking(t)}
        wanted = {t.service: t for t in tasks if _is_booking(t)}
        if stray := (searches.keys() - _COUNTED.keys()) | (wanted.keys() - searches.keys()):
            raise InputError(f"dialogue {dialogue.id}: MultiWOZ has no such goal for {min(stray)}")

        turns = _judged(dialogue.turns)
        acts = [act for turn in turns for act in turn.system.acts]
        made = first_bookings(self._domain, dialogue.id, turns)
        bookings = {service: booking for service, booking in made.items() if service in wanted}
        booked = {service: row for service, (_, row) in bookings.items()}

        told, unasked, untold = _count_informs(acts, searches)
        book_rate = mean_if_any(_fit(booked.get(service), searches[service]) for service in wanted)
        details_rate = mean_if_any(
            _details_right(bookings[service][0], task) if service in bookings else 0.0
            for service, task in wanted.items()
        )
        consistency = fmean(self._consistent(t, acts, booked.get(s)) for s, t in searches.items())

        faults = {
            "unanswered_request": untold > 0,
            "missing_booking": len(bookings) < len(wanted),
            "wrong_booking": book_rate not in (1, None),
            "inconsistent_answer": consistency < 1,
        }
        complete = not faults["unanswered_request"] and not faults["missing_booking"]
        success = not any(faults.values())
        faults["wrong_booking_details"] = details_rate not in (1, None)
        outcome, cause = ruling(dialogue, faults)
        if outcome == Outcome.ERROR:
            complete = success = False

        return Verdict(
            outcome,
            RULES,
            cause,
            scores={
                "success": float(success),
                "success_strict": float(not cause),
                "complete": float(complete),
                "book_rate": book_rate,
                "book_details_rate": details_rate,
                "goal_consistency": consistency,
                **inform_scores(told, unasked, untold),
                "return": float((FAILURE_REWARD if cause else SUCCESS_REWARD) - len(turns)),
            },
        )

    def _consistent(self, task: GoalTask, acts: list[Act], booked: Row | None) -> bool:
        """Whether some row, or the booked one, has the goal's values and the last answers."""
        if task.service in ("taxi", "police"):
            return True
        last = {
            act.slot: act.value or "none"
            for act in acts
            if act.service == task.service and act.intent in (Intent.INFORM, Intent.OFFER)
        }
        answers = {slot: last.get(slot, "?") for slot in task.requests}
        query = task.values | {s: f'"{v}"' if v in _UNMATCHABLE else v for s, v in answers.items()}
        if task.service == "hospital":
            query = {slot: value for slot, value in query.items() if slot == "department"}
        return any(
            all(_passes(row, slot, value) for slot, value in query.items())
            for row in ([booked] if booked else self._rows[task.service])
        )


def _is_booking(task: GoalTask) -> bool:
    return task.task == "book" and task.service != "taxi"


def _judged(turns: list[Turn]) -> list[Turn]:
    """The reply to the user's goodbye does not count."""
    closed = turns and any(act.intent == Intent.BYE for act in turns[-1].user.acts)
    return (turns[:-1] if closed else turns)[:MAX_REPLIES]


def _count_informs(acts: list[Act], searches: Mapping[str, GoalTask]) -> tuple[int, int, int]:
    """True positives, false positives and false negatives. Only a value's form is checked."""
    told, malformed = set(), 0
    for service, slot, value in mentions(acts):
        if slot not in _COUNTED.get(service, ()):
            continue
        form = _FORMS.get(slot) if (service, slot) != ("restaurant", "phone") else None
        if form is None or re.fullmatch(form, value):
            told.add((service, slot))
        else:
            malformed += 1
    asked = {(service, slot) for service, task in searches.items() for slot in task.requests}
    given = {(service, slot) for service, task in searches.items() for slot in task.values}
    unasked = sum(slot in _COSTLY for _, slot in told - asked - given)
    return len(asked & told), malformed + unasked, len(asked - told)


def _fit(booked: Row | None, search: GoalTask) -> float:
    """The share of the constraints that the booked row meets, a train's route aside."""
    if booked is None:
        return 0.0
    checked = search.values.keys() - {"departure", "destination"}
    return fmean([_passes(booked, slot, search.values[slot]) for slot in checked] or [1])


def _details_right(call: Call, task: GoalTask) -> float:
    return fmean([call.values.get(slot) == value for slot, value in task.values.items()] or [1])


def _passes(row: Row, slot: str, value: str) -> bool:
    cell = row.get(slot, UNKNOWN)
    if value in BLANKS or cell == UNKNOWN:
        return True
    if slot in ("leave", "arrive"):
        bound, time = clock_number(value), clock_number(cell)
        return (
            bound is None or time is None or (time >= bound if slot == "leave" else time <= bound)
        )
    value = value.strip().lower()
    return cell.strip().lower() == ("centre" if (slot, value) == ("area", "center") else value)


def clock_number(text: str) -> int | None:
    """A time as ConvLab compares it, or None where it would ignore the constraint.

    >>> clock_number("09:15"), clock_number("morning")
    (915, None)
    """
    parts = re.fullmatch(r"\s*(\d{1,4}):(\d{1,4})\s*", text)
    return int(parts[1]) * 100 + int(parts[2]) if parts else None
