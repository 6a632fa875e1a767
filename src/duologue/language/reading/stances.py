"""What a user's clause is doing: agreeing, waiving, enquiring, or calling for something."""

from collections.abc import Sequence

from duologue.language.reading.clauses import Binding, Clause, Mention
from duologue.language.reading.english import NOUN, VERB, any_of
from duologue.language.reading.profiles import ServiceProfile, SlotProfile
from duologue.language.reading.situation import Situation

_DEFINITE = any_of("the that this my our your")
_DESCRIBING = any_of("one something that which")
_IN_PASSING = any_of("in that this any")
_BEFORE_A_REQUEST = any_of("the its their and .")


def yes_or_no(clause: Clause) -> str:
    for mention in clause.mentions[:3]:
        tags, late = mention.meaning.tags, mention.start - clause.start > 3
        if late or "not" in tags or (clause.question and mention.start > 0):
            break
        if "no" in tags or "yes" in tags:
            return "no" if "no" in tags else "yes"
    return ""


def waived(clause: Clause, service: str) -> range:
    """The tokens that an "I don't mind" or an "any" is about."""
    if "dontcare" in clause.tags:
        cue = next(clause.tagged("dontcare"))
        if clause.after(cue) in ("paying", "spending"):  # that is a wish
            return range(0)
    elif "any" in clause.tags and "not" not in clause.tags:
        if not _any_waives(clause, cue := next(clause.tagged("any")), service):
            return range(0)
    else:
        return range(0)
    joins = clause.tagged("comma", "and")
    breaks = [each.start for each in joins if clause.after(each) in ("i", "it", "just")]
    start = max((each for each in breaks if each < cue.start), default=clause.start)
    return range(start, min((each for each in breaks if each > cue.start), default=clause.end))


def _any_waives(clause: Clause, cue: Mention, service: str) -> bool:
    """It does in "any area" and "any is fine", but not in "any parking" or "any time after 9"."""
    near = [each for each in clause.mentions if 0 <= each.start - cue.end <= 3]
    next_ones = [each.meaning for each in near if each.start - cue.end <= 1]
    weights = (weight for each in next_ones for weight in each.slots.get(service, {}).values())
    valued = any(service in x.features for x in next_ones) or any(each.literal for each in near)
    if max(weights, default=0) >= VERB and not valued:
        return True
    alone = cue.start == clause.start and clause.end - clause.start < 5
    return not clause.question and (alone or "fine" in clause.tags)


def enquires(clause: Clause, situation: Situation) -> bool:
    """Whether it asks if the entity has a feature, and not for one that has."""
    words = clause.words
    if "whether" in words or ("if" in words and ("ask" in clause.tags or "know" in words)):
        return True
    wishing = clause.has("want", "thing", "offering", "other")
    describing = not _DESCRIBING.isdisjoint(words[2:]) or "without" in words
    describing |= "with" in words and "come" not in words
    return clause.question and situation.has_entity and not (wishing or describing)


def asks_for(clause: Clause, situation: Situation, slot: SlotProfile, informs: bool) -> bool:
    """A slot that users also give may be spoken of for other reasons."""
    tags = clause.tags
    asks = clause.question or "ask" in tags
    if slot.is_detail:
        return "wh" in tags and situation.made
    if "other" in tags or "wh" in tags:
        return "other" not in tags
    if slot.is_name:
        return asks and clause.says({"name", "called"})
    cues = list(clause.cueing(situation.service.name, slot.name))
    if any(_IN_PASSING & {clause.before(each), clause.key(each.start - 2)} for each in cues):
        return False
    if asks:
        listed = any(clause.before(each) in _BEFORE_A_REQUEST and each.start for each in cues)
        return listed or (situation.has_entity and not informs)
    return situation.offered and not informs and slot.name not in situation.asked


def names_service(clause: Clause, service: str) -> bool:
    """As something wanted, and not as something known."""
    for each in clause.mentions:
        if each.meaning.services.get(service, 0) >= VERB and clause.before(each) not in _DEFINITE:
            return True
    return False


def transacts(clause: Clause, service: ServiceProfile) -> str:
    """Yes if it calls for a transaction, and no if it declines one. "My booking" does neither."""
    if "transact" not in clause.tags or not service.transactions:
        return ""
    verbs = [
        each.start
        for each in clause.tagged("transact")
        if clause.before(each) not in ("my", "our")
        and not (service.searches and each.meaning.services.get(service.name) == NOUN)
    ]
    denials = () if clause.question else clause.tagged("not")
    declines = any(0 <= verb - each.end <= 5 for each in denials for verb in verbs)
    return "no" if declines else "yes" if verbs else ""


def wants_another(clause: Clause, bound: Sequence[Binding]) -> bool:
    if "other" not in clause.tags or any(each.value.lower() == "other" for each in bound):
        return False
    return clause.question or not clause.has("finished", "thank", "bye", "lack", "not")
