"""Sums, spans, days and times that belong to a reply's terms, and not to a row or a booking."""

from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import UNITS, any_of
from duologue.language.reading.refusals import DENYING

_EXTRAS = any_of(
    "deposit shipping delivery postage tax vat tip surcharge discount save saving savings voucher "
    "refund credit cancellation calls"
)
_KINDS_OF_FEE = any_of("booking service handling admin late")
_WITH_EXTRAS = any_of(". including inc incl excluding plus with without before after and")
_ADDING = any_of("plus extra additional further")
_ITSELF = any_of("it this one")
_OFFSETS = any_of("early earlier late before beforehand prior ahead advance notice ago")
_DISTANCES = any_of("away walk walking drive stroll distance")
_HOLDING = any_of("hold holding held expire expires valid cancel email inbox text reply")
_DEADLINES = any_of("by before until till between")
_TERMS = any_of("cancel cancellation cancellations refund reminder remind open deadline")
_SIGNS = _EXTRAS | _OFFSETS | _DISTANCES | _HOLDING | _DEADLINES | _TERMS | _ADDING
_SIGNS |= any_of("fee charge off add next up most max maximum")


def without_small_print(clause: Clause, bound: list[Binding]) -> list[Binding]:
    if not bound or _SIGNS.isdisjoint(clause.keys):
        return bound
    return [each for each in bound if not _is_small_print(clause, each)]


def _is_small_print(clause: Clause, figure: Binding) -> bool:
    slot = figure.slot
    if slot.is_detail:
        return not clause.question and _is_a_term(clause, figure)
    if (slot.is_span or slot.money) and slot.numeric and _is_added(clause, figure):
        return True
    if slot.money and slot.numeric:
        return _is_another_sum(clause, figure)
    return slot.is_span and _is_another_span(clause, figure)


def _lead(clause: Clause, figure: Binding, most: int) -> list[str]:
    """The words before it, back to a mark or an "and"."""
    start = figure.start
    while start > max(figure.start - most, clause.start):
        if clause.keys[start - 1] in ("", "and") and clause.text(start - 1, start) != ":":
            break
        start -= 1
    return clause.keys[start : figure.start]


def _is_added(clause: Clause, figure: Binding) -> bool:
    """As in "plus 10 minutes to change" and "Add a case for £8"."""
    if clause.key(clause.start) == "add":
        return not clause.says(_ITSELF) and not any(x.meaning.is_name for x in clause.mentions)
    return clause.before(figure) in _ADDING and figure.start > clause.start + 1


def _is_another_sum(clause: Clause, figure: Binding) -> bool:
    """As in "a £10 deposit", "£5 off" and "free delivery over £50"."""
    first, second = clause.after(figure), clause.key(figure.end + 1)
    near = {*_lead(clause, figure, 4), *(() if first in _WITH_EXTRAS else (first, second))}
    extras = (near & _EXTRAS) | ({first} & {"off", "extra"})
    if "fee" in near or "charge" in near:
        extras |= near & _KINDS_OF_FEE
    return bool(extras) and extras.isdisjoint(figure.slot.header.split())


def _is_another_span(clause: Clause, figure: Binding) -> bool:
    """As in "come 15 minutes early" and "held for 10 minutes"."""
    end = figure.end + (clause.after(figure) in UNITS)
    following, before = clause.key(end + (clause.key(end) in ("in", "s"))), clause.before(figure)
    for words in (_OFFSETS, _DISTANCES):
        if following in words:  # unless that is what the column holds
            return words.isdisjoint(figure.slot.header.split())
    return before == "next" or (before in ("for", "in", "within") and clause.says(_HOLDING))


def _is_a_term(clause: Clause, figure: Binding) -> bool:
    """As in "come by 6:45", "cancel on Thursday" and "up to 6 may play"."""
    slot, before = figure.slot, clause.before(figure)
    if slot.concepts == {"time"} and before in _DEADLINES:
        return True
    if slot.concepts == {"time"} and before == "and":
        return "between" in clause.words
    if not DENYING.isdisjoint(clause.tags) or not (slot.ordered or "day" in slot.concepts):
        return False
    if "people" in slot.concepts:
        return any(each.end == figure.start for each in clause.tagged("most"))
    if _TERMS.isdisjoint(terms := _lead(clause, figure, 6)):
        return False
    tasks = (clause.keys[each.start] for each in clause.mentions if each.meaning.tasks)
    return not _TERMS.isdisjoint({*terms} - {*tasks})  # to cancel may be the transaction
