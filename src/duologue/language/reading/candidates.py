"""The slots that each mention could fill, scored by the sentence alone."""

from collections.abc import Iterator

from msgspec import Struct
from rapidfuzz import fuzz

from duologue.domain.acts import Role
from duologue.domain.schema import Kind, Match
from duologue.language.reading.clauses import Clause, Mention
from duologue.language.reading.english import NOUN, PLAIN, UNITS
from duologue.language.reading.literals import MONEY, Literal
from duologue.language.reading.profiles import ServiceProfile, SlotProfile, shape
from duologue.language.reading.surroundings import cue_after, cues_before, is_denied, polarity

ENOUGH = 2.0
"""The score at which a mention counts as a value. A plain match in the domain starts there."""
GENERIC = 1.0
"""That of a kind which has the name of its service, and may mean any kind."""
_DEFINITE = ("the", "that", "this", "my", "your", "any", "what", "which")
_BOUNDS = {Match.AT_LEAST: "least", Match.AT_MOST: "most", Match.EQUAL: ""}
_BEFORE_A_TIME = frozenset(
    (
        "",
        "at",
        "by",
        "after",
        "before",
        "around",
        "about",
        "until",
        "till",
        "for",
        "than",
        "say",
        "it",
        "is",
        "try",
        "be",
    )
)
_LISTING = frozenset(("", "and", "or", "one", "at", "the", "another", "until", "then"))
_DENIALS = frozenset(("not", "instead"))


class Binding(Struct, frozen=True, gc=False):
    start: int
    end: int
    """Its tokens, as a slice."""
    slot: SlotProfile
    value: str
    score: float = ENOUGH
    denied: bool = False


def candidates(clause: Clause, service: ServiceProfile, speaker: Role) -> list[list[Binding]]:
    """For each mention that may be a value, its readings, the best first."""
    if (found := clause.notes.get(service)) is None:
        found = clause.notes[service] = list(_find(clause, service, speaker))
    return found


def _find(clause: Clause, service: ServiceProfile, speaker: Role) -> Iterator[list[Binding]]:
    name, denies = service.name, not _DENIALS.isdisjoint(clause.tags)
    floors: dict[str, int] = {}  # by slot: the cues before this place belong to an earlier value
    previous: Binding | None = None
    for place, mention in enumerate(clause.mentions):
        meaning = mention.meaning
        if name not in meaning.values and not mention.literal:
            if (feature := meaning.features.get(name)) is not None:
                value = polarity(clause, place)
                yield [Binding(mention.start, mention.end, service.slots[feature], value)]
            continue
        if not (mention.literal or denies) and (sure := meaning.sure.get(name)):
            if clause.keys[mention.start - 1] not in (*_DEFINITE, "a"):
                yield [Binding(mention.start, mention.end, *sure, ENOUGH + 0.1)]
                continue
        readings = dict(_known_readings(clause, mention, service, speaker))
        if mention.literal:
            readings = dict(_literal_readings(clause, place, service, speaker)) | readings
        if not readings:
            continue
        cues = {}
        if len(readings) > 1 or next(iter(readings.values()))[1] < ENOUGH:
            rival = previous is not None and previous.slot.name in readings
            floor = max(floors.get(slot, 0) for slot in readings)
            cues = cues_before(clause, place, name, readings, floor)
            labelled = max(cues.values(), default=0) >= 4
            after, last = cue_after(clause, place, name, readings, labelled)
            if last > place:
                cues = after
            elif (
                mention.literal and clause.key(mention.end) in UNITS and name not in meaning.values
            ):
                continue
            else:
                cues = {slot: cues.get(slot, 0) + after.get(slot, 0) for slot in readings}
            if (
                previous
                and rival
                and max(cues.values()) <= 1
                and _is_listed(clause, previous, mention)
            ):
                cues[previous.slot.name] = 4.0
            floors |= dict.fromkeys(readings, last + 1)
        denied = denies and is_denied(clause, place, name)
        bindings = [
            Binding(
                mention.start,
                mention.end,
                service.slots[slot],
                value,
                score + cues.get(slot, 0),
                denied,
            )
            for slot, (value, score) in readings.items()
        ]
        if len(bindings) > 1:
            bindings.sort(key=lambda binding: -binding.score)
            previous = bindings[0]
        yield bindings


