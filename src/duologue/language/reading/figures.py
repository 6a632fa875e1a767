"""The slots that a number, a time, a date or a code could fill, and how well it fits each."""

from collections.abc import Iterator, Sequence

from duologue.domain.acts import Role
from duologue.domain.schema import Kind, Match
from duologue.domain.values import magnitude
from duologue.language.reading.clauses import ENOUGH, NEVER, Binding, Clause, Mention
from duologue.language.reading.english import NOUN, UNITS, VERB, any_of
from duologue.language.reading.literals import MONEY, Literal
from duologue.language.reading.profiles import ServiceProfile, SlotProfile, shape

_BOUNDS = {Match.AT_LEAST: "least", Match.AT_MOST: "most", Match.EQUAL: ""}
_WITH_ITS_UNIT = 5.0
_BEFORE_AN_HOUR = any_of(". at by after before around about until till for than say it is try be")
_NUMBERED = any_of("match result option choice item page step question")
_REGULAR = any_of("every hourly")
_OPENING = any_of("open opens hours")
_AFTER_A_PRONOUN = any_of("that with which whose where for")
_AFTER_A_COUNT = any_of(". please at on for and starting")
_AFTER_A_SUM = any_of(". a an as at each for in is now of on per to which with")
_TAKING = any_of("order ordered buy bought purchase purchased take book booked reserve reserved")


def literal_readings(
    clause: Clause, place: int, service: ServiceProfile, speaker: Role
) -> Iterator[tuple[str, tuple[str, float]]]:
    """Each slot's name, with the value in its spelling and a score."""
    mention = clause.mentions[place]
    literal, said = mention.literal, clause.text(mention.start, mention.end)
    if not literal or clause.before(mention) == "every":
        return
    if said.lower() == "one" and _is_pronoun(clause, place, service):
        return
    if _is_position(clause, mention.start) or _is_timetable(clause, mention):
        return
    coded = literal.kind == "code" or (len(said) > 3 and said.isdigit())
    owners = {slot for slots in mention.meaning.values.values() for slot in slots} if coded else ()
    for slot in service.time_slots if literal.kind == "time" else service.literal_slots:
        if speaker == "user" and not slot.is_input:
            continue
        if slot.shapes:
            if coded and (not owners or slot.name in owners):
                yield slot.name, (slot.spell_code(said), _code_fit(said, slot, clause))
        elif literal.kind == "date" and not slot.ordered:
            if "day" in slot.concepts and speaker == "user":
                yield slot.name, (said, 0.5)
        elif literal.unit == "hours" and slot.kind == Kind.TIME:  # "9h" is a time of day too
            if (size := magnitude(Kind.TIME, said)) is not None:
                is_own = slot.sizes.get(size) == said
                yield slot.name, (slot.spell(size, said), ENOUGH + 0.3 if is_own else 1.1)
        elif literal.kind != "code" and (size := slot.size_of(literal)) is not None:
            score = _size_fit(clause, place, literal, slot, size)
            # Of a named entity, a time may be that of a booking, or of anything else.
            loose = slot.column and service.needs_name and slot.kind == Kind.TIME
            if loose:
                score -= 0.8 if speaker == "system" else 1.5 * ("transact" in clause.tags)
                score -= 0.4 * (speaker == "user" and not slot.is_plausible(size))
            yield slot.name, (slot.spell(size, said), score)


def single_units(
    clause: Clause, service: ServiceProfile, bound: Sequence[Binding]
) -> list[Binding]:
    """As in "for a single night", where nothing else gives that number."""
    return [
        Binding(mention.start - 1, mention.start, slot, "1")
        for mention in clause.mentions
        if clause.before(mention) == "single" and not clause.keys[mention.end - 1].endswith("s")
        for name, weight in mention.meaning.slots.get(service.name, {}).items()
        if weight == NOUN and (slot := service.slots[name]).is_detail and slot.numeric
        if all(each.slot is not slot and each.end != mention.start for each in bound)
    ]


def _is_position(clause: Clause, place: int) -> bool:
    """Whether it is either number of "step 1 of 2", "(1 of 12)" or "match 1/3"."""
    is_second = clause.key(place - 1) == "of" or (place and clause.text(place - 1, place) == "/")
    first = place - 2 if is_second else place
    slashed = clause.key(first - 1) in _NUMBERED and clause.text(first + 1, first + 2) == "/"
    if clause.key(first + 1) != "of" and not slashed:
        return False
    return clause.key(first).isdigit() and clause.key(first + 2).isdigit()


