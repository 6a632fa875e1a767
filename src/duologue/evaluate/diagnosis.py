"""What a bot did wrong, in its builder's terms.

The judge names what a dialogue came to, such as a user who hung up. This looks for what led there,
and never changes an outcome.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue
from duologue.domain.values import fold
from duologue.domain.verdicts import Cause, Verdict
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.evaluate.story import Story, Wish

_QUESTIONS = {Intent.REQUEST, Intent.SELECT, Intent.CONFIRM}
_OUTCOMES = {Intent.DONE, Intent.FAILED}
_FALLBACKS = {Intent.REPEAT, Intent.REQMORE, Intent.GREET}


class Diagnosis(NamedTuple):
    name: str
    """A `Cause`, or one of the finer names in `report.wording`."""
    turn: int | None
    service: str = ""
    slot: str = ""
    evidence: str = ""


Test = Callable[[Story, Verdict], Diagnosis | None]


def diagnose(catalog: Catalog, dialogue: Dialogue) -> Diagnosis:
    """Of a dialogue that did not pass."""
    verdict = dialogue.verdict
    assert verdict is not None
    plain = Diagnosis(
        str(verdict.cause), verdict.turn, verdict.service, verdict.slot, dialogue.error
    )
    if not verdict.rules.startswith("default") or verdict.turn not in range(len(dialogue.turns)):
        return plain
    try:
        story = Story(catalog, dialogue)
    except InputError:  # it ended in an error, over an act that the domain lacks
        return plain
    findings = (test(story, verdict) for test in _TESTS.get(verdict.cause, ()))
    return next(filter(None, findings), plain)


def _last_run(story: Story, holds: Callable[[int], bool]) -> list[int]:
    """The turns of which something holds, if it does of one of the last two."""
    turns = [turn for turn in range(len(story.turns)) if holds(turn)]
    return turns if turns and turns[-1] >= len(story.turns) - 2 else []


def _silence(story: Story, verdict: Verdict) -> Diagnosis | None:
    turns = _last_run(story, lambda t: not (story.replies[t] or story.turns[t].system.text))
    if not turns:
        return None
    evidence = f"It said nothing to {story.quote(turns[0], 'user')}"
    return Diagnosis("silence", turns[0], verdict.service, "", evidence)


def _not_understood(story: Story, verdict: Verdict) -> Diagnosis | None:
    def is_fallback(turn: int) -> bool:
        intents = {act.intent for act in story.replies[turn]}
        return Intent.REPEAT in intents and intents <= _FALLBACKS

    if not (turns := _last_run(story, is_fallback)):
        return None
    evidence = f"It did not understand {story.quote(turns[-1], 'user')}"
    return Diagnosis("not_understood", turns[-1], verdict.service, "", evidence)


def _repeats(story: Story) -> list[int]:
    """The turns that have the same reply as one of the last two, if there are several."""
    replies = [set(reply) for reply in story.replies]
    runs = [[turn for turn, each in enumerate(replies) if each == last] for last in replies[-2:]]
    return longest if len(longest := max(runs[::-1], key=len)) > 1 else []


def _loop(story: Story, verdict: Verdict) -> Diagnosis | None:
    if not (turns := _repeats(story)):
        return None
    asked = [act for act in story.replies[turns[1]] if act.intent in _QUESTIONS]
    service, slot = (asked[0].service, asked[0].slot) if asked else (verdict.service, "")
    evidence = f"It said {story.quote(turns[1], 'system')} {len(turns)} times."
    return Diagnosis("loop", turns[1], service, slot, evidence)


def _plain_loop(story: Story, verdict: Verdict) -> Diagnosis | None:
    """One that no other fault explains: a question, or one answer to different kinds of thing."""
    if not (turns := _repeats(story)):
        return None
    replied = {act.intent for act in story.replies[turns[0]]}
    only_asks = replied & _QUESTIONS and not replied & {Intent.OFFER, Intent.DONE}
    requests = [{a.slot for a in story.asks[t] if a.intent == Intent.REQUEST} for t in turns]
    wishes = [any(act.intent == Intent.INFORM for act in story.asks[turn]) for turn in turns]
    is_deaf = not requests[0] and any(requests[1:]) and not all(wishes[1:])
    return _loop(story, verdict) if only_asks or is_deaf else None


def _named(slot: str) -> str:
    """A header such as "in stock?" reads badly in a sentence, unless it is quoted."""
    return slot if slot.isalpha() else f"“{slot}”"


def _changed(slot: str, old: Wish, new: Wish) -> str:
    return f"The user changed {_named(slot)} from {old.value} to {new.value} in turn {new.turn + 1}"


def _wrong_booking(story: Story, verdict: Verdict) -> Diagnosis | None:
    only = verdict.slot if verdict.cause in (Cause.FALSE_STATEMENT, Cause.WRONG_TRANSACTION) else ""
    for (service, task), (turn, call) in story.calls.items():
        spec = story.domain.services[service]
        if service != (verdict.service or service) or task not in spec.tasks:
            continue
        made = f"{task} {story.name(service, call.entity)}" if call.entity is not None else task
        for slot, (*earlier, wish) in story.wishes(service, len(story.turns)).items():
            value = call.values.get(slot, "nothing")
            if slot not in spec.tasks[task].inputs or value == wish.value or only not in ("", slot):
                continue
            if old := next((each for each in earlier if each.value == value), None):
                evidence = f"{_changed(slot, old, wish)}, but the call ({made}) has {value}."
                return Diagnosis("lost_correction", max(turn, wish.turn), service, slot, evidence)
            asked = f"The user asked for {_named(slot)} {wish.value}"
            evidence = f"{asked}, but its call ({made}) has {value}."
            return Diagnosis(Cause.WRONG_TRANSACTION.value, turn, service, slot, evidence)
        if only and only == spec.name_slot and (row := story.subject(service, turn)) is not None:
            evidence = f"The user had chosen {story.name(service, row)}, but the call is: {made}."
            return Diagnosis(Cause.WRONG_TRANSACTION.value, turn, service, only, evidence)
    return None


def _wrong_offer(story: Story, verdict: Verdict, standing: bool = False) -> Diagnosis | None:
    """A `standing` offer is held to the wishes that came after it too."""
    service, last = verdict.service, len(story.turns)
    if verdict.cause in (Cause.FALSE_STATEMENT, Cause.FALSE_REFUSAL):
        last = verdict.turn or 0
    offers = [each for each in story.offers[service] if each.turn <= last]
    if not offers:
        return None
    row, is_judged = offers[-1].row, verdict.cause in (Cause.WRONG_ENTITY, Cause.FALSE_STATEMENT)
    wishes = story.constraints(service, last if is_judged or standing else offers[-1].turn)
    for slot, (*earlier, wish) in wishes.items():
        if (is_judged and slot != verdict.slot) or story.suits(service, row, slot, wish.value):
            continue
        turn = next((x.turn for x in offers if x.turn >= wish.turn and x.row == row), wish.turn)
        found = f"{story.name(service, row)} has {story.cell(service, row, slot)}"
        for old in earlier:
            since = [each.row for each in offers if each.turn >= old.turn]
            if since and all(story.suits(service, each, slot, old.value) for each in since):
                evidence = f"{_changed(slot, old, wish)}, but {found}."
                return Diagnosis("lost_correction", turn, service, slot, evidence)
        evidence = (
            f"The user asked for {_named(slot)} {wish.value} in turn {wish.turn + 1}, but {found}."
        )
        return Diagnosis("ignored_constraint", turn, service, slot, evidence)
    return None


def _stale_refusal(story: Story, verdict: Verdict) -> Diagnosis | None:
    """A refusal that is true only of a value which the user has taken back."""
    service, turn = verdict.service, len(story.turns) - 1
    if verdict.cause == Cause.FALSE_REFUSAL:
        turn = verdict.turn or 0
    refusals = [
        x for x in story.replies[turn] if x.intent == Intent.NOOFFER and x.service == service
    ]
    wishes = story.constraints(service, turn) if refusals else {}
    wanted = {slot: given[-1].value for slot, given in wishes.items()}
    named = {act.slot: act.value for act in refusals if act.value}
    for slot, (*earlier, wish) in wishes.items():
        for old in earlier:
            fits = named.get(slot, old.value) == old.value
            if fits and (slot in named or not story.matches(service, wanted | {slot: old.value})):
                evidence = f"{_changed(slot, old, wish)}, but it still found nothing."
                return Diagnosis("lost_correction", turn, service, slot, evidence)
    return None


def _overlooked_row(story: Story, verdict: Verdict) -> Diagnosis | None:
    service, turn = verdict.service, verdict.turn or 0
    wanted = {slot: given[-1].value for slot, given in story.constraints(service, turn).items()}
    if not wanted or all(act.intent != Intent.NOOFFER for act in story.replies[turn]):
        return None
    rows = story.matches(service, wanted, 2)
    if not (rows := [row for row in rows if row != story.subject(service, turn)] or rows):
        return None
    asked = ", ".join(f"{_named(slot)} {value}" for slot, value in wanted.items())
    evidence = f"It found nothing, though {story.name(service, rows[0])} fits {asked}."
    return Diagnosis(str(verdict.cause), turn, service, "", evidence)


def _false_fact(story: Story, verdict: Verdict) -> Diagnosis | None:
    service, slot, turn = verdict.service, verdict.slot, verdict.turn or 0
    table, row = story.domain.services[service].table, story.subject(service, turn)
    if row is None or table is None or slot not in table.columns:
        return None
    truth = story.cell(service, row, slot)
    for act in story.replies[turn]:
        if (act.service, act.slot) == (service, slot) and act.value not in ("", truth):
            of = f"the {_named(slot)} of {story.name(service, row)}"
            evidence = f"It gave {act.value} as {of}, but the table has {truth}."
            return Diagnosis(str(verdict.cause), turn, service, slot, evidence)
    return None


def _unanswered(story: Story, verdict: Verdict) -> Diagnosis | None:
    def missed(turn: int) -> list[tuple[str, str]]:
        told = {act.slot for act in story.replies[turn] if act.value}
        asked = [act for act in story.asks[turn] if act.intent == Intent.REQUEST]
        return [(act.service, act.slot) for act in asked if act.slot not in told]

    if not (turns := _last_run(story, lambda turn: bool(missed(turn)))):
        return None
    request = missed(turns[-1])[0]
    first = next(turn for turn in turns if request in missed(turn))
    evidence = f"Asked for the {_named(request[1])}, it said {story.quote(first, 'system')}"
    return Diagnosis(Cause.UNANSWERED_REQUEST.value, first, *request, evidence)


def _unread_answer(story: Story, verdict: Verdict) -> Diagnosis | None:
    """The fault may be the reader's: the true value is in the reply to a request for it."""
    for turn, asks in enumerate(story.asks):
        for act in asks:
            row = story.subject(act.service, turn) if act.intent == Intent.REQUEST else None
            table = story.domain.services[act.service].table if row is not None else None
            if row is None or not table or act.slot not in table.columns:
                continue
            truth, text = story.cell(act.service, row, act.slot), story.turns[turn].system.text
            is_told = any(x.slot == act.slot and x.value for xs in story.replies[turn:] for x in xs)
            if not is_told and re.search(rf"(?<!\w){re.escape(fold(truth))}(?!\w)", fold(text)):
                evidence = f"The {_named(act.slot)} was not found in {story.quote(turn, 'system')}"
                return Diagnosis("unread_answer", turn, act.service, act.slot, evidence)
    return None


