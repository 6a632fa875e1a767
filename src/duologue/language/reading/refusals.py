"""A system's denials: that nothing matches, that a transaction failed, or that it does not know."""

from collections.abc import Sequence

from msgspec.structs import replace

from duologue.domain.acts import UNKNOWN, Act, Intent
from duologue.domain.schema import Kind
from duologue.language.reading.binding import bare_slots
from duologue.language.reading.candidates import generic_kinds
from duologue.language.reading.clauses import Binding, Clause, Mention
from duologue.language.reading.english import NOUN, PLAIN
from duologue.language.reading.features import waives_charge
from duologue.language.reading.moods import prompts
from duologue.language.reading.open_values import unknown_kind
from duologue.language.reading.situation import Situation

DENYING = frozenset(("lack", "full", "not", "unknown", "sole", "sorry"))
"""A clause with none of these tags denies nothing."""


PENDING = frozenset(("yet", "without", "until", "unless"))
_UNABLE = frozenset(("ca", "could", "cannot", "wo", "free"))
_TELLING = frozenset(("say", "tell", "report", "inform", "disappoint", "break", "let"))
_VAGUE = PLAIN - {"need", "further"}
_JOINING = ("so", "and", "with")
_NOTHING = ("nothing", "none", "match", "matches", "results", "options")


