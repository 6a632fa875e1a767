"""The values that a system's clause gives: known or not, and without those said in passing."""

from collections.abc import Sequence

from duologue.language.reading import figurative, guesses, receipts
from duologue.language.reading.binding import bind
from duologue.language.reading.clauses import Binding, Clause, in_order
from duologue.language.reading.open_values import labelled
from duologue.language.reading.refusals import out_of_stock
from duologue.language.reading.situation import Situation
from duologue.language.reading.small_print import without_small_print
from duologue.language.reading.strangers import is_own_name, with_strangers

_COURTESIES = ("thank", "welcome", "bye")


def values_given(
    clause: Clause, situation: Situation, reply: Sequence[Clause], named: bool
) -> list[Binding]:
    """`named`: the reply has offered an entity before this clause."""
    bound, courteous = bind(clause, situation), not clause.tags.isdisjoint(_COURTESIES)
    for courtesy in clause.tagged(*_COURTESIES) if courteous and bound else ():
        # "Enjoy your coffee" and "thanks for using Harbour Guide" state nothing.
        breaks = (x.start for x in clause.tagged("comma", "colon") if x.start >= courtesy.end)
        idle = range(courtesy.start, next(breaks, clause.end))
        bound = [x for x in bound if x.start not in idle or x.slot.shapes or x.slot.is_name]
    if situation.service.spec.table and not (courteous and "comma" not in clause.tags):
        bound = with_strangers(clause, situation, bound, reply)
    if "example" in clause.tags:  # "what time, e.g. 10am?"
        example = next(clause.tagged("example")).start
        bound = [x for x in bound if x.start < example or not (x.slot.ordered and x.slot.is_input)]
    bound = without_small_print(clause, bound)
    stated = list(labelled(clause, situation, bound))
    if code := receipts.bare_code(clause, situation, bound + stated):
        bound = [each for each in bound if each.start != code.start]
        stated.append(code)
    if "full" in clause.tags:
        stated += out_of_stock(clause, situation, bound, named)
    bound = in_order(bound + stated) if stated else bound
    return _meant(clause, situation, bound, reply) if bound else bound


def _meant(
    clause: Clause, situation: Situation, bound: list[Binding], reply: Sequence[Clause]
) -> list[Binding]:
    if not situation.prompt and guesses.is_ending(situation.context):
        bound = [each for each in bound if not figurative.is_in_passing(clause, each)]
    elif len(bound) == 1 and len(reply) > 1 and bound[0].slot.is_wordy:
        outweighed = figurative.is_outweighed(clause, bound[0], reply, situation.service.name)
        return [] if outweighed else bound
    return [x for x in bound if not (x.slot.is_name and is_own_name(clause, x))]
