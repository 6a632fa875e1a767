"""Goals that are given and not drawn. Each is checked to be one that a system can meet."""

import logging
from collections.abc import Iterable

import numpy as np

from duologue.domain.goal_files import ListedGoal
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.values import is_unknown
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.decoding import decode_goal
from duologue.engine.encoding import EventFields, encode_goal, event_array
from duologue.engine.loop import GivenGoals
from duologue.errors import InputError, choices

_MOST_COMPARED = 1000


def prepare_goals(codec: Codec, listed: Iterable[ListedGoal]) -> GivenGoals:
    """A typed goal that cannot be met is an error. A corpus's is left out, and counted."""
    log: list[EventFields] = []
    starts, skipped = [], []
    for goal, place, typed in listed:
        try:
            if typed:
                _check_filled(goal)
            coded = list(encode_goal(codec, goal))
            _check_solvable(codec.catalog, decode_goal(codec, coded))  # in the domain's spelling
        except InputError as error:
            if typed:
                raise InputError(f"{place}: {error}") from None
            skipped.append(f"{place}: {error}")
            continue
        starts.append(len(log))
        log += coded
    if not starts:
        raise InputError(skipped[0] if skipped else "the list of goals is empty")
    if skipped:
        logging.getLogger("duologue").warning(
            "Left out %d of %d goals that no system could meet; the first is %s",
            *(len(skipped), len(skipped) + len(starts), skipped[0]),
        )
    return GivenGoals(event_array(log), np.array(starts))


def _check_filled(goal: Goal) -> None:
    for task in goal.tasks:
        for slot, text in (*task.values.items(), *task.first.items()):
            if is_unknown(str(text)):
                raise InputError(f"{slot!r} is empty or unknown; give a value, or leave it out")


def _check_solvable(catalog: Catalog, goal: Goal) -> None:
    for task in goal.tasks:
        service = catalog.domain.services[task.service]
        if service.tasks[task.task].transaction:
            _check_details(catalog, goal, task)
            continue
        if service.scope_slot and not goal.scope:
            raise InputError(f"the goal needs a `scope`: a value of {service.scope_slot!r}")
        scope = {service.scope_slot: goal.scope} if service.scope_slot else {}
        if not catalog.search(task.service, task.values | scope, limit=1):
            _check_each_value(catalog, task, scope)
            raise InputError(
                f"no row satisfies {task}; change its `values`, or move the one that should be "
                "refused to `first`"
            )


def _check_each_value(catalog: Catalog, task: GoalTask, scope: dict[str, str]) -> None:
    table = catalog.domain.services[task.service].table
    for slot, text in task.values.items():
        if table and not catalog.search(task.service, {slot: text} | scope, limit=1):
            known = choices(text, table.columns[slot].values[:_MOST_COMPARED])
            raise InputError(f"no row satisfies {task}, or even {slot}={text}; {known}")


def _check_details(catalog: Catalog, goal: Goal, task: GoalTask) -> None:
    service = catalog.domain.services[task.service]
    spec, held = service.tasks[task.task], {*task.values, *task.links}
    lacking = [slot for slot in spec.required if slot not in held]
    if spec.one_of and not held & spec.one_of.keys():
        lacking.append(" or ".join(spec.one_of))
    if lacking:
        raise InputError(f"{task} needs a value for {', '.join(lacking)}")
    number = catalog.services[task.service]
    for slot, text in (*task.values.items(), *task.first.items()):
        lexicon = catalog.lexicons[number][catalog.slots[number][slot]]
        if lexicon.slot.kind.ordered and lexicon.code(text) is None:
            raise InputError(f"{task}: {text!r} is not a {lexicon.slot.kind}")
    for source in task.links.values():
        origin, _, slot = source.partition(".")
        learnt = [
            slot in (*each.values, *each.requests) for each in goal.tasks if each.service == origin
        ]
        if slot != catalog.domain.services[origin].name_slot and not any(learnt):
            raise InputError(f"{task} needs {source}; add it to that search's `requests`")
