"""Checking a domain without playing it."""

from collections.abc import Iterator

from msgspec import Struct

from duologue.domain.flows import can_apply
from duologue.domain.load import find_file, read_domain
from duologue.domain.problems import Place, Problem, counted
from duologue.domain.schema import Domain, Identification, Service, Task
from duologue.files import PathLike


class ServiceSummary(Struct, frozen=True):
    rows: int | None
    """None where there is no table."""
    name_slot: str | None
    kinds: dict[str, str]
    tasks: dict[str, str]
    """What users give and ask for in each task."""


class Summary(Struct, frozen=True):
    name: str
    digest: str
    services: dict[str, ServiceSummary]
    flows: int
    links: int

    def __str__(self) -> str:
        sizes = {"service": len(self.services), "goal shape": self.flows, "link": self.links}
        lines = [f"{self.name} ({self.digest}): " + ", ".join(counted(*s) for s in sizes.items())]
        for name, service in self.services.items():
            table = "no table" if service.rows is None else counted("row", service.rows)
            named = f", named by {service.name_slot!r}" if service.name_slot else ""
            lines += [f"  {name}: {table}{named}"]
            lines += [f"    {task}: {outline}" for task, outline in service.tasks.items()]
        return "\n".join(lines)


class Validation(Struct, frozen=True):
    """What `validate` found. The domain loads if `ok`; warnings do not stop it."""

    ok: bool
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    summary: Summary | None

    def __str__(self) -> str:
        tally = f"{counted('error', len(self.errors))}, {counted('warning', len(self.warnings))}"
        return "\n".join(
            map(str, filter(None, [self.summary, *self.errors, *self.warnings, tally]))
        )


def validate(source: PathLike | Domain) -> Validation:
    """Find every problem of a domain. Raises InputError only if there is no such domain.

    >>> validate("trips").ok
    True
    """
    return validate_and_load(source)[0]


def validate_and_load(source: PathLike | Domain) -> tuple[Validation, Domain | None]:
    """With the domain, if it loads, so that a large table is read only once."""
    if isinstance(source, Domain):
        domain: Domain | None = source
        top = Place(source.name)
    else:
        domain, top = read_domain(find_file(source))
    if domain:
        _warn_of_what_never_happens(domain, top)
    errors = tuple(problem for problem in top.found() if problem.fatal)
    warnings = tuple(problem for problem in top.found() if not problem.fatal)
    return Validation(not errors, errors, warnings, _summarise(domain) if domain else None), domain


def _warn_of_what_never_happens(domain: Domain, top: Place) -> None:
    wanted = {ref for flow in domain.flows for ref in flow}
    for name, service in domain.services.items():
        for task in service.tasks:
            if (name, task) not in wanted:
                at = top["services"][name]["tasks"][task]
                at.warn(
                    f"no goal holds {name}.{task}; add it under `goals` if users should want it"
                )
    for index, link in enumerate(domain.links):
        if not any(can_apply(link, flow, domain.services) for flow in domain.flows):
            remedy = "under `goals`, list the tasks of its sources before that of its targets"
            top["links"][index].warn(f"this link never applies; {remedy}")


def _summarise(domain: Domain) -> Summary:
    services = {
        name: ServiceSummary(
            rows=len(service.table) if service.table else None,
            name_slot=service.name_slot,
            kinds={slot.name: str(slot.kind) for slot in service.slots.values()},
            tasks={
                task.name: "; ".join(_outline(task, service)) for task in service.tasks.values()
            },
        )
        for name, service in domain.services.items()
    }
    return Summary(domain.name, domain.digest, services, len(domain.flows), len(domain.links))


def _outline(task: Task, service: Service) -> Iterator[str]:
    marks = {"equal": "", "at_least": " (at least)", "at_most": " (at most)"}
    inputs = ", ".join(slot + marks[service.slots[slot].match] for slot in task.inputs)
    if task.transaction:
        yield f"a transaction with {inputs or 'no details'}"
    elif isinstance(task, Identification):
        yield f"one row, to be found by asking about {inputs}"
    else:
        yield f"a search by {inputs or service.name_slot}"
    if task.answers:
        yield "answers " + ", ".join(task.answers)
