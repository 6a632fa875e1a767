"""Goals, where the corpus gives them or where its rows can only meet a part of them."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from duologue.corpora.outline import Outline
from duologue.corpora.summary import Skipper
from duologue.corpora.unified.records import SourceGoal
from duologue.corpora.unified.services import SCOPE
from duologue.corpora.unified.turns import Reader
from duologue.corpora.wishes import differing, first_choice
from duologue.domain.acts import DONTCARE
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import MAX_TASKS


def convert_goal(source: SourceGoal, reader: Reader, scope: str) -> Goal | None:
    """With its services in the order in which the user brought them up."""
    spoken = (act.service for turn in reader.turns for act in turn.user.acts)
    tasks = [
        task
        for service in dict.fromkeys([*spoken, *source.inform, *source.request])
        if service in reader.services and (service in source.inform or service in source.request)
        for task in _tasks(source, service, reader)
    ]
    return Goal(tuple(tasks), scope) if 0 < len(tasks) <= MAX_TASKS else None


def _tasks(source: SourceGoal, service: str, reader: Reader) -> Iterator[GoalTask]:
    outline = reader.services[service]
    choices = {  # a first choice and its fallback are written `first|fallback`
        slot: [reader.spell(service, slot, words) for words in written.split("|")]
        for slot, written in source.inform.get(service, {}).items()
    }
    for name, task in outline.tasks.items():
        slots = task.inputs if task.transaction else outline.columns
        values = {s: each[-1] for s, each in choices.items() if s in slots and each[-1] != DONTCARE}
        first = differing({slot: choices[slot][0] for slot in values}, values)
        if outline.table and task.transaction and not values:
            continue
        if outline.table and not task.transaction:
            first = first or first_choice(values, reader.turns, service, outline.table)
        requests = tuple(slot for slot in source.request.get(service, ()) if slot in task.answers)
        yield GoalTask(service, name, values, requests, first)


def within_scope(goal: Goal, services: Mapping[str, Outline], skip: Skipper) -> Goal | None:
    """Without the wishes, such as "nearest", that none of the dialogue's own rows spells out."""
    tasks = []
    for task in goal.tasks:
        outline = services[task.service]
        if outline.table and outline.scope_slot and not outline.tasks[task.task].transaction:
            kept = {SCOPE: goal.scope}
            if not outline.table.search(kept):
                skip(goal.scope, "goals of dialogues that search a table with no rows of theirs")
                return None
            for slot in sorted(task.values, key=lambda slot: slot != outline.name_slot):
                if outline.table.search(kept | {slot: task.values[slot]}):
                    kept[slot] = task.values[slot]
                else:
                    record = f"{goal.scope}: {slot}={task.values[slot]}"
                    skip(record, "constraints of goals that no row of the dialogue meets")
            del kept[SCOPE]
            task = replace(task, values=kept, first={})
        tasks.append(task)
    return replace(goal, tasks=tuple(tasks))