def _is_timetable(clause: Clause, mention: Mention) -> bool:
    """Whether it says how often things run, as in "every hour until 11:40"."""
    is_end = (
        clause.before(mention) in ("until", "till", "through") or clause.after(mention) == "past"
    )
    return is_end and clause.says(_REGULAR) and not clause.says(_OPENING)


def _is_pronoun(clause: Clause, place: int, service: ServiceProfile) -> bool:
    """Whether "one" means an entity, as in "a cheap one"."""
    mention = clause.mentions[place]
    before, after = clause.before(mention), clause.after(mention)
    for each in clause.mentions[place + 1 : place + 3]:
        cues = each.meaning.slots.get(service.name, {}).items()
        slots = (service.slots[name] for name, weight in cues if weight >= VERB)
        counted = any(slot.numeric and not slot.money for slot in slots)  # not "a one-time fee"
        if counted and each.start - mention.end < 2 and clause.keys[each.end - 1][-2:] != "ed":
            return after in _AFTER_A_PRONOUN
    if before in ("for", "just", "only", "of"):
        return after not in _AFTER_A_COUNT
    return before not in ("", "say", "it", "be") or after not in ("", "please")


def _size_fit(
    clause: Clause, place: int, literal: Literal, slot: SlotProfile, size: float
) -> float:
    mention, plausible = clause.mentions[place], slot.is_plausible(size)
    if literal.kind == "time" and clause.says(_OPENING):
        times = [each for each in clause.mentions if each.literal and each.literal.kind == "time"]
        if len(times) == 2 and times[1].start - times[0].end < 2:  # "open 9am to 5pm"
            return 3.0 if ("closes" if mention is times[1] else "opens") in slot.concepts else NEVER
    if literal.kind != "number" or literal.unit == MONEY or literal.unit in slot.concepts:
        return ENOUGH + 0.3 * plausible
    if slot.unit and clause.keys[mention.start].lstrip("0123456789.") == slot.unit:  # "5G"
        return _WITH_ITS_UNIT
    if slot.money and _counts_beside_a_sum(clause, mention):
        return NEVER
    lasts = literal.unit == "hours" and "duration" in slot.concepts
    if lasts or (plausible and "year" in slot.concepts):
        return ENOUGH
    if slot.kind == Kind.TIME:
        before = clause.before(mention)
        if before not in _BEFORE_AN_HOUR or (before, clause.keys[mention.start]) == ("for", "one"):
            return NEVER
        return 1.1 * (before == "at") - 0.1 if plausible else -0.6
    if slot.is_detail and plausible and _is_amount_taken(clause, mention, slot):
        return ENOUGH + 0.1
    near = clause.mentions[max(place - 1, 0) : place + 2]
    if plausible and any(_BOUNDS[slot.spec.match] in each.meaning.tags for each in near):
        return ENOUGH + 0.1 + 0.2 * slot.money  # "under 40" is most often a price
    lacks_currency = 0.0 if not slot.money else 0.1 if slot.kind == Kind.NUMBER else 0.7
    return (0.3 if plausible else -0.5) - lacks_currency


def _counts_beside_a_sum(clause: Clause, mention: Mention) -> bool:
    """As in "$60 for 1 visit" and "a 30-minute lesson is $60"."""
    mentioned = any(each.start == mention.end for each in clause.mentions)
    if mentioned or clause.after(mention) in _AFTER_A_SUM:
        return False
    return any(each.literal and each.literal.unit == MONEY for each in clause.mentions)


def _is_amount_taken(clause: Clause, mention: Mention, slot: SlotProfile) -> bool:
    """As in "order 2 for Friday", but not "your order 2" or "book 2 nights"."""
    if clause.before(mention) not in _TAKING or clause.key(mention.start - 2) in (
        "your",
        "my",
        "the",
    ):
        return False
    if "quantity" in slot.concepts:
        return clause.after(mention) not in UNITS
    return "people" in slot.concepts and clause.after(mention) in ("for", "on", "at")


def _code_fit(said: str, slot: SlotProfile, clause: Clause) -> float:
    form = shape(said)
    if form in slot.shapes:
        return 1.0 if form in ("digits4", "digits5") else ENOUGH + 0.2 - 0.1 * slot.is_output
    if "phone" in slot.concepts:
        return ENOUGH if form.startswith("digits") and int(form[6:]) >= 7 else NEVER
    marked = form.startswith("mixed") or "#" in clause.text(clause.start, clause.end)
    if slot.is_output and marked and "done" in clause.tags:
        return ENOUGH
    return 0.5 if slot.is_output or any(each[:5] == form[:5] for each in slot.shapes) else -1.0
