"""Giving each value in a clause its slot, and finding the slots that are spoken of without one."""

from dataclasses import dataclass

from rapidfuzz import fuzz

from duologue.domain.schema import Kind
from duologue.language.reading.english import HINT, NOUN, VERB
from duologue.language.reading.literals import MONEY, Literal
from duologue.language.reading.profiles import SlotProfile, shape
from duologue.language.reading.scanning import Clause, Mention
from duologue.language.reading.situation import Situation

ENOUGH = 2.0
"""The score at which a mention counts as a value. A plain match in the domain starts there."""
_NO_CUES: dict[str, float] = {}
_REACH = 9
"""How many tokens before a value a cue may stand."""
_LINKS = ("is", "are", "s", "")
_SEARCHING = frozenset(("lack", "thing", "want"))


@dataclass(slots=True)
class Binding:
    place: int
    """Of the mention in its clause."""
    slot: SlotProfile
    value: str
    score: float
    negated: bool = False


def options(clause: Clause, situation: Situation) -> list[list[Binding]]:
    """For each mention that may be a value, its readings, the best first."""
    service, found = situation.service, []
    claimed = -1  # the cue that the last value took as its unit
    for place, mention in enumerate(clause.mentions):
        meaning, readings = mention.meaning, []
        for name, values in meaning.values.get(service.name, {}).items():
            slot = service.slots[name]
            value = values[0] if len(values) == 1 else _closest(clause, mention, values)
            readings.append(Binding(place, slot, value, _prior(clause, mention, slot, situation)))
        if mention.literal:
            readings += _literal_readings(clause, place, mention.literal, situation)
        if not readings:
            for name, weight in meaning.slots.get(service.name, _NO_CUES).items():
                if weight == NOUN and (slot := service.slots[name]).kind == Kind.YESNO:
                    found.append([Binding(place, slot, _polarity(clause, place), ENOUGH)])
            continue
        if len(readings) > 1 or readings[0].score < ENOUGH:
            cues, claimed = _cues_around(clause, place, service.name, claimed)
            for reading in readings:
                reading.score += cues.get(reading.slot.name, 0) + _expected(reading, situation)
            readings.sort(key=lambda reading: -reading.score)
        found.append(readings)
    return found


def bind(clause: Clause, situation: Situation) -> list[Binding]:
    """The surest mentions choose first, so that the others can take the slots that are left."""
    bound: list[Binding] = []
    taken: set[str] = set()
    for readings in sorted(options(clause, situation), key=lambda each: -each[0].score):
        best = readings[0]
        if best.slot.name in taken and len(readings) > 1:
            best = max(readings, key=lambda each: each.score - 1.7 * (each.slot.name in taken))
        if best.score >= ENOUGH:
            taken.add(best.slot.name)
            bound.append(best)
    bound.sort(key=lambda binding: binding.place)
    if "not" in clause.tags or "instead" in clause.tags or "lack" in clause.tags:
        for binding in bound:
            binding.negated = _is_negated(clause, binding, bound)
    return bound


def _closest(clause: Clause, mention: Mention, values: list[str]) -> str:
    said = clause.text(mention.start, mention.end) + clause.parts[2 * mention.end].rstrip()
    if clause.key(mention.end) == "" and clause.text(mention.end, mention.end + 1) not in ".,?":
        said = clause.text(mention.start, mention.end + 1)
    return max(values, key=lambda value: fuzz.ratio(value.lower(), said.lower()))


def _prior(clause: Clause, mention: Mention, slot: SlotProfile, situation: Situation) -> float:
    """A value that is also an everyday word, or the service's own name, needs other evidence."""
    meaning, start = mention.meaning, mention.start
    if situation.speaker == "user" and not slot.is_input:
        return 0.0 if not slot.identifies else ENOUGH
    if mention.literal and mention.literal.kind == "number":
        return 1.5 if len(clause.key(start)) > 3 or mention.literal.unit else 0.5
    if meaning.services.get(situation.service.name) == NOUN:
        again = situation.known and situation.speaker == "user" and "transact" not in clause.tags
        return 1.0 if not again or clause.key(start - 1) in ("the", "that", "this") else 1.5
    if meaning.tags or clause.is_plain(start, mention.end):
        said = clause.text(start, mention.end)
        spelt = said in meaning.values[situation.service.name][slot.name] and not said.islower()
        return 0.5 + 1.5 * (spelt and start > 0 and said != "I") + 0.5 * (slot.is_name and spelt)
    return ENOUGH + 0.1 * slot.is_input + 0.1 * slot.is_name


