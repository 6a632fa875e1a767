"""When two acts are the same."""

from functools import lru_cache

from duologue.domain.acts import Act
from duologue.domain.schema import Domain
from duologue.domain.values import comparison_key, fold

_value_key = lru_cache(1 << 16)(comparison_key)


def act_key(domain: Domain, act: Act) -> tuple[object, ...]:
    """Intent, service, slot, value and task. Spellings that the judge takes alike are alike."""
    service = domain.services.get(act.service)
    slot = service.slots.get(act.slot) if service and act.value else None
    value = _value_key(slot.kind, act.value) if slot else None
    return (
        act.intent,
        act.service,
        act.slot,
        fold(act.value) if value is None else str(value),
        act.task,
    )
