"""The slots that each mention could fill, scored by the sentence alone."""

from collections.abc import Iterator

from rapidfuzz import fuzz

from duologue.domain.acts import Role
from duologue.language.reading.clauses import ENOUGH, NEVER, Binding, Clause, Mention
from duologue.language.reading.english import NOUN, PLAIN, UNITS, any_of
from duologue.language.reading.features import is_affirmed, is_labelled, polarity
from duologue.language.reading.figurative import is_figure
from duologue.language.reading.figures import literal_readings
from duologue.language.reading.profiles import ServiceProfile, SlotProfile
from duologue.language.reading.surroundings import cue_after, cues_before, is_denied

_GENERIC = 0.95
"""The score of a kind that has the name of its service, and so may mean any kind."""
_FIGURATIVE = 0.9
"""Such a word counts only if it has its label, or was asked for, or is true."""
_OTHER_UNIT = -1.4
"""A number in a unit that its slot lacks counts only as the true answer to a question."""
_DEFINITE = any_of("the that this my your any what which")
_CASTING_DOUBT = _DEFINITE | {"a"}
_OWNING = any_of("my your any what our particular specific")
_AFTER_A_NOUN = any_of("is of for and or in would .")
_AFTER_A_WISH = any_of(". and please instead")
_PRONOUNS = any_of("it this that there here")
_LISTING = any_of(". and or one at the another until then")


def candidates(clause: Clause, service: ServiceProfile, speaker: Role) -> list[list[Binding]]:
    """For each mention that may be a value, its readings, the best first."""
    if (found := clause.notes.get(service)) is None:
        found = clause.notes[service] = list(_find(clause, service, speaker))
    return found


def generic_kinds(clause: Clause, service: ServiceProfile) -> list[Binding]:
    return [best for best, *_ in candidates(clause, service, "system") if best.score == _GENERIC]


def _find(clause: Clause, service: ServiceProfile, speaker: Role) -> Iterator[list[Binding]]:
    name, denies = service.name, clause.has("not", "instead")
    floors: dict[str, int] = {}  # by slot: the cues before this place belong to an earlier value
    previous: Binding | None = None
    for place, mention in enumerate(clause.mentions):
        meaning, start, end = mention.meaning, mention.start, mention.end
        if name not in meaning.values and not mention.literal:
            if feature := meaning.features.get(name):
                yield [_feature(clause, place, service, feature, speaker)]
            continue
        sure = meaning.sure.get(name)
        if sure and speaker == "system" and sure[0].is_wordy and is_figure(clause, mention):
            sure = None
        if sure and not (mention.literal or denies or clause.before(mention) in _CASTING_DOUBT):
            yield [Binding(start, end, *sure, ENOUGH + 0.1)]
            continue
        readings = (
            dict(literal_readings(clause, place, service, speaker)) if mention.literal else {}
        )
        if name in meaning.values:
            readings.update(_known_readings(clause, mention, service, speaker))
        cues: dict[str, float] = {}
        if len(readings) > 1 or any(score < ENOUGH for _, score in readings.values()):
            floor = max(floors.get(slot, 0) for slot in readings)
            cues, last = _cues(clause, place, name, list(readings), floor)
            floors |= dict.fromkeys(readings, last + 1)
            uncued = max(cues.values()) <= 1
            if uncued and previous and previous.slot.name in cues:
                cues[previous.slot.name] += 4 * _continues_list(clause, previous, mention)
        denied = denies and is_denied(clause, place, name)
        bindings = [
            Binding(start, end, service.slots[slot], value, score + cues.get(slot, 0), denied)
            for slot, (value, score) in readings.items()
        ]
        if len(bindings) > 1:
            bindings.sort(key=lambda binding: -binding.score)
            previous = bindings[0]
        if bindings:
            yield bindings


def _feature(
    clause: Clause, place: int, service: ServiceProfile, name: str, speaker: Role
) -> Binding:
    """A bot's word needs other evidence if it is only part of a header, or among strange ones."""
    mention, slot, value = clause.mentions[place], service.slots[name], polarity(clause, place)
    start, end, score = mention.start, mention.end, ENOUGH
    if speaker == "system":
        is_part = slot.is_compound and end - start == 1
        is_part = is_part and sum(1 for _ in clause.cueing(service.name, name)) == 1
        if value == "yes" and not is_affirmed(clause, place):
            score = NEVER if is_part and is_labelled(clause, mention) else 1.0  # "Next steps:"
        elif is_part and not is_labelled(clause, mention):
            score = 1.0
    return Binding(start, end, slot, value, score)


def _cues(
    clause: Clause, place: int, service: str, slots: list[str], floor: int
) -> tuple[dict[str, float], int]:
    """The evidence for each slot around a mention, and the place of the last cue that it uses."""
    mention, before = clause.mentions[place], cues_before(clause, place, service, slots, floor)
    after, last = cue_after(clause, place, service, slots, max(before.values(), default=0) >= 4)
    if last > place:
        before = {}
    elif clause.after(mention) in UNITS and service not in mention.meaning.values:
        return dict.fromkeys(slots, _OTHER_UNIT), last
    return {slot: before.get(slot, 0) + after.get(slot, 0) for slot in slots}, last


