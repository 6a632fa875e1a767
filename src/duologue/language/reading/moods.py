"""What a system's clause is doing: asking, checking, counting, presenting or reporting."""

from collections.abc import Sequence

from duologue.domain.acts import UNKNOWN, Intent
from duologue.domain.schema import Kind
from duologue.domain.values import format_magnitude
from duologue.language.reading.clauses import Binding, Clause, Mention
from duologue.language.reading.english import COMMON, NOUN, PLAIN, any_of
from duologue.language.reading.profiles import SlotProfile
from duologue.language.reading.situation import Situation

_CHECKING_ENDS = any_of("right correct yes ok okay")
_VAGUELY_DONE = any_of(
    "done complete all sorted scheduled success successful successfully you is are have"
)
"""Cues that begin so report a transaction only where one is due."""
_UNLESS = any_of("if once when before after until sure would")
_OUTRIGHT = any_of("booked reserved purchased bought ordered")
_NEARLY = any_of("almost nearly")
_PROMPTING = any_of("enter select choose pick specify provide type input")
_FOUND = any_of("found matched matching")
_OFFERING_TO = any_of("shall should some")
_EXTREMES = any_of(
    "start starts starting begin begins range cheapest lowest highest earliest latest closest"
)
_SURELY_A_VALUE = 3.5


def asks(clause: Clause, bound: Sequence[Binding], named: bool) -> bool:
    """A line that only names a slot asks too, as in a list of what is needed."""
    if clause.question or (not named and ("ask" in clause.tags or prompts(clause))):
        return True
    if not bound and not clause.has("not", "transact") and _demands(clause):
        return True
    if bound or clause.end - clause.start > 6 or clause.tags - {"comma", "and", "or"}:
        return False
    return clause.is_familiar and any(each.meaning.slots for each in clause.mentions)


def _demands(clause: Clause) -> bool:
    return clause.key(clause.start) == "please" or "required" in clause.words


def is_conversion(clause: Clause, binding: Binding) -> bool:
    """Whether it gives an amount again in other units, as in "8 kg (about 17 lbs)"."""
    return binding.slot.numeric and "(" in clause.text(max(binding.start - 2, 0), binding.start)


def prompts(clause: Clause) -> bool:
    """As a form does, with "Enter a day". "Type: van" and "Pick up at 9" do not."""
    if clause.key(clause.start) not in _PROMPTING:
        return False
    return clause.key(clause.start + 1) not in ("", "up", "is", "of")


def is_pointed(clause: Clause) -> bool:
    """Whether it asks for something in particular, though in words that name no slot."""
    asks_what = (clause.question and "wh" in clause.tags) or prompts(clause)
    return asks_what and not clause.has("more", "repeat", "other", "fault")


def has_unknown_rival(clause: Clause, binding: Binding) -> bool:
    """As in "manual or auto?", where only one of the choices is known."""
    before = clause.key(binding.start - 2) if clause.before(binding) == "or" else ""
    after = clause.key(binding.end + 1) if clause.after(binding) == "or" else ""
    return not binding.slot.ordered and any(x and x not in COMMON for x in (before, after))


def checks(clause: Clause) -> bool:
    tagged_on = clause.question and clause.key(clause.end - 2) in _CHECKING_ENDS
    return ("check" in clause.tags or tagged_on) and "offering" not in clause.tags


def offers_fact(clause: Clause, situation: Situation, slot: SlotProfile) -> bool:
    """As in "would you like its price?"."""
    cues = clause.cueing(situation.service.name, slot.name)
    return bool(slot.column) and any(clause.before(x) in ("the", "their", "its") for x in cues)


def offers_to_transact(clause: Clause, situation: Situation) -> bool:
    if "consent" in clause.tags:
        return situation.is_due
    could = "transact" in clause.tags and "maybe" in clause.tags and not clause.has("not", "lack")
    return could and (situation.has_entity or bool(situation.wanted)) and not situation.made


def offers_units(clause: Clause, situation: Situation, asked: Sequence[SlotProfile]) -> bool:
    """As in "shall I get you some tickets?", which does not ask how many."""
    counts = bool(asked) and all(slot.is_detail and slot.numeric for slot in asked)
    idle = situation.has_entity and not situation.is_transacting
    return counts and idle and "wh" not in clause.tags and clause.says(_OFFERING_TO)


def is_of_the_range(clause: Clause, slot: SlotProfile, situation: Situation) -> bool:
    """After a refusal, "prices start at £15" says nothing of the row that was offered before."""
    limit = slot.bounded and slot.name not in situation.asked
    return limit and situation.service.needs_name and clause.says(_EXTREMES)


def presents_row(
    clause: Clause, situation: Situation, bound: Sequence[Binding], asking: bool
) -> bool:
    """Whether the values are those of a row without a name, as in "would 10:15 suit you?"."""
    news = (x for x in bound if x.slot.bounded and situation.wishes.get(x.slot.name) != x.value)
    return "offering" in clause.tags or (asking and "or" not in clause.tags and any(news))