def _unread_outcome(story: Story, verdict: Verdict) -> Diagnosis | None:
    """The fault may be the reader's: full details were read back, or booked, with no yes or no."""
    for turn, reply in enumerate(story.replies):
        # Asked again, it may have gone on to book twice.
        ahead = [reply] if verdict.cause == Cause.UNWANTED_TRANSACTION else story.replies[turn:]
        if any(act.intent in _OUTCOMES for each in ahead for act in each):
            continue
        if any(act.intent in _QUESTIONS or act.intent == Intent.PROPOSE for act in reply):
            continue
        told = {(act.service, act.slot) for act in reply if act.intent == Intent.INFORM}
        told |= {(call.service, x) for call in story.turns[turn].calls for x in call.values}
        for service in {act.service for act in story.asks[turn] if act.service}:
            given = story.wishes(service, turn).keys()
            for task in story.domain.services[service].tasks.values():
                is_due = task.transaction and given >= {*task.required}
                if is_due and any((service, slot) in told for slot in task.required):
                    evidence = f"No yes or no was found in {story.quote(turn, 'system')}"
                    unread = Diagnosis("unread_outcome", turn, service, "", evidence)
                    return _wrong_offer(story, verdict) or unread
    return None


def _missing_output(story: Story, verdict: Verdict) -> Diagnosis | None:
    """A transaction was made, and the domain has users want something back that never came."""
    told = {(act.service, act.slot) for reply in story.replies for act in reply if act.value}
    for (service, task), (made, _) in story.calls.items():
        spec = story.domain.services[service].tasks.get(task)
        lacking = [slot for slot in spec.answers if (service, slot) not in told] if spec else []
        for turn in range(made + 1, len(story.turns)):
            asked = (x.slot for x in story.asks[turn] if x.intent == Intent.REQUEST)
            slot = next((each for each in asked if each in lacking), "")
            if slot and (verdict.turn or 0) >= turn:
                evidence = f"Asked for the {_named(slot)}, it said {story.quote(turn, 'system')}"
                return Diagnosis("missing_output", turn, service, slot, evidence)
    return None


