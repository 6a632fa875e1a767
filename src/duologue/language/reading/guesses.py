"""What a system must mean by words that the rules do not know, given where the dialogue stands.

No guess here states a fact, offers an entity or reports a transaction.
"""

import re
from collections.abc import Iterator, Sequence

from duologue.domain.acts import Act, Intent
from duologue.language.context import Context
from duologue.language.reading import moods
from duologue.language.reading.binding import bare_slots
from duologue.language.reading.clauses import Clause
from duologue.language.reading.english import COMMON, NOUN, any_of
from duologue.language.reading.profiles import shape
from duologue.language.reading.refusals import DENYING, PENDING, is_bad_news
from duologue.language.reading.situation import Situation

_WORD = re.compile(r"[a-z]{1,2}|\d\d?|(?=.*[aeiouy])(?!.*(?:error|exception))[a-z]{3,20}")
_SOCIAL = frozenset(("thank", "welcome", "bye", "greet", "nicety", "more", "repeat", "fault"))
_PERSONAL = any_of("i me my we us our you your")
_OF_THE_SEARCH = _PERSONAL | {"that", "those"}
_ASKING_NOTHING = (Intent.GREET, Intent.THANK, Intent.BYE)
_STALLING = (Intent.CONFIRM, Intent.REQUEST)


def is_prose(clauses: Sequence[Clause]) -> bool:
    """Whether it has no error, no code or long figure, and nothing that is no word."""
    return all("fault" not in x.tags and all(map(_WORD.fullmatch, _words(x))) for x in clauses)


def _words(clause: Clause) -> Iterator[str]:
    """Outside its links and email addresses."""
    links = (x for x in clause.mentions if shape(clause.text(x.start, x.end)) in ("link", "email"))
    linked = {place for each in links for place in range(each.start, each.end)}
    return filter(
        None, (clause.keys[x] for x in range(clause.start, clause.end) if x not in linked)
    )


def is_ending(context: Context) -> bool:
    return any(act.intent == Intent.BYE for act in context.last("user"))


def is_farewell(clauses: Sequence[Clause], context: Context) -> bool:
    return is_ending(context) and is_prose(clauses)


def is_small_talk(clauses: Sequence[Clause], context: Context) -> bool:
    """Nothing is owed to thanks or a greeting, so what a bot says back can hide no refusal."""
    last = context.last("user")
    free = bool(last) and all(act.intent in _ASKING_NOTHING for act in last)
    return free and any(clause.says(_PERSONAL) for clause in clauses) and is_prose(clauses)


def finds_nothing(
    clauses: Sequence[Clause], situation: Situation, acts: Sequence[Act], echoes: Sequence[Act]
) -> bool:
    """Whether a reply that gets a search no further is a refusal. It is if that would be true."""
    if not all(act in echoes or _stalls(act, situation.wishes) for act in acts):
        return False
    if not situation.is_searching or any(x.has("repeat", "check") for x in clauses):
        return False
    news = (x for x in clauses if not x.question and _SOCIAL.isdisjoint(x.tags))
    if acts:  # known words would have been read as a refusal
        news = (x for x in news if not x.is_familiar)
    elif not any(x.says(_OF_THE_SEARCH) or x.has("want", "thing", "not", "other") for x in clauses):
        return False
    sound = any(news) and is_prose(clauses) and not any(map(_may_name, clauses))
    return sound and situation.is_exhausted


def _stalls(act: Act, wishes: dict[str, str]) -> bool:
    """Whether it only checks a wish, or asks for one again."""
    return act.intent in _STALLING and act.slot in wishes and act.value in ("", wishes[act.slot])


def _may_name(clause: Clause) -> bool:
    """Whether an unknown word has a capital, as an invented entity would."""
    known = {place for each in clause.mentions for place in range(each.start, each.end)}
    return any(
        place not in known and clause.keys[place] not in COMMON
        for place in range(max(clause.start, 1), clause.end)
        if clause.text(place, place + 1).istitle()
    )


def is_refusal(clauses: Sequence[Clause], situation: Situation, answer: str) -> bool:
    """Bad news after a search is one, true or not. `answer` is the reply's yes or no."""
    return situation.is_searching and (answer == "no" or any(map(is_bad_news, clauses)))


def requests(clauses: Sequence[Clause], situation: Situation) -> list[Act]:
    """A reply that only speaks of one wish asks for it, as a vague question does for details."""
    spoken = [
        slot
        for clause in clauses
        if _may_ask(clause, situation)
        for slot in bare_slots(clause, situation, (), NOUN)
        if slot.is_input and not slot.is_name
    ]
    wishes = [slot.name for slot in spoken if slot.name not in situation.wishes]
    if not wishes and situation.is_transacting and not situation.made:  # it may have missed one
        wishes = [slot.name for slot in spoken if slot.is_detail]
    if len(set(wishes)) != 1:  # several are only what it can do
        wishes = situation.missing_details if any(map(moods.is_pointed, clauses)) else []
    return [situation.act(Intent.REQUEST, slot) for slot in dict.fromkeys(wishes)]


def _may_ask(clause: Clause, situation: Situation) -> bool:
    """Of denials, "I can't without a time" does and "I don't know its price" does not."""
    if clause.question or not _SOCIAL.isdisjoint(clause.tags):
        return False
    waits = clause.says(PENDING) or "unknown" in clause.tags
    wanting = not situation.has_entity or bool(situation.missing_details)
    return DENYING.isdisjoint(clause.tags) or (waits and wanting)
