"""Names and addresses that the table does not hold, taken as a system states them."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from duologue.domain.schema import Kind
from duologue.language.reading.clauses import Binding, Clause, in_order
from duologue.language.reading.english import COMMON, PLAIN, STREETS, any_of
from duologue.language.reading.profiles import FEW, SlotProfile
from duologue.language.reading.situation import Situation
from duologue.language.reading.text import squash, unaccented

_LONGEST = 10
_HOUSE_NUMBER = re.compile(r"\d{1,5}[a-z]?")
_NO_START = PLAIN - {"the"} | {""}
_JOINERS = ("s", "of", "the")
_AFTER_A_NAME = any_of(
    "is s has serves offers fits matches meets seems looks sounds would might should"
)
_BEFORE_ITS_NAME = (" my name is", " my name s", " i am", " i am called", " call me")
_BUSINESS = ("transact", "done", "thing", "thank")
_BEFORE_A_PLACE = ("near", "in", "to", "by", "from", "of", "opposite", "on", "using", "overlooking")


def with_strangers(
    clause: Clause, situation: Situation, bound: list[Binding], reply: Sequence[Clause]
) -> list[Binding]:
    """An unknown name takes the place of any values that its words seemed to be."""
    service = situation.service
    if (runs := clause.notes.get("runs")) is None:
        runs = clause.notes["runs"] = list(_unknown_runs(clause, service.background))
    for start, end in runs:
        inside = [each for each in bound if each.start < end and start < each.end]
        if any(_is_whole(clause, binding) for binding in inside):
            continue
        said, others = clause.text(start, end), [each for each in bound if each not in inside]
        if service.address and _is_address(clause, start, end, situation):
            stranger = Binding(start, end, service.slots[service.address], said)
        elif service.needs_name:
            slot = service.slots[service.name_slot]
            named = [each.end for each in others if each.slot.is_name]
            listed = clause.key(start - 1) in ("and", "or", "")
            known = _misquoted(said, slot, situation.subject)
            if not known and not (
                _is_name(clause, start, end, slot, bool(named))
                or (_may_be_name(clause, start, end) and _lacks_name(reply, situation))
            ):
                continue
            if named and not listed and not known:
                continue
            stranger = Binding(start, end, slot, known or said)
        else:
            continue
        bound = in_order([*others, stranger])
    return bound


def is_own_name(clause: Clause, name: Binding) -> bool:
    """Whether the bot is introducing itself, by a name that is no row's."""
    before = " ".join(["", *clause.keys[max(name.start - 3, 0) : name.start]])
    after = " ".join(filter(None, clause.keys[name.end : name.end + 4]))
    introduced = before.endswith(_BEFORE_ITS_NAME) or after.startswith("at your service")
    return introduced and squash(name.value) not in name.slot.by_key


def _is_whole(clause: Clause, binding: Binding) -> bool:
    """Whether it is a name or another text in full, which no word beside it makes another."""
    mention = next((each for each in clause.mentions if each.start == binding.start), None)
    if mention is None or mention.meaning.partial or mention.literal:
        return mention is None
    return binding.slot.is_name or binding.slot.kind == Kind.TEXT or binding.end - binding.start > 2


def _unknown_runs(clause: Clause, background: frozenset[str]) -> Iterator[tuple[int, int]]:
    """Stretches of capitalised or unusual words that no one mention accounts for."""
    keys, end = clause.keys, clause.start
    owners = {place: x.start for x in clause.mentions for place in range(x.start, x.end)}
    for place in range(clause.start, clause.end):
        if (key := keys[place]) in _NO_START or place < end:
            continue
        capital = clause.parts[2 * place + 1][0].isupper()
        titled = capital and (key != "the" or _is_titled(clause, place + 1))
        if not titled and (key in COMMON or place in owners or len(key) < 3):
            continue
        start, end = _extent(clause, place, titled)
        if _HOUSE_NUMBER.fullmatch(clause.key(start - 1)) and start > clause.start:
            start -= keys[end - 1] in STREETS or (
                titled and clause.key(start - 2) in ("at", "is", "")
            )
        words = [each for each in range(start, end) if keys[each] not in PLAIN]
        loose = any(each not in owners and keys[each] not in background for each in words)
        several = len({owners.get(each) for each in words}) > 1
        if not background.isdisjoint(keys[start:end]) and keys[end - 1] not in STREETS:
            continue
        if loose or (several and (keys[start] == "the" or keys[start][0].isdigit())):
            yield start, end


def _is_titled(clause: Clause, place: int) -> bool:
    return (
        place < clause.end
        and clause.parts[2 * place + 1][0].isupper()
        and clause.keys[place] != "i"
    )


