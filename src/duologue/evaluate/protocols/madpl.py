"""The inform F1, match and success of Takanobu et al. 2020, on any domain."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from duologue.domain.acts import DONTCARE, UNKNOWN
from duologue.domain.dialogues import Call, Dialogue
from duologue.domain.goals import GoalTask
from duologue.domain.schema import Domain, Match, Slot
from duologue.domain.values import comparison_key, fold
from duologue.domain.verdicts import Verdict
from duologue.errors import InputError
from duologue.evaluate.protocols.measures import (
    Row,
    first_bookings,
    inform_scores,
    mean_if_any,
    mentions,
    ruling,
    tasks_of,
)

RULES = "madpl/1"


class MADPL:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._requestable = {
            (name, slot)
            for name, service in domain.services.items()
            for task in service.tasks.values()
            for slot in task.answers
            if slot != service.name_slot  # naming an entity is how it is offered
        }

    def __call__(self, dialogue: Dialogue) -> Verdict:
        tasks = tasks_of(dialogue)
        for task in tasks:
            service = self._domain.services.get(task.service)
            if not service or task.task not in service.tasks or {*task.values} - {*service.slots}:
                raise InputError(f"dialogue {dialogue.id}: {self._domain.name} has no goal {task}")

        acts = (act for turn in dialogue.turns for act in turn.system.acts)
        told = {(service, slot) for service, slot, _ in mentions(acts)}
        asked = {(task.service, slot) for task in tasks for slot in task.requests}
        given = {(task.service, slot) for task in tasks for slot in (*task.values, *task.links)}
        unasked = (told & self._requestable) - asked - given
        bookings = first_bookings(self._domain, dialogue.id, dialogue.turns)
        match = mean_if_any(self._fits(tasks, bookings))

        faults = {
            "unanswered_request": not asked <= told,
            "unmatched_booking": match not in (1, None),
            "nothing_to_measure": not asked and match is None,
        }
        outcome, cause = ruling(dialogue, faults)
        scores = inform_scores(len(asked & told), len(unasked), len(asked - told))
        return Verdict(outcome, RULES, cause, scores=scores | {"match": match})

    def _fits(
        self, tasks: Sequence[GoalTask], bookings: Mapping[str, tuple[Call, Row]]
    ) -> Iterator[float]:
        """For each wanted booking of a row, the share of the search's constraints that it meets."""
        searches: dict[str, Row] = {}
        for task in tasks:
            service = self._domain.services[task.service]
            if not service.tasks[task.task].transaction:
                searches[task.service] = task.values
            elif task.service in bookings:
                row, wanted = bookings[task.service][1], searches.get(task.service, {}).items()
                met = [_meets(service.slots[s], row.get(s, UNKNOWN), value) for s, value in wanted]
                yield fmean(met or [True])
            elif service.table:
                yield 0.0


def _meets(slot: Slot, cell: str, wanted: str) -> bool:
    has, wants = comparison_key(slot.kind, cell), comparison_key(slot.kind, wanted)
    if isinstance(has, str | None) or isinstance(wants, str | None):
        return fold(wanted) in (DONTCARE, fold(cell))
    holds = {Match.EQUAL: has == wants, Match.AT_LEAST: has >= wants, Match.AT_MOST: has <= wants}
    return holds[slot.match]