def gaps(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> list[Act]:
    """The facts that it says it lacks. "There is no fee" says that something is free."""
    tags, service = clause.tags, situation.service
    if not situation.has_entity or not clause.has("unknown", "lack", "none", "full"):
        return []
    slots = [slot for slot in bare_slots(clause, situation, bound) if slot.column]
    if "unknown" not in tags:
        denial = next(clause.tagged("lack", "none", "full"))
        if any(x.slot.is_input and not x.slot.is_name and x.start > denial.start for x in bound):
            return []
        if waives_charge(clause, denial) and any(x.slot.kind == Kind.YESNO for x in bound):
            return []  # it is the feature that is free
        slots = [slot for slot in slots if slot.name in situation.asked or not slot.is_input]
    elif not slots and all(binding.slot.is_name for binding in bound):
        slots = [service.slots[name] for name in situation.asked if service.slots[name].column]
    free = not clause.has("unknown", "full") and {"i", "we", "listed"}.isdisjoint(clause.words)
    return [
        situation.act(Intent.INFORM, slot.name, slot.free if free and slot.money else UNKNOWN)
        for slot in slots
    ]


def out_of_stock(
    clause: Clause, situation: Situation, bound: Sequence[Binding], named: bool
) -> list[Binding]:
    """Where a column says what is in stock, "sold out" is a fact of a row, and no refusal."""
    slot = situation.service.stock
    if not slot or situation.is_transacting or any(each.slot is slot for each in bound):
        return []
    of_a_row = named or slot.name in situation.asked or any(each.slot.is_name for each in bound)
    return [Binding(x.start, x.end, slot, "no") for x in clause.tagged("gone") if of_a_row]


def refusal(
    clause: Clause, situation: Situation, bound: Sequence[Binding], named: bool
) -> list[Act]:
    """Its `nooffer` or `failed` acts, if it has any. `named`: the reply has offered an entity."""
    tags, service = clause.tags, situation.service
    if "sole" in tags and situation.prompted(Intent.REQALTS) and not named:
        new = any(each.slot.is_name and each.value != situation.subject for each in bound)
        return [] if new else [situation.act(Intent.NOOFFER)]
    if not _refuses(clause, situation, bound, named):
        return []
    details = [each for each in bound if each.slot.is_detail]
    grounds = [each for each in bound if each.slot.column and each.slot.is_input]
    acting = clause.has("transact", "done")
    if situation.is_settled and not (details or acting):  # nothing was asked that it could refuse
        return []
    wanted = any(task in service.transactions for task in situation.wanted[-1:])
    unmatched = "lack" in tags and situation.is_searching
    unmatched = unmatched and not any(x.is_detail for x in bare_slots(clause, situation, bound))
    about_search = not (details or acting) and (
        unmatched or any(not each.slot.is_name for each in grounds)
    )
    if not about_search and (situation.is_transacting or (wanted and (details or acting))):
        task = situation.task(clause, service.transactions, [each.slot.name for each in details])
        failed = [situation.act(Intent.FAILED, x.slot.name, x.value, task) for x in details]
        return failed or [situation.act(Intent.FAILED, task=task)] if task else []
    enquired = (
        situation.has_entity
        and not situation.is_searching
        and (
            situation.asked
            or ("thing" not in tags and not any(each.meaning.services for each in clause.mentions))
        )
    )
    if not service.searches or (acting and "lack" not in tags) or (enquired and not about_search):
        return []
    if stranger := unknown_kind(clause, situation, bound):
        grounds.append(stranger)
    taken = {each.slot for each in grounds}
    grounds += [each for each in generic_kinds(clause, service) if each.slot not in taken][:1]
    grounds = [
        x for x in grounds if not x.slot.is_name or situation.wishes.get(x.slot.name) == x.value
    ]
    acts = [situation.act(Intent.NOOFFER, each.slot.name, each.value) for each in grounds]
    return acts or [situation.act(Intent.NOOFFER)]


def _refuses(clause: Clause, situation: Situation, bound: Sequence[Binding], named: bool) -> bool:
    tags, words = clause.tags, clause.words
    pending = not PENDING.isdisjoint(words) and not any(each.slot.column for each in bound)
    if clause.has("repeat", "unknown") or words[:1] == ["if"] or pending or prompts(clause):
        return False
    denial = next(clause.tagged("lack", "full"), None) or next(clause.tagged("not"), None)
    if denial is None:
        return not named and _only_apologises(clause, situation, bound)
    own, things = denial.meaning.tags, _is_of_things(clause, denial, situation.service.name)
    details = any(each.slot.is_detail for each in bound)
    if not details and _denies_feature(denial, bound, things):
        return False
    if not things and _is_reassurance(clause, denial, situation, bound):
        return False
    acting = clause.has("transact", "done")
    if not (acting or "full" in own) and _is_of_a_new_entity(bound, situation):
        return False
    if "lack" in own or "full" in own:
        return not named or acting or details or ("lack" in own and things and bool(bound))
    if "none" in own and (things or any(each.start == denial.end for each in bound)):
        return not named
    if acting and not clause.has("ask", "want"):
        return "sorry" in tags or situation.is_transacting
    if details and not _UNABLE.isdisjoint(words):
        return situation.is_transacting
    if things and not named and not any(each.slot.is_name for each in bound):
        return "sorry" in tags or (situation.is_searching and "ask" not in tags)
    return "sorry" in tags and (details or (situation.is_transacting and not bound))


def _is_reassurance(
    clause: Clause, denial: Mention, situation: Situation, bound: Sequence[Binding]
) -> bool:
    """As in "it is prepaid, so there is no deposit", which denies nothing that was asked for."""
    if "sorry" in clause.tags or "full" in denial.meaning.tags:
        return False
    foreign = clause.keys[denial.end - 1] == "no" and clause.after(denial) not in _VAGUE
    added = foreign and clause.before(denial) in _JOINING
    if situation.is_transacting or any(each.slot.is_detail for each in bound):
        return added and any(each.end < denial.start for each in clause.tagged("done"))
    if not bound or waives_charge(clause, denial):
        return bool(bound)
    of_a_row = not situation.is_searching or any(each.slot.is_name for each in bound)
    return added and of_a_row and bound[-1].end <= denial.start


def without_valued_cues(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> Clause:
    """In "the layover is none" and "claim 12 was declined", the word is a value and no refusal."""
    of_a_row = any(each.slot.is_name for each in bound) and not situation.is_transacting
    starts = {
        each.start
        for each in bound
        if any(clause.cueing(situation.service.name, each.slot.name))
        or (of_a_row and clause.before(each) in ("is", "was", "been"))
    } - {clause.start}
    mentions = [
        replace(each, meaning=replace(each.meaning, tags=set()))
        if each.start in starts and each.meaning.values and clause.after(each) != "of"
        else each
        for each in clause.mentions
    ]
    tags = {tag for each in mentions for tag in each.meaning.tags}
    return (
        clause if tags == clause.tags else replace(clause, mentions=mentions, tags=tags, notes={})
    )


def _is_of_a_new_entity(bound: Sequence[Binding], situation: Situation) -> bool:
    """As in "The Brass Bean is like nothing else", of a row that no one had named."""
    if not situation.is_searching or situation.service.name_slot in situation.wishes:
        return False
    rows = (x.slot.is_name and situation.service.cells(x.value, x.slot.name) for x in bound)
    return bool(bound) and all(rows) and all(x.value != situation.subject for x in bound)


def is_bad_news(clause: Clause) -> bool:
    """Whether it would be a refusal, as the only answer to a search."""
    if clause.question or clause.has("repeat", "fault", "ask", "unknown") or clause.says(PENDING):
        return False
    if "sorry" in clause.tags:
        return sum(map(bool, clause.words)) > 3 and not _is_politeness(clause)
    return clause.has("lack", "none") and "if" not in clause.words


def _only_apologises(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> bool:
    """Bad news in unknown words, in answer to a search or a transaction, is a refusal."""
    apology = next(clause.tagged("sorry"), None)
    if apology is None or clause.has("ask", "sole", "exists", "offering") or _is_politeness(clause):
        return False
    if any(situation.wishes.get(each.slot.name) != each.value for each in bound):
        return False
    news = list(filter(None, clause.keys[apology.end : clause.end]))
    if not news and bound:  # "they are snowed under on Friday, sorry"
        news = list(filter(None, clause.keys[clause.start : apology.start - 2]))
    says_more = len(news) > 2 and "i" not in news and "my" not in news
    return says_more and (situation.is_searching or situation.is_transacting)


def _is_politeness(clause: Clause) -> bool:
    """One is sorry to be a bother, with no bad news, but sorry to say that there is some."""
    end = next(clause.tagged("sorry")).end
    return clause.keys[end - 1 : end + 1] == ["sorry", "to"] and clause.key(end + 1) not in _TELLING


def _denies_feature(denial: Mention, bound: Sequence[Binding], things: bool) -> bool:
    """Whether it says that one entity lacks something, and not that none is without it."""
    if all(each.slot.kind != Kind.YESNO or each.value == "yes" for each in bound):
        return False
    if "lack" not in denial.meaning.tags:
        return not (things and "none" in denial.meaning.tags)
    wishes = (
        x for x in bound if x.slot.is_input and x.slot.kind != Kind.YESNO and not x.slot.is_name
    )
    return not things and all(each.start < denial.end for each in wishes)


def _is_of_things(clause: Clause, denial: Mention, service: str) -> bool:
    """Whether what is denied is entities, as in "no cheap places", and not a feature of one."""
    if clause.keys[denial.end - 1] in _NOTHING:
        return True
    for mention in clause.mentions:
        meaning = mention.meaning
        if 0 <= mention.start - denial.end < 7:
            if service in meaning.features:
                return False
            if clause.keys[mention.start] == "one":
                return True
            if "thing" in meaning.tags and clause.keys[mention.start] != "any":
                return True
            if meaning.services.get(service) == NOUN or meaning.plural:
                return True
    return False
