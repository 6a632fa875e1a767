"""Telling a figure of speech from a fact, where a table's value is also an ordinary word.

Only grammar counts here, never the table, so that a wrong value stays wrong.
"""

from collections.abc import Sequence
from itertools import dropwhile

from duologue.domain.schema import Kind
from duologue.language.reading.clauses import Binding, Clause, Mention
from duologue.language.reading.english import PLAIN, any_of

_ITS = any_of("it its they their them")
_BEFORE_A_VERB = any_of("i we lets will would can could shall")
_BEFORE_AN_INFINITIVE = any_of("free want ready time like going how sure forget wait need")
_PARTICLES = any_of("back down along round around by up out off on in over")
_LINKING = any_of("is s are was be")
_DEGREES = any_of("so very really quite super too not always pretty nice and")
_DETERMINERS = any_of(". the a an your its their")
_AFTER_A_SUBJECT = any_of("is s are has have one ones type kind sort")
_LEADING_TO_A_FACT = PLAIN - any_of("for over all around say get")


def is_figure(clause: Clause, word: Mention) -> bool:
    """Whether it stands where nothing is said of an entity."""
    if word.start and not clause.parts[2 * word.start + 1].islower():
        return False
    if _is_verb(clause, word):
        return True
    start = word.start
    while clause.key(start - 1) in _DEGREES:
        start -= 1
    if clause.key(start - 1) in _LINKING:
        return _takes_infinitive(clause, word) or _is_of_a_deed(clause, start - 1)
    if not clause.key(start - 1) and _takes_infinitive(clause, word):
        return True
    if start == 0 and clause.text(word.end, word.end + 1) == "!":  # "Easy!"
        return True
    return _is_set_phrase(clause, word)


def _takes_infinitive(clause: Clause, word: Mention) -> bool:
    """As in "it is hard to choose"."""
    verb = clause.text(word.end + 1, word.end + 2)
    return clause.after(word) == "to" and verb.islower() and verb not in _DETERMINERS


def _is_of_a_deed(clause: Clause, verb: int) -> bool:
    """As in "booking is easy" and "getting there is easy"."""
    for first in range(max(verb - 3, clause.start), verb):
        key = clause.keys[first]
        if clause.key(first - 1) in ("", "and", "but") and key.endswith("ing"):
            is_value = any(x.meaning.values and first <= x.start < verb for x in clause.mentions)
            return not (is_value or key.endswith("thing") or "" in clause.keys[first:verb])
    return False


def _is_verb(clause: Clause, word: Mention) -> bool:
    """As in "let's rock", "feel free to pop by" and "Pop back soon"."""
    before, earlier = clause.before(word), clause.key(word.start - 2)
    if before == "to":
        return earlier in _BEFORE_AN_INFINITIVE
    if before in ("", "just", "do", "please"):
        follows = clause.key(word.end + 1)
        return clause.after(word) in _PARTICLES and follows in ("", "soon", "any", "anytime", "and")
    return before in _BEFORE_A_VERB or earlier == "let"


def _is_set_phrase(clause: Clause, word: Mention) -> bool:
    """As in "your cup of tea", "good for the soul" and "bring the house down"."""
    start, after = word.start - (clause.before(word) in ("whole", "entire")), clause.after(word)
    if clause.key(start - 1) == "of":
        return clause.key(start - 3) in ("your", "my") and clause.key(start - 2) not in PLAIN
    if clause.key(start - 1) != "the" or (after and after not in PLAIN):
        return False
    lead = clause.key(start - 2)
    return bool(lead) and lead not in _LEADING_TO_A_FACT and after not in _AFTER_A_SUBJECT


def is_in_passing(clause: Clause, binding: Binding) -> bool:
    """Whether a farewell's word is said of nothing, as in "happy coffee drinking"."""
    return _is_unlabelled(clause, binding) and not (clause.says(_ITS) or _names(clause))


def is_outweighed(clause: Clause, binding: Binding, reply: Sequence[Clause], service: str) -> bool:
    """Whether it is said loosely, in a reply that gives a named entity another value."""
    if clause.question or clause.is_familiar or _names(clause):
        return False
    if not _is_unlabelled(clause, binding):
        return False
    if not _LINKING.isdisjoint(clause.keys[max(binding.start - 4, 0) : binding.start]):
        return False
    if not (firm := [each for each in reply if _names(each)]):
        return False
    rest = list(dropwhile(lambda each: each is not firm[0], reply))
    if not any(each is clause for each in rest):  # it only leads up to the name
        firm = rest
    beside_names = (x.meaning.sure.get(service) for each in firm for x in each.mentions)
    stated = {value for slot, value in filter(None, beside_names) if slot is binding.slot}
    return len(stated) == 1 and binding.value not in stated


def _names(clause: Clause) -> bool:
    return any(each.meaning.is_name for each in clause.mentions)


def _is_unlabelled(clause: Clause, binding: Binding) -> bool:
    if binding.slot.kind != Kind.CATEGORY:
        return False
    return not any(each.meaning.slots or each.meaning.services for each in clause.mentions)
