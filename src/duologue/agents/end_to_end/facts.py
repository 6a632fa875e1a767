"""The belief state and the database pointer, as a bag of short statements."""

from collections.abc import Iterator

from duologue.agents.end_to_end.situation import Situation
from duologue.domain.acts import DONTCARE, Intent
from duologue.domain.schema import Domain, Kind

MOST_MATCHES = 5
"""More count as this many, which gives the papers' six bins."""

_OF_SLOTS = ("given", "any", "changed", "asked", "told", "yes", "no")
_OF_SERVICES = (
    "here",
    "ready",
    "made",
    "wants a transaction",
    *(f"{count} matches" for count in range(MOST_MATCHES + 1)),
    *(f"heard {intent}" for intent in Intent),
)


def facts(domain: Domain, situation: Situation) -> list[str]:
    """Each is stated of the service under discussion, and again of any service."""
    own = list(_statements(domain, situation))
    others = [f"earlier {name}" for name, values in situation.state.items() if values]
    return [*own, *(f"{situation.service}: {fact}" for fact in own), *others]


def possible_facts(domain: Domain) -> list[str]:
    found = list(_OF_SERVICES)
    for name, service in domain.services.items():
        own = [*_OF_SERVICES, *(f"{slot} {kind}" for slot in service.slots for kind in _OF_SLOTS)]
        found += [*own, *(f"{name}: {fact}" for fact in own), f"earlier {name}"]
    return list(dict.fromkeys(found))


def _statements(domain: Domain, now: Situation) -> Iterator[str]:
    yield from {f"heard {act.intent}": None for act in now.heard}
    if (service := domain.services.get(now.service)) is None:
        return
    yield "here"
    for slot, value in now.state.get(service.name, {}).items():
        yield f"{slot} {'any' if value == DONTCARE else 'given'}"
        if (service.name, slot) in now.changed:
            yield f"{slot} changed"
    for act in now.heard:
        if act.intent == Intent.REQUEST:
            yield f"{act.slot} asked"
        elif (task := service.tasks.get(act.task)) and task.transaction:
            yield "heard negate" if act.intent == Intent.NEGATE else "wants a transaction"
    yield from (f"{slot} told" for slot in sorted(now.told))
    yield from (name for name, holds in (("ready", now.ready), ("made", now.made)) if holds)
    if service.table:
        yield f"{min(len(now.matches), MOST_MATCHES)} matches"
        for slot, column in service.table.columns.items() if now.entity is not None else ():
            if service.slots[slot].kind == Kind.YESNO:
                yield f"{slot} {column[now.entity or 0]}"
