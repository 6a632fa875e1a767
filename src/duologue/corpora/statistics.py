"""Goal statistics, counted from a corpus's goals and spelt as `domain.yaml` spells them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import Kind, Ref

Draft = dict[str, Any]
"""A part of `domain.yaml`."""
Sources = Mapping[str, str]
"""A link's source for each of its targets, both written `service.slot`."""
Values = tuple[str | None, ...]

_RAREST_LINK = 0.05
"""A smaller chance than this cannot be told from the noise in a few hundred goals."""
_FEWEST_REPEATS = 20


def fill_statistics(draft: Draft, goals: Sequence[Goal], links: Iterable[Sources]) -> None:
    """Put counted weights and chances into a draft, with those of `links` that the goals show.

    In the draft, a task lists its slots, and a slot whose values are wanted has `values: {}`.
    A task that no goal holds keeps its lists, and any entry that the draft's `goals` gives it.
    """
    draft["links"], linked = _count_links(links, goals)
    flows = Counter(", ".join(f"{t.service}.{t.task}" for t in goal.tasks) for goal in goals)
    draft["goals"] = dict(flows.most_common()) | draft.pop("goals", {})

    wanted = defaultdict(list)
    for goal in goals:
        for task in goal.tasks:
            wanted[task.service, task.task].append(task)
    for name, service in draft["services"].items():
        for task_name, task in service["tasks"].items():
            if tasks := wanted[name, task_name]:
                _fill_task(task, tasks, service.get("name"), linked)
        tasks = [task for task_name in service["tasks"] for task in wanted[name, task_name]]
        for slot, spec in service["slots"].items():
            if spec.get("values") == {}:
                tried = (values for task in tasks for values in (task.first, task.values))
                seen = Counter(values[slot] for values in tried if slot in values)
                spec["values"] = dict(sorted(seen.items()))


def _fill_task(
    spec: Draft, tasks: list[GoalTask], name_slot: str | None, linked: Counter[str]
) -> None:
    service, inputs = tasks[0].service, _inputs(spec)
    # Where the name is one input among others, it does not stand in for them.
    described = [task for task in tasks if name_slot in inputs or name_slot not in task.values]
    if "one_of" in spec:
        # What a link sets is not drawn, so it must not weigh in the draw.
        spec["one_of"] = {
            slot: max(1, sum(slot in task.values for task in tasks) - linked[f"{service}.{slot}"])
            for slot in spec["one_of"]
        }
    if "optional" in spec:
        spec["optional"] = {
            slot: _share(slot in task.values for task in described) for slot in spec["optional"]
        }
    if "answers" in spec:
        spec["answers"] = {
            slot: _share(slot in task.requests for task in tasks if slot not in task.values)
            for slot in spec["answers"]
        }
    if spec.get("kind") == "transaction":
        fails = {slot: _share(slot in task.first for task in tasks) for slot in inputs}
        if any(fails.values()):
            spec["fails"] = {slot: chance for slot, chance in fails.items() if chance}
    elif inputs:  # these two have defaults, so even a 0 is written
        if name_slot:
            spec["by_name"] = round(1 - len(described) / len(tasks), 2)
        spec["relax"] = _share(bool(task.first) for task in described)


def _share(events: Iterable[bool]) -> float:
    counts = Counter(events)
    return round(counts[True] / (counts.total() or 1), 2)


def _count_links(
    candidates: Iterable[Sources], goals: Sequence[Goal]
) -> tuple[list[Draft], Counter[str]]:
    """The links that the goals show, and how often each target slot was set by one.

    A link's chance is counted among the goals where it could apply and no earlier link did.
    """
    links: list[Draft] = []
    several = [(goal, set[str]()) for goal in goals if len(goal.tasks) > 1]
    holding = defaultdict(list)
    for goal, taken in several:
        for service in {task.service for task in goal.tasks}:
            holding[service].append((goal, taken))
    for sources in candidates:
        cases = [
            (offered, held, taken)
            for goal, taken in holding[_target_service(sources)]
            if taken.isdisjoint(sources)
            for offered, held in _offered_and_held(sources, goal)
        ]
        equal = sum(offered == held for offered, held, _ in cases)
        luck = _equal_by_luck([case[0] for case in cases], [case[1] for case in cases], sources)
        if equal > luck and (chance := (equal - luck) / (len(cases) - luck)) >= _RAREST_LINK:
            links.append({"set": dict(sources), "chance": round(chance, 2)})
            for offered, held, taken in cases:
                if offered == held:
                    taken.update(sources)
    return links, Counter(target for _, taken in several for target in taken)


def _target_service(sources: Sources) -> str:
    return next(iter(sources)).partition(".")[0]


def _offered_and_held(sources: Sources, goal: Goal) -> Iterator[tuple[Values, Values]]:
    """If the link could apply: what it would give its targets, and what they hold."""
    service = _target_service(sources)
    earlier = goal.tasks[: [task.service for task in goal.tasks].index(service)]
    known = {f"{t.service}.{slot}": value for t in earlier for slot, value in t.values.items()}
    for task in goal.tasks[len(earlier) :]:
        # Whichever slot a chosen entity feeds, its value is known only by where it comes from.
        known |= {source: source for source in task.links.values()}
    held = {
        f"{service}.{slot}": value
        for task in goal.tasks
        if task.service == service
        for slot, value in (task.values | task.links).items()
    }
    if all(source in known for source in sources.values()):
        yield tuple(known[source] for source in sources.values()), tuple(map(held.get, sources))


def _equal_by_luck(offered: list[Values], held: list[Values], sources: Sources) -> float:
    """How many pairs would be equal if targets were drawn with no regard to their sources."""
    if not offered or not set(offered[0]).isdisjoint(sources.values()):
        return 0.0  # no draw can come up with "the entity that the user chooses"
    draws = Counter(held)
    return sum(draws[values] for values in offered) / len(held)


def shared_values(draft: Draft, goals: Iterable[Goal]) -> list[Sources]:
    """Candidate links: slots that often repeat an earlier service's value, the commonest first."""
    repeats: Counter[tuple[Ref, Ref]] = Counter()
    for goal in goals:
        holders = defaultdict[str, list[Ref]](list)
        for task in goal.tasks:
            for slot, value in task.values.items():
                target = Ref(task.service, slot)
                repeats.update((target, s) for s in holders[value] if s.service != task.service)
                holders[value].append(target)

    def kind(ref: Ref) -> Kind:
        found = Kind(draft["services"][ref.service]["slots"][ref.name]["kind"])
        return Kind.TEXT if found == Kind.CATEGORY else found

    def is_input(ref: Ref) -> bool:
        return any(ref.name in _inputs(t) for t in draft["services"][ref.service]["tasks"].values())

    return [
        {str(target): str(source)}
        for (target, source), count in repeats.most_common()
        if count >= _FEWEST_REPEATS
        and kind(target) == kind(source)
        and is_input(target)
        and is_input(source)
    ]


def _inputs(spec: Draft) -> list[str]:
    return [slot for key in ("required", "one_of", "optional") for slot in spec.get(key, ())]
