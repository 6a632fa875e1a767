"""Entities that a reply names without putting them on offer."""

from collections.abc import Sequence

from duologue.domain.acts import Act, Intent
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import any_of
from duologue.language.reading.guesses import is_ending
from duologue.language.reading.situation import Situation

_BESIDES = any_of("also other others otherwise alternatively")


def is_besides(clause: Clause) -> bool:
    """Whether it adds to what has been said, as "we also have" and "try it too" do."""
    ends_so = "too" in clause.keys[max(clause.end - 2, 0) : clause.end]
    return ends_so or "aside" in clause.tags or clause.says(_BESIDES)


def is_yardstick(clause: Clause, name: Binding) -> bool:
    """As in "it is cheaper than The Brass Bean"."""
    start = name.start - (clause.before(name) == "the")
    return any(x.end == start for x in clause.tagged("beside")) and "nothing" not in clause.words


def advertised(
    clause: Clause, situation: Situation, bound: Sequence[Binding], said: Sequence[Act]
) -> str:
    """Another entity, brought up for a user who has one and seeks none: "check out X too"."""
    name = next((each for each in bound if each.slot.is_name), None)
    if not name or name.value == situation.subject:
        return ""
    if clause.has("transact", "done") and "aside" not in clause.tags:
        return ""
    if any(each.slot.name in situation.asked for each in bound):
        return ""
    if any(act.value == name.value for act in situation.context.last("system")):
        return ""  # the user may have meant it too
    marked = is_besides(clause) or is_yardstick(clause, name)
    if situation.asked:
        answered = {act.slot for act in said}.issuperset(situation.asked)
        idle = marked or (answered and not clause.question)
    elif is_ending(situation.context):
        idle = marked or "offering" in clause.tags
    else:
        idle = marked and any(act.intent == Intent.DONE for act in said)
    return name.value if idle else ""


def is_true_of(name: str, situation: Situation, bound: Sequence[Binding]) -> bool:
    """Whether the table bears out each name, and each fact of the name before it."""
    for each in bound:
        name = each.value if each.slot.is_name else name
        if each.value not in situation.service.cells(name, each.slot.name):
            return False
    return True
