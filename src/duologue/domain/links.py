"""Links between services, and the `service.slot` references that they are written in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from duologue.domain.problems import Place
from duologue.domain.schema import Link, Ref, Service, Task
from duologue.domain.spec import DomainSpec, LinkSpec
from duologue.errors import choices


def parse_ref(text: str) -> Ref:
    service, _, name = text.partition(".")
    return Ref(service.strip(), name.strip())


def find_ref(text: str, known: Mapping[str, Iterable[str]], what: str, at: Place) -> Ref | None:
    """The reference, if `known` lists its name under its service."""
    ref = parse_ref(text)
    if ref.name in known.get(ref.service, ()):
        return ref
    if ref.service not in known and not replace(at, path=("services", ref.service)).sound:
        at.spoil()
        return None
    nearby = [ref.service] if ref.service in known else known
    refs = (f"{service}.{name}" for service in nearby for name in known[service])
    at.error(f"there is no {what} {text.strip()!r}; {choices(text.strip(), refs)}")
    return None


def find_slot(text: str, services: Mapping[str, Service], at: Place) -> Ref | None:
    return find_ref(text, {name: service.slots for name, service in services.items()}, "slot", at)


def slots_read(spec: DomainSpec) -> Iterator[Ref]:
    """The slots that links and `values_from` take values from."""
    for link in spec.links:
        yield from map(parse_ref, link.set.values())
    for service in spec.services.values():
        for slot in service.slots.values():
            yield from map(parse_ref, slot.values_from)


def tasks_taking(service: Service, slots: Iterable[Ref]) -> list[Task]:
    """The tasks in which a user can give all these slots."""
    names = {slot.name for slot in slots}
    return [task for task in service.tasks.values() if names <= set(task.inputs)]


def build_link(spec: LinkSpec, services: Mapping[str, Service], at: Place) -> Link:
    """The link, which sets nothing if it has faults."""
    if not spec.set and at.sound:
        at.error("this link sets nothing; write `set: {service.slot: other.slot}`")
    sources: dict[Ref, Ref] = {}
    for written, origin in spec.set.items():
        here = at["set"][written]
        target, source = find_slot(written, services, here), find_slot(origin, services, here)
        if not target or not source:
            continue
        feeder = services[source.service]
        is_column = feeder.table is not None and source.name in feeder.table.columns
        if source == target:
            here.error(f"{target} is linked to itself; name another source")
        elif source in sources.values():
            here.error(f"{source} feeds two slots of this link; give each its own source")
        elif not is_column and not tasks_taking(feeder, [source]):
            here.error(f"no goal holds {source}; link from a column, or a slot that users give")
        sources[target] = source
    owners = {target.service for target in sources}
    if len(owners) > 1 or (owners and not tasks_taking(services[min(owners)], sources)):
        targets = " and ".join(map(str, sources))
        at.error(f"no one task takes {targets}; a link sets slots that users give in one task")
    return Link(sources if at.sound else {}, spec.chance)


def check_kinds(link: Link, services: Mapping[str, Service], at: Place) -> None:
    for target, source in link.sources.items():
        to, of = (services[ref.service].slots[ref.name].kind for ref in (target, source))
        if to != of and (to.ordered or of.ordered):
            cause = f"{target} is of kind {to}, but {source} is of kind {of}"
            at["set"][str(target)].error(f"{cause}; give both the same `kind`")
