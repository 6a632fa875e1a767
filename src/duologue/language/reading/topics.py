"""Which service each sentence is about."""

from collections.abc import Mapping, Sequence

from duologue.domain.acts import Intent, Role
from duologue.language.context import Context
from duologue.language.reading.clauses import Clause, Mention
from duologue.language.reading.english import NOUN, VERB, any_of
from duologue.language.reading.profiles import ServiceProfile

REPORTS = ""
"""In a sentence's evidence, the key that says it reports a transaction."""
_NAME, _SERVICE, _VALUE = 8.0, 6.0, 3.0
_STAYING, _FOLLOWING = 2.5, 4.5
"""The evidence needed to leave a service; and for a system to leave the one just asked about."""
_DEFINITE = ("the", "my", "that", "this", "your", "our")
_PLACING = any_of("from to between and leave leaving")


def evidence(clauses: Sequence[Clause], services: Mapping[str, ServiceProfile]) -> dict[str, float]:
    """How much of a sentence each service would explain."""
    scores: dict[str, float] = {}
    for clause in clauses:
        named = False
        if "done" in clause.tags:
            scores[REPORTS] = 0.0
        for mention in clause.mentions:
            meaning = mention.meaning
            if meaning.is_output:
                scores[REPORTS] = 0.0
            if not (meaning.services or meaning.values):
                for service, gain in meaning.pointers.items() if meaning.pointers else ():
                    scores[service] = scores.get(service, 0) + gain
                continue
            gains = meaning.pointers.copy()
            for service, slots in meaning.values.items():
                gains[service] = _value_weight(clause, mention, services[service], list(slots))
            for service, weight in meaning.services.items():
                if weight < NOUN:
                    gains[service] = max(2.6 if weight == VERB else 0.7, gains.get(service, 0))
                elif clause.key(mention.start - 1) in _DEFINITE:
                    placed = clause.key(mention.start - 2) in ("from", "to", "at", "as", "near")
                    gains[service] = (
                        1.0 if placed or clause.key(mention.start - 2) == "leave" else 3.0
                    )
                else:
                    numbered = clause.keys[mention.end - 1][-1].isdigit()
                    gains[service] = 3 * _NAME if numbered else _VALUE if named else _SERVICE
            named = named or _SERVICE in gains.values()
            for service, gain in gains.items():
                scores[service] = scores.get(service, 0) + gain
    return scores


def _value_weight(
    clause: Clause, mention: Mention, service: ServiceProfile, slots: list[str]
) -> float:
    meaning, slot = mention.meaning, service.slots[slots[0]]
    if meaning.tags or meaning.passing or clause.is_plain(mention.start, mention.end):
        return 0.5
    if mention.literal and mention.literal.kind == "number":
        return 0.5
    if slot.is_name or slot.identifies or (slot.is_detail and meaning.is_name):
        placed = not _PLACING.isdisjoint(clause.keys[max(mention.start - 2, 0) : mention.start])
        weight = _VALUE if meaning.partial or len(meaning.values) > 3 else _NAME
        return weight if not slot.is_detail else weight - (0.1 if placed else 2.4)
    return _VALUE if len(slots) == 1 else 2.0


def choose(speaker: Role, sentences: Sequence[Mapping[str, float]], context: Context) -> list[str]:
    """A service for each sentence, given its evidence; none while none has been spoken of."""
    chosen, current = [], context.service
    raised = {act.service for act in context.last("user")} - {""} if speaker == "system" else set()
    for scores in sentences:
        best = max(scores.values()) if scores else 0
        staying = _FOLLOWING if raised and current in scores else _STAYING
        staying = 1.2 if speaker == "system" and not raised else staying
        if speaker == "system" and REPORTS in scores and (pending := _pending(context)):
            current = pending if scores.get(pending, 0) + 2 >= best else current
        elif len(raised) > 1:
            current = max(sorted(raised), key=lambda x: scores.get(x, 0) + 0.5 * (x == current))
        if best and (not current or scores.get(current, 0) + staying < best):
            tied = [service for service, score in scores.items() if score > best - 0.01]
            spoken = (act.service for _, acts, _ in reversed(context.history) for act in acts)
            current = next((service for service in spoken if service in tied), tied[0])
        chosen.append(current)
    if not chosen or chosen[0]:
        return chosen
    first = next(filter(None, chosen), "")
    return [service or first for service in chosen]


def _pending(context: Context) -> str:
    """The service of the transaction that was wanted last, unless it has been reported since."""
    for _, acts, _ in reversed(context.history[-6:]):
        for act in reversed(acts):
            if act.task and act.intent in (Intent.DONE, Intent.WANT, Intent.AFFIRM):
                return "" if act.intent == Intent.DONE else act.service
    return ""
