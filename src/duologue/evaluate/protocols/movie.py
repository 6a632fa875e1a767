"""The success and the return of TC-Bot and Deep Dyna-Q (Li et al. 2017; Peng et al. 2018)."""

from duologue.domain.acts import DONTCARE
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.domain.values import fold
from duologue.domain.verdicts import Ending, Outcome, Verdict
from duologue.evaluate.protocols.measures import first_bookings, mentions, ruling, tasks_of

RULES = "movie/1"
_LIMIT = 20
"""Turns. The papers count 40 utterances, and pay twice that for a success."""


class Movie:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain

    def __call__(self, dialogue: Dialogue) -> Verdict:
        tasks, turns = tasks_of(dialogue), dialogue.turns[:_LIMIT]
        bookings = first_bookings(self._domain, dialogue.id, turns[::-1])  # so the last ones
        booked = {
            (service, slot): fold(value)
            for service, (call, row) in bookings.items()
            for slot, value in (*row.items(), *call.values.items())
        }
        wanted = {(x.service, slot): fold(value) for x in tasks for slot, value in x.values.items()}
        told = {act[:2] for turn in turns for act in mentions(turn.system.acts)}
        asked = {(x.service, slot) for x in tasks for slot in x.requests if slot != "ticket"}
        cut_short = dialogue.ending in (Ending.TURN_LIMIT, Ending.LOST_PATIENCE)
        faults = {
            "unfinished": cut_short or len(dialogue.turns) > _LIMIT,
            "missing_booking": any(task.service not in bookings for task in tasks),
            "wrong_booking": any(x not in (DONTCARE, booked.get(key)) for key, x in wanted.items()),
            "unanswered_request": not asked <= told,
        }
        outcome, cause = ruling(dialogue, faults)
        ending = 4 * _LIMIT if outcome == Outcome.PASS else -2 * _LIMIT
        return Verdict(outcome, RULES, cause, scores={"return": float(ending - len(turns) + 1)})
