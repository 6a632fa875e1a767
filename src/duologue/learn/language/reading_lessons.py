"""The right answers to the questions that a trained reader is asked."""

from collections.abc import Sequence

from duologue.domain.acts import Act, Role
from duologue.language.context import Context
from duologue.language.reading.clauses import Clause
from duologue.language.reading.matching import act_key
from duologue.language.reading.questions import Sheet, act_sheet, service_sheet, utterance_features
from duologue.language.reading.rules import RuleReader
from duologue.language.reading.text import squash
from duologue.language.reading.trained import is_short


def lesson(
    rules: RuleReader, speaker: Role, text: str, context: Context, truth: Sequence[Act]
) -> tuple[list[Sheet], list[bool]]:
    """An utterance's two sheets, and which of their answers are right."""
    parsed = rules.parse(speaker, text)
    parsed = parsed if is_short(parsed) else []
    first = service_sheet(
        rules, speaker, parsed, context, utterance_features(speaker, parsed, context)
    )
    services, meant = rules.services(speaker, parsed, context), {x.service for x in truth} - {""}
    topics = [act.service in meant for act in first.questions[0].answers]
    if not meant:  # any will do
        marked = [True] * (1 + len(topics))
    elif meant <= set(services) or len(meant) > 1 or not any(topics):
        marked = [True] + [False] * len(topics)
    else:
        marked, services = [False, *topics], [*meant] * len(parsed)
    second = act_sheet(rules, speaker, parsed, services, context, first.features)
    keys = {act_key(rules.domain, act) for act in truth}
    slots = {(act.intent, act.slot) for act in truth}
    for question in second.questions:
        if question.word:
            spelt = {(x.intent, x.slot) for x in truth if _spells(x, rules, *question.word)}
            right = [(act.intent, act.slot) in spelt for act in question.answers]
        else:
            right = [
                (act.intent, act.slot) in slots and act_key(rules.domain, act) in keys
                for act in question.answers
            ]
        marked += [not any(right), *right]
    return [first, second], marked


def _spells(act: Act, rules: RuleReader, clause: Clause, place: int) -> bool:
    """Whether the token is part of the act's value, and the domain does not hold that value."""
    value = squash(act.value)
    if (
        not (act.slot and value)
        or value in rules.vocabulary.services[act.service].slots[act.slot].by_key
    ):
        return False
    for start in range(max(place - 8, clause.start), place + 1):
        said = ""
        for end in range(start, clause.end):
            said += squash(clause.text(end, end + 1))
            if said == value and end >= place:
                return True
            if not value.startswith(said):
                break
    return False