def _missed_request(story: Story, verdict: Verdict) -> Diagnosis | None:
    """The judge has named the slot. Its value may have been given, but for another row."""
    service, slot, turn = verdict.service, verdict.slot, verdict.turn or 0
    if not any(act.intent == Intent.REQUEST and act.slot == slot for act in story.asks[turn]):
        return None
    evidence = f"Asked for the {_named(slot)}, it said {story.quote(turn, 'system')}"
    return Diagnosis(str(verdict.cause), turn, service, slot, evidence)


def _last_word(story: Story, verdict: Verdict) -> Diagnosis:
    """The last exchange before the goodbyes."""
    earnest = (turn for turn, acts in enumerate(story.asks) if any(x.service for x in acts))
    turn = max(earnest, default=0)
    evidence = f"To {story.quote(turn, 'user')} it said {story.quote(turn, 'system')}"
    return Diagnosis(str(verdict.cause), turn, verdict.service, verdict.slot, evidence)


def _overlong(story: Story, verdict: Verdict) -> Diagnosis | None:
    limit = story.domain.acts_per_turn
    if not (turns := _last_run(story, lambda turn: len(story.replies[turn]) > limit)):
        return None
    evidence = f"It said {len(story.replies[turns[0]])} things at once; a user takes in {limit}."
    return Diagnosis("overlong_reply", turns[0], verdict.service, "", evidence)