def _literal_readings(
    clause: Clause, place: int, literal: Literal, situation: Situation
) -> list[Binding]:
    mention, readings = clause.mentions[place], []
    said, from_user = clause.text(mention.start, mention.end), situation.speaker == "user"
    if said.lower() == "one" and clause.key(mention.start - 1) in _BEFORE_PRONOUN:
        return []
    coded = literal.kind == "code" or (said.isdigit() and len(said) > 3)
    for slot in situation.service.slots.values():
        if from_user and not slot.is_input:
            continue
        if coded and slot.shapes:
            score = _code_fit(said, slot, clause)
            readings.append(Binding(place, slot, slot.spell_code(said), score))
        elif literal.kind == "date" and not slot.kind.ordered and "day" in slot.concepts:
            readings.append(Binding(place, slot, said, 0.5))
        elif literal.kind != "code" and (size := slot.size_of(literal)) is not None:
            typed = literal.kind != "number" or literal.unit in slot.concepts
            typed |= literal.unit == MONEY or (
                literal.unit == "hours" and "duration" in slot.concepts
            )
            score = (ENOUGH if typed else 0.0) + 0.3 * slot.is_plausible(size)
            if slot.kind == Kind.TIME and not typed:
                score = 0.6 * (clause.key(mention.start - 1) == "at") - 0.4
            elif not typed and (slot.money or not slot.is_plausible(size)):
                score -= 0.2
            readings.append(Binding(place, slot, slot.spell(size, said), score))
    return readings


_BEFORE_PRONOUN = ("the", "that", "this", "which", "another", "any", "other", "different", "no")


def _code_fit(said: str, slot: SlotProfile, clause: Clause) -> float:
    form = shape(said)
    if form in slot.shapes:
        return 1.0 if form in ("digits4", "digits5") else 1.9 + 0.1 * (not slot.is_output) + 0.1
    long_digits = form.startswith("digits") and int(form[6:]) >= 7
    if "phone" in slot.concepts:
        return 1.9 + 0.1 * ("done" not in clause.tags) if long_digits else -2.0
    if slot.is_output and "done" in clause.tags and form.startswith("mixed"):
        return ENOUGH
    return 0.5 if any(each[:5] == form[:5] for each in slot.shapes) or slot.is_output else -1.0


def _cues_around(
    clause: Clause, place: int, service: str, claimed: int
) -> tuple[dict[str, float], int]:
    """The evidence for each slot in the words around a value, and the cue that it claims."""
    mentions, mention = clause.mentions, clause.mentions[place]
    cues: dict[str, float] = {}
    labelled, fading = False, 1.0
    for index in range(place - 1, max(place - 8, claimed), -1):
        earlier = mentions[index]
        distance, meaning = mention.start - earlier.end, earlier.meaning
        if distance > _REACH:
            break
        if slots := meaning.slots.get(service):
            for name, weight in slots.items():
                near = 3.4 if distance <= 2 else 2.4
                cues[name] = cues.get(name, 0) + weight * near * fading * (
                    1.5 - distance * 0.5 if weight == HINT and distance < 2 else 1
                )
            labelled |= distance <= 1 and max(slots.values()) == NOUN
            fading *= 0.9 if max(slots.values()) < VERB else 0.6
        elif earlier.literal or service in meaning.values:
            if earlier.literal and earlier.literal.kind == (mention.literal or ("",))[0]:
                if "or" not in clause.tags:
                    break
            fading *= 0.8
        elif "comma" in meaning.tags:
            fading *= 0.6
    for index in range(place + 1, min(place + 3, len(mentions))):
        later = mentions[index]
        gap = clause.keys[mention.end : later.start]
        if len(gap) > 3 or later.literal or not all(key in _BETWEEN for key in gap):
            break
        slots = later.meaning.slots.get(service, _NO_CUES)
        if not slots or max(slots.values()) < VERB:
            continue
        following = mentions[index + 1] if index + 1 < len(mentions) else None
        if following and following.start - later.end <= 1:
            has_own = following.literal or service in following.meaning.values
            is_unit = max(slots.values()) == NOUN and not labelled and mention.literal
            if "colon" in following.meaning.tags or (has_own and not is_unit):
                break
        if max(slots.values()) == NOUN or (mention.literal or ("",))[0] == "number":
            cues = {name: min(score, 2.0) for name, score in cues.items()}
            for name, weight in slots.items():
                cues[name] = cues.get(name, 0) + 5 * weight
            return cues, index
        for name, weight in slots.items():
            cues[name] = cues.get(name, 0) + weight
        break
    return cues, claimed


_BETWEEN = frozenset(("as", "is", "the", "my", "more", "total", "full", "extra", "train", "our"))


def _expected(reading: Binding, situation: Situation) -> float:
    """What the dialogue adds. The table only settles doubts, so that a wrong value stays wrong."""
    name, value = reading.slot.name, reading.value
    score = 0.0
    if name in situation.asked:
        score += 2.0 - 0.05 * situation.asked.index(name)
    for act in situation.prompt:
        if act.slot == name and name not in situation.asked:
            score += 1.0 if act.value == value else 0.5
            break
    if situation.wishes.get(name) == value:
        score += 0.8
    elif situation.speaker == "user" and name in situation.wishes:
        score -= 0.1
    if situation.speaker == "system" and situation.subject and situation.is_true(name, value):
        score += 1.0
    return score


