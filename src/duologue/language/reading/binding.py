"""Settling each value's slot in the light of the dialogue, and the slots named without a value."""

from collections.abc import Sequence

from msgspec.structs import replace

from duologue.language.reading.candidates import candidates
from duologue.language.reading.clauses import ENOUGH, Binding, Clause, in_order
from duologue.language.reading.english import NOUN, PLAIN, VERB
from duologue.language.reading.profiles import ServiceProfile, SlotProfile
from duologue.language.reading.situation import Situation

_SURE = 3.0
"""A lead that nothing in the dialogue can overturn."""
_TAKEN = 1.7
"""What a slot loses once another value in the clause has it."""

_BEFORE_A_HEADER = ("", "which", "what", "the", "your", "preferred", "for")
_AFTER_A_HEADER = ("", "would", "do")
_JOINING = frozenset(("and", "or", "comma"))

Cues = dict[str, float]


def bind(clause: Clause, situation: Situation) -> list[Binding]:
    """The surest mentions choose first, so that the others can take the slots that are left."""
    bound, doubtful, subject = [], [], situation.subject
    for readings in candidates(clause, situation.service, situation.speaker):
        best = readings[0]
        if best.score >= ENOUGH and (len(readings) == 1 or best.score - readings[1].score > _SURE):
            bound.append(best)
            subject = best.value if best.slot.is_name else subject
        else:
            weighed = [
                replace(each, score=each.score + _expected(each, situation, subject))
                for each in readings
            ]
            doubtful.append(sorted(weighed, key=lambda each: -each.score))
    if not doubtful:
        return bound
    taken = {binding.slot for binding in bound}
    for readings in sorted(doubtful, key=lambda each: -each[0].score):
        best = readings[0]
        if best.slot in taken and not best.slot.shapes:
            best = max(readings, key=lambda each: each.score - _TAKEN * (each.slot in taken))
        if best.score >= ENOUGH:
            taken.add(best.slot)
            bound.append(best)
    return in_order(bound)


def _expected(reading: Binding, situation: Situation, subject: str) -> float:
    """The table only settles doubts, so that a wrong value stays wrong."""
    name, value, score = reading.slot.name, reading.value, 0.0
    if name in situation.asked:
        score += 2.2 - 0.05 * situation.asked.index(name)
    elif said := [act.value for act in situation.prompt if act.slot == name]:
        score += 1.0 if value in said else 0.5
    if situation.wishes.get(name) == value:
        score += 1.0 if not reading.slot.bounded or situation.speaker == "user" else 0.5
    elif situation.speaker == "user" and name in situation.wishes and name not in situation.asked:
        score -= 1.0 if situation.asked else 0.1
    if situation.speaker == "system" and subject:
        if value in situation.service.cells(subject, name):
            score += 1.2
        elif reading.slot.column and name not in situation.asked and situation.is_transacting:
            score -= 0.5  # it is more likely a detail or a receipt
    if situation.speaker == "system" and "people" in reading.slot.concepts:
        score -= 1.5 * (reading.slot.is_detail and not situation.is_transacting)
    if (
        reading.slot.is_output
        and len(value) > 3
        and not value.isdigit()
        and situation.is_transacting
    ):
        score += 1.6 * bool(reading.slot.shapes and not situation.is_settled)
    return score


def bare_slots(
    clause: Clause, situation: Situation, bound: Sequence[Binding], least: float = VERB
) -> list[SlotProfile]:
    """The slots that the clause speaks of and gives no value: one for each item of a list."""
    service = situation.service
    filled = {binding.slot.name for binding in bound}
    for mention in clause.mentions:  # most clauses name no slot but those that they fill
        meaning = mention.meaning
        if service.name in meaning.labels:
            if "wh" in meaning.tags or filled.isdisjoint(meaning.slots[service.name]):
                break
        elif clause.keys[mention.start] in service.slots:
            break
    else:
        return []
    chosen: list[str] = []
    lead: Cues = {}  # "where", in "where are you leaving from and going to?"
    for item in _items(clause, service):
        cues = [slots for slots, asks in item if filled.isdisjoint(slots) or asks]
        names = list(dict.fromkeys(x for slots in cues for x in slots if slots[x] >= least))
        while names := [name for name in names if name not in chosen and name not in filled]:
            scores = {
                name: sum(slots.get(name, 0) for slots in cues)
                + 0.3 * lead.get(name, 0)
                + _askable(service.slots[name], situation)
                for name in names
            }
            best = max(names, key=scores.__getitem__)
            if scores[best] < 0.2:
                break
            chosen.append(best)
            cues = [slots for slots in cues if best not in slots]
            names = [name for name in names if any(slots.get(name) == NOUN for slots in cues)]
        lead = lead or item[0][0]
    return [service.slots[name] for name in chosen]


def _items(clause: Clause, service: ServiceProfile) -> list[list[tuple[Cues, bool]]]:
    """The slot cues between commas and conjunctions, and whether each is a question word."""
    if (known := clause.notes.get(service.name)) is not None:
        return known
    items: list[list[tuple[Cues, bool]]] = [[]]
    for mention in clause.mentions:
        meaning = mention.meaning
        tags, slots = meaning.tags, meaning.slots.get(service.name)
        if not slots and _JOINING.isdisjoint(tags):
            continue
        before = clause.before(mention)
        if slots and meaning.services.get(service.name) == NOUN:
            # "A doctor" is the service; "which doctor" is the slot.
            asked = before in ("which", "what") or clause.key(mention.end + 1) == "mind"
            if not asked and before in ("the", "and") and clause.after(mention) in ("", "and"):
                own_slot = service.slots.get(clause.keys[mention.start])  # "what is the train?"
                asked = own_slot is not None and not own_slot.is_input
            slots = slots if asked else None
        own = clause.keys[mention.start]
        if meaning.features and clause.text(mention.end, mention.end + 1) == ":":
            slots = None  # a label asks for nothing
        elif own == "how" and clause.keys[mention.end - 1] == "much":
            slots = slots if _is_of_money(clause.after(mention)) else None
        if (
            slots
            and own in slots
            and before in _BEFORE_A_HEADER
            and clause.key(mention.end) in _AFTER_A_HEADER
        ):
            slots = {own: NOUN}  # a form may ask for "from" or "leave" by that very word
        if slots and before not in ("good", "nice", "great", "lovely", "wonderful"):
            items[-1].append((slots, "wh" in tags and max(slots.values()) < NOUN))
        elif not _JOINING.isdisjoint(tags):
            items.append([])
    return clause.notes.setdefault(service.name, [item for item in items if item])


def _is_of_money(following: str) -> bool:
    """Whether "how much" before this word asks for a price, as "how much light" does not."""
    plain = following in PLAIN and following != "of"
    return plain or following in ("", "money", "each", "cost", "costs", "tickets")


def _askable(slot: SlotProfile, situation: Situation) -> float:
    """Users ask for answers, and systems for the wishes that they lack."""
    if situation.speaker == "system":
        if not slot.is_input:
            return -0.6
        early = slot.is_detail and not (situation.offered or situation.wanted)
        due = slot.is_detail and bool(situation.wanted) and situation.is_transacting
        return 0.45 * due - 0.15 * (slot.name in situation.wishes) - 0.05 * early
    if slot.name in situation.asked:
        return 0.2
    return 0.15 * (not slot.is_input) if slot.is_answer else -0.1 if slot.column else -0.6