def _quoted(story: Story, verdict: Verdict) -> Diagnosis:
    evidence = f"It said {story.quote(verdict.turn or 0, 'system')}"
    return Diagnosis(str(verdict.cause), verdict.turn, verdict.service, verdict.slot, evidence)


_WHY_IT_LEFT: tuple[Test, ...] = (
    *(_silence, _unread_outcome, _missing_output, _not_understood, _plain_loop, _wrong_booking),
    *(_stale_refusal, _wrong_offer, _overlong, _unread_answer, _unanswered),
    *(partial(_wrong_offer, standing=True), _loop),
)
_TESTS: dict[str, tuple[Test, ...]] = {
    Cause.LOST_PATIENCE: _WHY_IT_LEFT,
    Cause.TURN_LIMIT: _WHY_IT_LEFT,
    Cause.UNANSWERED_REQUEST: (_unread_answer, _missing_output, _missed_request, _last_word),
    Cause.NO_OFFER: (_last_word,),
    Cause.MISSING_TRANSACTION: (_unread_outcome, _last_word),
    Cause.UNWANTED_TRANSACTION: (_unread_outcome,),
    Cause.WRONG_ENTITY: (_wrong_offer,),
    Cause.WRONG_TRANSACTION: (_wrong_booking,),
    Cause.FALSE_STATEMENT: (_wrong_booking, _wrong_offer, _false_fact, _quoted),
    Cause.FALSE_REFUSAL: (_stale_refusal, _wrong_offer, _overlooked_row, _quoted),
    Cause.FALSE_CONFIRMATION: (_quoted,),
    Cause.INVENTED_ENTITY: (_quoted,),
    Cause.UNREADABLE_REPLY: (_missing_output, _quoted),
}
"""For each of the judge's causes, what may lie behind it. The first that fits is taken."""