def _polarity(clause: Clause, place: int) -> str:
    """Yes or no, for the mention of a slot such as "parking"."""
    mentions, mention = clause.mentions, clause.mentions[place]
    for later in mentions[place + 1 : place + 4]:
        tags = later.meaning.tags
        if not all(key in _AFTER_FLAG for key in clause.keys[mention.end : later.start]):
            break
        if "comma" in tags:
            break
        if "unknown" in tags:
            return "unknown"
        ends = not clause.key(later.end) or later.start > mention.end or "no" not in tags
        if tags & {"not", "no", "full", "lack"} and (ends or not _precedes_slot(clause, later)):
            return "no"
        if "yes" in tags:
            return "yes"
    crossed = False
    for earlier in reversed(mentions[max(place - 8, 0) : place]):
        tags, word = earlier.meaning.tags, clause.key(earlier.start)
        between = clause.keys[earlier.end : mention.start]
        if "comma" in tags and "or" not in between:
            break
        if "not" in tags or "lack" in tags or "instead" in tags:
            affirmed = not _POSITIVE.isdisjoint(between[2:]) or "with" in between[1:]
            near = len(between) <= 6 and not affirmed and not (crossed and word == "no")
            return "no" if near and ("lack" not in tags or len(between) < 2) else "yes"
        crossed |= "and" in tags
    return "yes"


_AFTER_FLAG = frozenset(
    ("", "is", "are", "available", "on", "site", "should", "be", "included", "required", "needed")
)
_POSITIVE = frozenset(("has", "offers", "does", "do", "includes", "that", "which", "is", "there"))


def _precedes_slot(clause: Clause, denial: Mention) -> bool:
    return any(each.meaning.slots and each.start == denial.end for each in clause.mentions)


def _is_negated(clause: Clause, binding: Binding, bound: list[Binding]) -> bool:
    """Whether a "not" governs this value and no nearer one."""
    mention = clause.mentions[binding.place]
    if binding.slot.kind == Kind.YESNO:
        return False
    others = {each.place for each in bound}
    for index in range(binding.place - 1, max(binding.place - 7, -1), -1):
        earlier = clause.mentions[index]
        tags = earlier.meaning.tags
        if index in others or "comma" in tags or "and" in tags or mention.start - earlier.end > 7:
            return False
        if "not" in tags or "instead" in tags:
            return "no" not in tags or (earlier.end == mention.start and earlier.start > 0)
    return False


def bare_slots(
    clause: Clause, situation: Situation, bound: list[Binding], least: float = VERB
) -> list[SlotProfile]:
    """The slots that the clause speaks of and gives no value: one for each item of a list."""
    service = situation.service
    filled = {binding.slot.name for binding in bound}
    places = {binding.place for binding in bound}
    items: list[list[dict[str, float]]] = [[]]
    asking: dict[str, float] = {}
    for place, mention in enumerate(clause.mentions):
        tags, slots = mention.meaning.tags, mention.meaning.slots.get(service.name)
        if slots and place not in places:
            top = max(slots.values())
            if not any(slots.get(name, 0) >= min(top, VERB) for name in filled) or "wh" in tags:
                if top < NOUN or not any(name in slots for name in filled):
                    items[-1].append(slots)
        elif ("and" in tags or "or" in tags or "comma" in tags) and items[-1]:
            items.append([])
    chosen: list[str] = []
    for cues in items:
        scores: dict[str, float] = {}
        for slots in cues:
            for name, weight in slots.items():
                if name not in filled:
                    scores[name] = scores.get(name, 0) + weight
        names = [name for name in scores if any(slots.get(name, 0) >= least for slots in cues)]
        while names := [name for name in names if name not in chosen]:
            best = max(
                names,
                key=lambda name: (
                    scores[name]
                    + 0.3 * asking.get(name, 0)
                    + _askable(service.slots[name], situation)
                ),
            )
            if _askable(service.slots[best], situation) < -0.5 and scores[best] < NOUN:
                break
            chosen.append(best)
            cues = [slots for slots in cues if best not in slots]
            names = [name for name in names if any(slots.get(name) == NOUN for slots in cues)]
        asking = asking or (items[0][0] if items[0] else {})
    return [service.slots[name] for name in chosen]


def _askable(slot: SlotProfile, situation: Situation) -> float:
    """Users ask for answers, and systems for wishes that they lack."""
    if situation.speaker == "system":
        if not slot.is_input:
            return -0.6
        late = slot.is_detail and not (situation.offered or situation.wanted)
        return -0.15 * (slot.name in situation.wishes) - 0.05 * late
    if slot.name in situation.asked:
        return 0.1
    return 0.15 * (not slot.is_input) if slot.is_answer else -0.1 if slot.column else -0.6