def _is_listed(clause: Clause, previous: Binding, mention: Mention) -> bool:
    between = clause.keys[previous.end : mention.start]
    return (
        _LISTING.issuperset(between)
        and ("or" in clause.tags or previous.slot.kind.ordered)
        and "between" not in clause.words
    )


def _known_readings(
    clause: Clause, mention: Mention, service: ServiceProfile, speaker: Role
) -> Iterator[tuple[str, tuple[str, float]]]:
    for name, values in mention.meaning.values.get(service.name, {}).items():
        slot = service.slots[name]
        value = values[0] if len(values) == 1 else _closest(clause, mention, values)
        if speaker == "system" or slot.is_input or slot.identifies:
            score = _prior(clause, mention, service.name, slot, value, speaker)
            heads = "origin" in slot.concepts and clause.key(mention.end) == "to"
            yield name, (value, score + 0.6 * heads)


def _closest(clause: Clause, mention: Mention, values: list[str]) -> str:
    """Of values that only punctuation tells apart, such as A and A-."""
    said = clause.text(mention.start, mention.end) + clause.parts[2 * mention.end].rstrip()
    if not clause.key(mention.end) and clause.text(mention.end, mention.end + 1) not in ".,?":
        said = clause.text(mention.start, mention.end + 1)
    return max(values, key=lambda value: fuzz.ratio(value.lower(), said.lower()))


def _prior(
    clause: Clause, mention: Mention, service: str, slot: SlotProfile, value: str, speaker: Role
) -> float:
    """A value that is also an everyday word, or a word for its service, needs other evidence."""
    meaning, start, end = mention.meaning, mention.start, mention.end
    before = clause.key(start - 1)
    if mention.literal and mention.literal.kind == "number":
        sure = (slot.is_name and len(value) > 2) or mention.literal.unit
        return ENOUGH + 0.1 if sure else 1.0 if len(value) > 3 else 0.5
    if meaning.services.get(service) == NOUN:
        if speaker == "user" and before in _DEFINITE:
            return -1.0
        return (
            GENERIC
            if speaker == "system" or "transact" in clause.tags or meaning.plural
            else ENOUGH
        )
    if speaker == "user" and "type" in slot.concepts and before in ("the", "this", "that"):
        return 1.0
    if meaning.slots.get(service, {}).get(slot.name) == NOUN:
        describes = clause.key(end) not in ("is", "of", "for", "and", "or", "in", "would", "")
        owned = before in ("my", "your", "any", "what", "our", "particular", "specific")
        return (
            ENOUGH
            if (describes and not owned) or before in ("is", "are")
            else 0.0
            if before in ("", "something") and not start
            else -5.0
        )
    plain = (
        clause.is_plain(start, end)
        and "day" not in slot.concepts
        and "and" not in clause.keys[start:end]
    )
    if meaning.tags or plain:
        said = clause.text(start, end)
        titled = not said[(start == 0) :].islower() and len(said) > (start == 0) and said != "I"
        if titled and (said == value or said.split()[-1].istitle()):
            return ENOUGH + 0.1
        offered = slot.is_name and any(x.end == start for x in clause.tagged("offering", "exists"))
        return ENOUGH if offered and said == value else 0.9 - 3 * (said != value and len(said) < 3)
    if speaker == "system" and clause.keys[start - 2 : start] == ["for", "a"] and slot.is_input:
        return ENOUGH if clause.key(end) and clause.key(end) not in PLAIN else 1.0  # "for a coffee"
    if meaning.passing or (before == "your" and slot.column):
        return 1.5
    return ENOUGH + 0.1 * slot.is_input + 0.1 * slot.is_name