def _extent(clause: Clause, place: int, titled: bool) -> tuple[int, int]:
    """A name without capitals runs as far as the plain words on either side."""

    def is_content(place: int) -> bool:
        inside = clause.start <= place < clause.end
        return inside and clause.keys[place].isalpha() and clause.keys[place] not in PLAIN

    start, end = place, place + 1
    while end - start < _LONGEST:
        token = clause.text(end, end + 1)
        initial = token == "." and len(clause.keys[end - 1]) < 4
        ahead = end + (clause.key(end) in _JOINERS or token == "&" or initial)
        if not (_is_titled(clause, ahead) if titled else is_content(ahead)):
            break
        end = ahead + 1
    if titled and clause.key(end) in STREETS - PLAIN:
        end += 1
    while not titled and end - start < 5 and is_content(start - 1):
        start -= 1
    return start, end


def _is_address(clause: Clause, start: int, end: int, situation: Situation) -> bool:
    before, keys = clause.key(start - 1), clause.keys[start:end]
    if len(keys) < 2 or keys[0] == "the":
        return False
    numbered = keys[0][0].isdigit()
    if not STREETS.isdisjoint(keys[1:]):
        return (numbered and keys[1] not in ("minute", "min")) or before in ("at", "on", "is")
    return numbered and (before == "at" or situation.service.address in situation.asked)


def _is_name(clause: Clause, start: int, end: int, slot: SlotProfile, beside_one: bool) -> bool:
    """By the words around it, and by its likeness to the names in the table."""
    keys = clause.keys[start:end]
    lead = start - (clause.key(start - 1) == "the")
    tags = next((each.meaning.tags for each in clause.mentions if each.end == lead), set())
    defined = lead == 0 and clause.key(end) == "is" and clause.key(end + 1) in ("a", "an")
    alike = sum(key in slot.name_words for key in keys)
    if "called" in tags:
        return True
    if not _is_titled(clause, start):
        offered = "offering" in tags and (lead < start or alike > 1)
        return len(keys) > 1 and (defined or offered) and not keys[0].endswith("ing")
    if "offering" in tags or (defined and keys[0] not in COMMON):
        return clause.key(end) not in ("food", "cuisine")
    if not _is_title(clause, start, end):
        return False
    if "exists" in tags or (lead == 0 and clause.key(end) in _AFTER_A_NAME):
        return True
    if keys[0] == "the" or (beside_one and clause.key(start - 1) in ("and", "or")):
        return True
    if _holds_cue(clause, start, end):
        return alike > 1
    values = sum(bool(each.meaning.values) for each in clause.mentions if each.start > end)
    heads_line = lead == 0 and not clause.key(end) and COMMON.isdisjoint(keys)
    if _is_label(clause, end):  # a name comes before several facts, and before no other label
        values -= 1 + values * (":" in clause.parts[2 * end + 2 :])
    return alike > 0 or (heads_line and values > 0)


def _may_be_name(clause: Clause, start: int, end: int) -> bool:
    """By its capitals alone, which headings and labels have too."""
    if not _is_title(clause, start, end) or _holds_cue(clause, start, end):
        return False
    placed = start > 0 and clause.key(start - 1) in ("at", "")
    return placed and not _is_label(clause, end) and not clause.text(start, end).isupper()


def _lacks_name(reply: Sequence[Clause], situation: Situation) -> bool:
    """Whether a name is due, and the reply has none of the table's."""
    due = situation.is_searching or not situation.has_entity
    return due and not any(each.meaning.is_name for clause in reply for each in clause.mentions)


def _is_title(clause: Clause, start: int, end: int) -> bool:
    placed = clause.key(start - 1) in _BEFORE_A_PLACE or clause.key(start - 2) == "address"
    capitals = _is_titled(clause, start) and _is_titled(clause, end - 1)
    return end - start > 1 and capitals and not placed


def _is_label(clause: Clause, end: int) -> bool:
    return clause.text(end, end + 1) in (":", "=")


def _holds_cue(clause: Clause, start: int, end: int) -> bool:
    """Whether it speaks of a slot, a search or a transaction, as "Booking Summary" does."""
    inside = (each.meaning for each in clause.mentions if start <= each.start < end)
    return any(each.slots or not each.tags.isdisjoint(_BUSINESS) for each in inside)


def _misquoted(said: str, slot: SlotProfile, subject: str) -> str | None:
    """The one name of which the words are a part, or which they all but spell."""
    words = set(re.findall(r"[^\W_]{2,}|\d", unaccented(said))) - {"the", "and"}
    if not words - COMMON:
        return None
    if words <= set(re.findall(r"[^\W_]+", unaccented(subject))):
        return subject
    if len(slot.values) > FEW or " " not in said:
        return None
    holders = [name for name, own in slot.words_of_values if words <= own]
    if len(holders) == 1:
        return holders[0]
    found = process.extractOne(squash(said), list(slot.by_key), scorer=fuzz.ratio, score_cutoff=93)
    if found and re.findall(r"\d+", said) == re.findall(r"\d+", found[0]):
        return slot.by_key[found[0]]
    return None