def turns_to_row(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> bool:
    """Whether it presents a row without a name, where its facts would not show that."""
    if not clause.has("exists", "offering") or not situation.is_searching:
        return False
    name = situation.service.name
    nouns = (each for each in clause.mentions if each.meaning.services.get(name) == NOUN)
    one = any(not clause.keys[each.end - 1].endswith("s") for each in nouns)
    return one and (not bound or bool(situation.prompted(Intent.REQALTS)))


def with_blank_name(
    clause: Clause, situation: Situation, bound: list[Binding], reply: Sequence[Clause]
) -> list[Binding]:
    """Where some rows have no name, "I found a class at 9" offers one of those."""
    service = situation.service
    if not situation.is_searching or not (
        clause.has("exists", "offering") or "offer" in clause.words
    ):
        return bound
    named = any(each.meaning.is_name for part in reply for each in part.mentions)
    nouns = (x for x in clause.mentions if x.meaning.services.get(service.name) == NOUN)
    one = next((each for each in nouns if clause.before(each) in ("a", "an", "another")), None)
    if named or not one or any(each.slot.is_name for each in bound):
        return bound
    return [Binding(one.start, one.end, service.slots[service.name_slot], UNKNOWN), *bound]


def is_limit(clause: Clause, binding: Binding) -> bool:
    near = (x for x in clause.tagged("least", "most") if x.end + 2 >= binding.start >= x.start - 4)
    return any(near) or clause.before(binding) == "by"


def reports(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> bool:
    """Whether it says that a transaction has been made. A new output says so by itself."""
    tags = clause.tags
    if any(each.slot.is_output and each.value != UNKNOWN for each in bound):
        changed = situation.is_transacting and bool(situation.prompted(Intent.INFORM))
        if not situation.made or changed:
            return True
    if clause.question or not clause.has("managed", "done") or not situation.service.transactions:
        return False
    due = situation.is_transacting and bool(situation.prompt or not situation.made)
    if "managed" in tags and ("transact" in tags or (due and not situation.is_searching)):
        return "want" not in tags
    if not (cue := _asserted(clause)):
        return False
    if due or "transact" in tags or clause.keys[cue.start] == "booked":
        return True
    clear = any(clause.keys[each.start] not in _VAGUELY_DONE for each in clause.tagged("done"))
    return clear and bool(situation.wanted or bound)


def claims_transaction(clause: Clause) -> bool:
    """Whether it says so outright, as "day confirmed" and "sorted" do not."""
    return "done" in clause.tags and ("transact" in clause.tags or clause.says(_OUTRIGHT))


def _asserted(clause: Clause) -> Mention | None:
    """Its word for "done", unless that is denied, wished for or still to come."""
    if not (cue := next(clause.tagged("done"), None)):
        return None
    lead = clause.words[: cue.start - clause.start]
    if clause.before(cue) in _NEARLY or (lead[:1] in (["let"], ["lets"]) and "get" in lead):
        return None
    plainly = clause.before(cue) in ("is", "was", "been") and not clause.says(_UNLESS)
    first = next(clause.tagged("done", "not", "lack", "not" if plainly else "maybe"))
    return cue if first is cue and "to" not in (clause.before(cue), clause.after(cue)) else None


def count(clause: Clause, situation: Situation, bound: list[Binding]) -> tuple[str, list[Binding]]:
    """How many there are said to be, and the bindings without that number."""
    for place, mention in enumerate(() if clause.question else clause.mentions):
        if literal := mention.literal:
            if literal.kind != "number" or literal.unit or literal.sizes[0] % 1:
                continue
        elif "many" not in mention.meaning.tags:
            continue
        taken = next((each for each in bound if each.start == mention.start), None)
        if taken and (taken.score > _SURELY_A_VALUE or not taken.slot.kind.ordered):
            continue
        if "done" not in clause.tags and _counts_things(clause, place, situation.service.name):
            said = clause.text(mention.start, mention.end).lower()
            figure = format_magnitude(Kind.NUMBER, literal.sizes[0]) if literal else said
            return figure, [each for each in bound if each is not taken]
    return "", bound


def _counts_things(clause: Clause, place: int, service: str) -> bool:
    """As in "three places" and "there are three". "One" needs both."""
    mentions, mention = clause.mentions, clause.mentions[place]
    things = any(
        each.start - mention.end < 4 and each.meaning.is_thing(service)
        for each in mentions[place + 1 : place + 4]
    )
    exist = any(0 <= mention.start - each.end < 2 for each in clause.tagged("exists"))
    if clause.keys[mention.start] == "one":
        return things and exist
    after = clause.after(mention)
    return things or after in _FOUND or (exist and after != "of" and (after in PLAIN or not after))