def _literal_readings(
    clause: Clause, place: int, service: ServiceProfile, speaker: Role
) -> Iterator[tuple[str, tuple[str, float]]]:
    mention = clause.mentions[place]
    literal, said = mention.literal, clause.text(mention.start, mention.end)
    assert literal
    before = clause.key(mention.start - 1)
    if before == "every" or (said.lower() == "one" and _is_pronoun(clause, place, service)):
        return
    coded = literal.kind == "code" or (len(said) > 3 and said.isdigit())
    owners = {slot for slots in mention.meaning.values.values() for slot in slots}
    for slot in service.literal_slots:
        if speaker == "user" and not slot.is_input:
            continue
        if slot.shapes:
            if coded and (not owners or slot.name in owners):
                yield slot.name, (slot.spell_code(said), _code_fit(said, slot, clause))
        elif literal.kind == "date" and not slot.kind.ordered:
            if "day" in slot.concepts and speaker == "user":
                yield slot.name, (said, 0.5)
        elif literal.kind != "code" and (size := slot.size_of(literal)) is not None:
            score = _size_fit(clause, place, literal, slot, size)
            if (
                speaker == "system"
                and slot.kind == Kind.TIME
                and slot.column
                and service.needs_name
            ):
                score -= 0.8  # it may be the time of a booking, or of anything else
            yield slot.name, (slot.spell(size, said), score)


def _is_pronoun(clause: Clause, place: int, service: ServiceProfile) -> bool:
    mention, later = clause.mentions[place], clause.mentions[place + 1 : place + 3]
    for each in later:
        cues = each.meaning.slots.get(service.name, {})
        if 0 <= each.start - mention.end < 2 and not clause.keys[each.end - 1].endswith("ed"):
            if any(service.slots[x].numeric and weight > 0.5 for x, weight in cues.items()):
                return clause.key(mention.end) in ("that", "with", "which", "whose", "where", "for")
    before, after = clause.key(mention.start - 1), clause.key(mention.end)
    if before in ("for", "just", "only", "of"):
        return after not in ("", "please", "at", "on", "for", "and", "starting")
    return before not in ("", "say", "it", "be") or after not in ("", "please")


def _size_fit(
    clause: Clause, place: int, literal: Literal, slot: SlotProfile, size: float
) -> float:
    mention, plausible = clause.mentions[place], slot.is_plausible(size)
    near = clause.mentions[max(place - 1, 0) : place + 2]
    if literal.kind == "time" and not {"open", "opens", "hours"}.isdisjoint(clause.words):
        times = [x for x in clause.mentions if x.literal and x.literal.kind == "time"]
        if len(times) == 2 and times[1].start - times[0].end < 2:  # opening hours
            return 3.0 if ("closes" if mention is times[1] else "opens") in slot.concepts else -5.0
    if literal.kind != "number" or literal.unit == MONEY or literal.unit in slot.concepts:
        return ENOUGH + 0.3 * plausible
    if (literal.unit == "hours" and "duration" in slot.concepts) or (
        "year" in slot.concepts and plausible
    ):
        return ENOUGH
    if slot.kind == Kind.TIME:
        before = clause.key(mention.start - 1)
        if before not in _BEFORE_A_TIME or (before, clause.keys[mention.start]) == ("for", "one"):
            return -5.0
        return 1.1 * (before == "at") - 0.1 if plausible else -0.6
    bounded = plausible and any(_BOUNDS[slot.spec.match] in each.meaning.tags for each in near)
    unitless = slot.money and slot.kind != Kind.NUMBER
    return (
        (0.3 if plausible else -0.5)
        + (1.8 + 0.3 * slot.money) * bounded
        - 0.1 * slot.money
        - 0.6 * unitless
    )


def _code_fit(said: str, slot: SlotProfile, clause: Clause) -> float:
    form = shape(said)
    if form in slot.shapes:
        return 1.0 if form in ("digits4", "digits5") else ENOUGH + 0.2 - 0.1 * slot.is_output
    if "phone" in slot.concepts:
        return ENOUGH if form.startswith("digits") and int(form[6:]) >= 7 else -5.0
    if (
        slot.is_output
        and "done" in clause.tags
        and (form.startswith("mixed") or "#" in clause.text(clause.start, clause.end))
    ):
        return ENOUGH
    alike = any(each[:5] == form[:5] for each in slot.shapes)
    return 0.5 if alike or slot.is_output else -1.0
