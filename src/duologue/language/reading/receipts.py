"""How a transaction turned out, where the words for that are unknown."""

import re
from collections.abc import Sequence

from duologue.domain.acts import Act, Intent
from duologue.language.reading.binding import bare_slots
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import COMMON, any_of
from duologue.language.reading.moods import claims_transaction
from duologue.language.reading.refusals import DENYING, PENDING
from duologue.language.reading.situation import Situation

_BEFORE_A_CODE = any_of("number no quote quoting cite mention show present use pin")
_CODE = re.compile(r"\d{3,}|[A-Z]{5,}")
_NO_WORD = re.compile(r"\d{5}|[B-DF-HJ-NP-TV-XZ]{4}")
_ASSENTING = any_of("right correct good ok okay alright work suit confirm proceed ahead")
_TROUBLE = any_of("error status problem issue call ring dial phone")


def bare_code(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> Binding | None:
    """A reference of only digits or only capitals, as in "your number is 48213"."""
    slot = situation.service.receipt
    if not slot or not ((asked := slot.name in situation.asked) or situation.is_due):
        return None
    if any(x.slot is slot for x in bound) or clause.has(*DENYING, "fault") or clause.says(_TROUBLE):
        return None
    tokens = clause.parts[2 * clause.start + 1 : 2 * clause.end : 2]
    for said in filter(_CODE.fullmatch, dict.fromkeys(tokens)):
        place = clause.start + tokens.index(said)
        mention = next((x for x in clause.mentions if x.start <= place < x.end), None)
        is_known = mention and (said.isalpha() or mention.end - mention.start > 1)
        if is_known or said.lower() in COMMON:
            continue
        mark = clause.text(place - 1, place) if place else ""
        lead = clause.key(place - 1 - (mark in ("is", ":", ".")))
        labelled = mark == ":" or any(each.meaning.is_output for each in clause.mentions)
        announced = mark == "#" or lead in _BEFORE_A_CODE or (labelled and _NO_WORD.search(said))
        alone = asked and clause.is_plain(clause.start, place) and not clause.key(place + 1)
        long = said.isdigit() and 4 < len(said) < 9 and not (clause.question or clause.has("total"))
        taken = any(x.start == place and not (long and "people" in x.slot.concepts) for x in bound)
        if (announced or alone or long) and not taken:
            return Binding(place, place + 1, slot, said)
    return None


def with_outcome(acts: list[Act], clauses: Sequence[Clause], situation: Situation) -> list[Act]:
    """For a reply to a full set of details, which has no plain word for the outcome.

    To ask for other details is to turn these down. To read them back and part is to accept them.
    """
    if not situation.is_due:
        return acts
    if _awaits_assent(acts, clauses, situation):
        return _as_read_back(acts, situation)
    if any(act.task for act in acts):
        return acts
    if any(x.has("repeat", "check", "fault", "more") or x.says(PENDING) for x in clauses):
        return acts
    slots, task = situation.service.slots, situation.wanted[-1]
    details = [x for x in acts if x.intent == Intent.INFORM and slots[x.slot].is_detail]
    questions = [clause for clause in clauses if clause.question or "ask" in clause.tags]
    echoed = all(situation.wishes.get(act.slot) == act.value for act in details)
    barred = any("barred" in each.tags and not each.question for each in clauses)
    if echoed and (barred or any(_asks_for_others(x, situation, details) for x in questions)):
        failed = [situation.act(Intent.FAILED, act.slot, act.value, task) for act in details]
        rest = [act for act in acts if act not in details]
        return (failed or [situation.act(Intent.FAILED, task=task)]) + rest
    doubtful = questions or any(each.has(*DENYING) or "if" in each.words for each in clauses)
    if details and not doubtful and any(each.has("expecting", "bye") for each in clauses):
        return [situation.act(Intent.DONE, task=task), *acts]
    return acts


def _awaits_assent(acts: list[Act], clauses: Sequence[Clause], situation: Situation) -> bool:
    """As in "I have you down for Friday. Is that right?", with no receipt and no outright claim."""
    if not any(map(_asks_for_assent, clauses)):
        return False
    slots = situation.service.slots
    if any(x.intent == Intent.FAILED or (x.slot and slots[x.slot].is_output) for x in acts):
        return False
    doubts = any(each.has(*DENYING, "barred") for each in clauses)
    if all(act.intent != Intent.DONE for act in acts):  # a proposal already asks for a yes
        return not doubts and all(act.intent != Intent.PROPOSE for act in acts)
    return not doubts and not any("managed" in x.tags or claims_transaction(x) for x in clauses)


def _asks_for_assent(clause: Clause) -> bool:
    """With any unknown word, it may be offering something further."""
    asks = clause.question or "check" in clause.tags
    is_open = not asks or clause.has("wh", "more", "other")
    return not is_open and clause.says(_ASSENTING) and clause.is_familiar


def _as_read_back(acts: list[Act], situation: Situation) -> list[Act]:
    slots = situation.service.slots
    read_back = [
        situation.act(Intent.CONFIRM, act.slot, act.value)
        if act.intent == Intent.INFORM and slots[act.slot].is_detail
        else act
        for act in acts
        if act.intent != Intent.DONE
    ]
    return read_back if any(act.intent == Intent.CONFIRM for act in read_back) else acts


def _asks_for_others(clause: Clause, situation: Situation, details: Sequence[Act]) -> bool:
    if "other" not in clause.tags or "or" in clause.tags:
        return False
    asked = bare_slots(clause, situation, ())
    return bool(details) or any(x.is_detail and x.concepts & {"day", "time"} for x in asked)