def _continues_list(clause: Clause, previous: Binding, mention: Mention) -> bool:
    joined = _LISTING.issuperset(clause.keys[previous.end : mention.start])
    alike = "or" in clause.tags or previous.slot.ordered
    return joined and alike and "between" not in clause.words


def _known_readings(
    clause: Clause, mention: Mention, service: ServiceProfile, speaker: Role
) -> Iterator[tuple[str, tuple[str, float]]]:
    for name, values in mention.meaning.values[service.name].items():
        slot = service.slots[name]
        value = values[0] if len(values) == 1 else _closest(clause, mention, values)
        if speaker == "system" or slot.is_input or slot.identifies:
            score = _prior(clause, mention, service.name, slot, value, speaker)
            heads = "origin" in slot.concepts and clause.after(mention) == "to"
            yield name, (value, score + 0.6 * heads)


def _closest(clause: Clause, mention: Mention, values: list[str]) -> str:
    """Of values that only punctuation tells apart, such as A and A-."""
    said = clause.text(mention.start, mention.end) + clause.parts[2 * mention.end].rstrip()
    if not clause.after(mention) and clause.text(mention.end, mention.end + 1) not in ".,?":
        said = clause.text(mention.start, mention.end + 1)
    return max(values, key=lambda value: fuzz.ratio(value.lower(), said.lower()))


def _prior(
    clause: Clause, mention: Mention, service: str, slot: SlotProfile, value: str, speaker: Role
) -> float:
    """A value that is also a number, an everyday word or a cue needs other evidence."""
    meaning, before, after = mention.meaning, clause.before(mention), clause.after(mention)
    if mention.literal and mention.literal.kind == "number":
        if (slot.is_name and len(value) > 2) or mention.literal.unit:
            return ENOUGH + 0.1
        if slot.column and (_is_wished(clause, mention) or _is_modifier(clause, mention)):
            return ENOUGH
        return 1.0 if len(value) > 3 else 0.5
    known = before in ("the", "this", "that") and clause.key(mention.start - 2) != "make"
    if speaker == "user" and "type" in slot.concepts and known:
        return -1.0 if meaning.services else 1.0  # "the museum" is one that is known already
    if meaning.services.get(service) == NOUN:
        generic = speaker == "system" or "transact" in clause.tags or before in _DEFINITE
        generic |= after == "type" or (before == "of" and clause.key(mention.start - 2) == "type")
        return _GENERIC if generic or meaning.plural else ENOUGH
    if meaning.slots.get(service, {}).get(slot.name) == NOUN:  # "budget"
        describes = after not in _AFTER_A_NOUN and before not in _OWNING
        return ENOUGH if describes or before in ("is", "are") else NEVER * bool(mention.start)
    if speaker == "system" and slot.is_wordy and is_figure(clause, mention):
        return _FIGURATIVE
    start, end = mention.start, mention.end
    plain = clause.is_plain(start, end) and "and" not in clause.keys[start:end]
    if meaning.tags or (plain and "day" not in slot.concepts):
        return _everyday_prior(clause, mention, slot, value)
    if (
        speaker == "system"
        and slot.column
        and (clause.key(mention.start - 2), before) == ("for", "a")
    ):
        return ENOUGH if after and after not in PLAIN else 1.0  # "good for a coffee"
    if meaning.passing or (before == "your" and slot.column):
        return 1.5
    return ENOUGH + 0.1 * slot.is_input + 0.1 * slot.is_name


def _is_wished(clause: Clause, mention: Mention) -> bool:
    """Whether it is all that is asked for, as in "I'd prefer 2"."""
    follows = any(each.end == mention.start for each in clause.tagged("want", "offering"))
    return follows and clause.after(mention) in _AFTER_A_WISH


def _is_modifier(clause: Clause, mention: Mention) -> bool:
    """As in "a 10 dress" and "a 10 one"."""
    nouns = (each.start for each in clause.mentions if NOUN in each.meaning.services.values())
    modifies = clause.after(mention) == "one" or mention.end in nouns
    return modifies and clause.before(mention) in ("a", "an")


def _everyday_prior(clause: Clause, mention: Mention, slot: SlotProfile, value: str) -> float:
    """Capitals speak for it, except the one that starts a sentence."""
    said = clause.text(mention.start, mention.end)
    own = said if mention.start else said[1:]
    if own != own.lower() and said != "I" and (said == value or said.split()[-1].istitle()):
        return ENOUGH + 0.1
    defined = clause.keys[mention.end : mention.end + 2] in (["is", "a"], ["is", "an"])
    if slot.is_name and defined and clause.keys[mention.start] not in _PRONOUNS:
        return ENOUGH
    if said != value:
        return NEVER if len(said) < 3 else 0.9
    figured = value[0].isdigit() and (mention.literal or _is_modifier(clause, mention))
    if not slot.is_name and (figured or _is_wished(clause, mention)):
        return ENOUGH
    offered = any(each.end == mention.start for each in clause.tagged("offering", "exists"))
    return ENOUGH if slot.is_name and offered else 0.9
