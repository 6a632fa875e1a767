"""Replies that a domain's wording file spells out, which are read as it says."""

from collections.abc import Callable, Hashable, Sequence

from duologue.domain.acts import Act, Intent
from duologue.domain.schema import Domain
from duologue.domain.wording import Shape, load_wording


def taught_replies(
    domain: Domain, key_of: Callable[[str], Hashable]
) -> dict[Hashable, list[Sequence[Act]]]:
    """What each system phrase without a placeholder can mean."""
    taught: dict[Hashable, list[Sequence[Act]]] = {}
    for (speaker, shapes), phrases in load_wording(domain).turns.items():
        if speaker == "system" and not any(shape.placeholder for shape in shapes):
            acts = [_act(shape, domain) for shape in shapes]
            for key in dict.fromkeys(map(key_of, phrases)):
                taught.setdefault(key, []).append(acts)
    return taught


def meant(meanings: Sequence[Sequence[Act]], services: Sequence[str]) -> list[Act]:
    """The one meaning that keeps to the services under discussion, if there is just one."""
    fitting = [acts for acts in meanings if all(x.service in ("", *services) for x in acts)]
    return list(fitting[0]) if len(fitting) == 1 else []


def _act(shape: Shape, domain: Domain) -> Act:
    intent, service = Intent(shape.intent), domain.services.get(shape.service)
    if service and shape.name in service.slots and intent not in (Intent.PROPOSE, Intent.DONE):
        return Act(intent, shape.service, shape.name, shape.value)
    return Act(intent, shape.service, task=shape.name)
