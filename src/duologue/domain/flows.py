"""The lists of tasks that goals are made of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from duologue.domain.links import find_ref, tasks_taking
from duologue.domain.problems import Place
from duologue.domain.schema import MAX_TASKS, Link, Ref, Service, Task
from duologue.domain.spec import Weights
from duologue.domain.tasks import weights

MAX_LINKED_FLOWS = 256

Flow = tuple[Ref, ...]


def written_flows(goals: Weights, services: Mapping[str, Service], at: Place) -> dict[Flow, float]:
    """The flows under `goals`, with a search added where a transaction has none to act on."""
    tasks = {name: service.tasks for name, service in services.items()}
    flows: dict[Flow, float] = {}
    for text, weight in weights(goals).items():
        refs = [find_ref(part, tasks, "task", at[text]) for part in text.split(",")]
        if None in refs:
            continue
        flow = _with_searches(list(filter(None, refs)), services)
        if cause := _fault(flow, services):
            at[text].error(cause)
        elif weight:
            flows[flow] = flows.get(flow, 0.0) + weight
    if not any(weights(goals).values()):
        at.error("every weight is 0; give at least one list of tasks more")
    return flows


def default_flows(services: Mapping[str, Service], links: Iterable[Link]) -> dict[Flow, float]:
    """Each task by itself and, as often in all, flows in which the links apply."""
    alone = [
        _with_searches([Ref(name, task)], services)
        for name, service in services.items()
        for task in service.tasks
    ]
    possible = (flow for link in links for flow in _linked_flows(link, services))
    linked = dict.fromkeys(islice(possible, MAX_LINKED_FLOWS))
    weight = min(1.0, len(alone) / max(len(linked), 1))
    return dict.fromkeys(linked, weight) | dict.fromkeys(alone, 1.0)


def can_apply(link: Link, flow: Flow, services: Mapping[str, Service]) -> bool:
    """Whether the flow holds the link's sources before its targets."""
    for index, ref in enumerate(flow):
        if ref in _targets(link, services):
            task = _task(ref, services)
            feeders = (_feeders(source, task, services) for source in link.sources.values())
            if all(set(options) & set(flow[:index]) for options in feeders):
                return True
    return False


def _task(ref: Ref, services: Mapping[str, Service]) -> Task:
    return services[ref.service].tasks[ref.name]


def _targets(link: Link, services: Mapping[str, Service]) -> list[Ref]:
    name = next(iter(link.sources)).service
    return [Ref(name, task.name) for task in tasks_taking(services[name], link.sources)]


def _feeders(source: Ref, target: Task, services: Mapping[str, Service]) -> list[Ref]:
    """The tasks after which `source` has a value to give."""
    service = services[source.service]
    tasks = tasks_taking(service, [source])
    if target.transaction and service.table and source.name in service.table.columns:
        tasks = [task for task in service.tasks.values() if not task.transaction]
    return [Ref(service.name, task.name) for task in tasks]


def _linked_flows(link: Link, services: Mapping[str, Service]) -> Iterator[Flow]:
    for target in _targets(link, services):
        task = _task(target, services)
        feeders = [_feeders(source, task, services) for source in link.sources.values()]
        if all(feeders):
            earlier = dict.fromkeys(options[0] for options in feeders)
            searches_first = sorted(earlier, key=lambda ref: _task(ref, services).transaction)
            flow = _with_searches([*searches_first, target], services)
            if not _fault(flow, services):
                yield flow


def _with_searches(refs: Sequence[Ref], services: Mapping[str, Service]) -> Flow:
    searched = {ref.service for ref in refs if not _task(ref, services).transaction}
    flow: list[Ref] = []
    for ref in refs:
        service = services[ref.service]
        if service.table and ref.service not in searched:
            searched.add(ref.service)
            search = next(task for task in service.tasks.values() if not task.transaction)
            flow.append(Ref(ref.service, search.name))
        flow.append(ref)
    return tuple(flow)


def _fault(flow: Flow, services: Mapping[str, Service]) -> str | None:
    if len(flow) > MAX_TASKS:
        return f"{len(flow)} tasks are over the limit of {MAX_TASKS} in a goal; split it"
    searched = set()
    for index, ref in enumerate(flow):
        if ref in flow[:index]:
            return f"a goal holds {ref} only once; remove the second"
        if _task(ref, services).transaction:
            if services[ref.service].table and ref.service not in searched:
                return f"{ref} acts on what a search has found; put the search before it"
        elif ref.service in searched:
            return f"a goal holds only one search of {ref.service}; remove {ref}"
        else:
            searched.add(ref.service)
    return None
