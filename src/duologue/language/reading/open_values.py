"""Other values that the domain does not hold, and those that it holds in another form."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace
from rapidfuzz import fuzz

from duologue.domain.acts import UNKNOWN
from duologue.domain.schema import Kind
from duologue.domain.values import is_unknown, magnitude
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import COMMON, NOUN, VERB
from duologue.language.reading.profiles import SlotProfile
from duologue.language.reading.situation import Situation

_ARTICLE = re.compile(r"^(?:(?:an?|the|in|at|on|about|around|listed as) )+")
_AROUND_AN_ANSWER = re.compile(r"(?i)^(?:from|to|at|in|it is|it's) |,? please\W*$|\W+$")
_SHORT_WORDS = {"st": "street", "rd": "road", "ave": "avenue", "ln": "lane", "sq": "square"}
_SHORT_WORDS |= {"center": "centre", "saint": "street"}
_WAIVED = (["free"], ["waived"], ["free", "of", "charge"])
_NATIONAL = ("ian", "ese", "ish", "can", "ean")


def labelled(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> Iterator[Binding]:
    """What follows "Cuisine:" or "the reference is", where it holds no value that is known."""
    service, filled = situation.service, {binding.slot.name for binding in bound}
    for mention in clause.mentions:
        label = mention.meaning.labels.get(service.name)
        if not label or not filled.isdisjoint(mention.meaning.slots[service.name]):
            continue
        slot, weight = service.slots[label[0]], label[1]
        start, end, colon = _after_label(clause, mention.end)
        if slot.money and slot.column and clause.keys[start:end] in _WAIVED:
            filled.add(slot.name)
            yield Binding(start, end, slot, slot.free)
            continue
        if start == end or (weight < NOUN and not colon):
            continue
        said = clause.text(start, end)
        if slot.is_output and slot.shapes:
            said = said.split()[0]
            if not (len(said) > 3 and (said.isupper() or said.isdigit())) or said.lower() in COMMON:
                continue
            said = slot.spell_code(said)
        elif (start == mention.end and not is_unknown(said)) or any(
            start <= x.start < end for x in bound
        ):
            continue
        elif is_unknown(said) or any(x.start == start for x in clause.tagged("unknown", "full")):
            if not slot.column:
                continue
            said = UNKNOWN
        elif (
            not slot.is_open
            or clause.question
            or clause.is_plain(start, end)
            or (not colon and (slot.name not in situation.asked or slot.shapes))
        ):
            continue
        filled.add(slot.name)
        yield Binding(start, end, slot, said if slot.is_name else _ARTICLE.sub("", said))


def _after_label(clause: Clause, start: int) -> tuple[int, int, bool]:
    """The tokens up to the next break, and whether a colon comes before them."""
    colon = False
    for _ in range(4):
        token = clause.text(start, start + 1)
        if start < clause.end and token in ("is", "number", ":", "#", "="):
            start, colon = start + 1, colon or token in ":="
    end = start
    while end < min(clause.end, start + 12):
        if clause.keys[end] in ("", "and") and clause.text(end, end + 1) not in "&/#":
            break
        end += 1
    return start, end, colon


def unknown_kind(clause: Clause, situation: Situation, bound: Sequence[Binding]) -> Binding | None:
    """An unknown word before a slot's, as in "martian food", or before the service's own."""
    service, reached = situation.service, 0
    if not service.open_wishes:
        return None
    for mention in clause.mentions:
        start = mention.start - 1
        word, reached = clause.keys[start] if start >= reached else "", mention.end
        if len(word) < 4 or word in COMMON or not word.isalpha():
            continue
        meaning = mention.meaning
        cued = [x for x, weight in meaning.slots.get(service.name, {}).items() if weight == NOUN]
        if not cued and ("thing" in meaning.tags or meaning.services.get(service.name) == NOUN):
            titled = start > 0 and clause.parts[2 * start + 1].istitle()
            likely = titled or word.endswith(_NATIONAL) or situation.speaker == "system"
            cued = list(service.slots) if likely else []
            cued = [name for name in cued if "food" in service.slots[name].concepts]
        for slot in map(service.slots.__getitem__, cued):
            if slot in service.open_wishes and all(binding.slot is not slot for binding in bound):
                return Binding(start, start + 1, slot, word)
    return None


def with_compounds(clause: Clause, bound: list[Binding]) -> list[Binding]:
    """A region before a cuisine is part of it: "north Indian" is not in the north."""
    for region, food in pairwise(bound):
        adjoins = region.end == food.start and "area" in region.slot.concepts
        if adjoins and "food" in food.slot.concepts and clause.key(region.start - 1) != "the":
            whole = replace(food, start=region.start, value=clause.text(region.start, food.end))
            return [whole if each is food else each for each in bound if each is not region]
    return bound


def whole_answer(clause: Clause, situation: Situation) -> Binding | None:
    """A few unknown words in answer to one question."""
    if len(situation.asked) != 1 or clause.question or clause.tags - {"comma"}:
        return None
    slot = situation.service.slots[situation.asked[0]]
    if not slot.is_open or clause.end - clause.start > 7 or "!" in clause.parts[-2:]:
        return None
    said = _AROUND_AN_ANSWER.sub("", clause.text(clause.start, clause.end))
    cued = any(max(x.values()) >= VERB for m in clause.mentions for x in m.meaning.slots.values())
    if cued or COMMON.issuperset(_words(said)):
        return None
    return Binding(clause.start, clause.end, slot, said)


def true_reading(clause: Clause, binding: Binding, situation: Situation) -> str:
    """Of a date that can be read in two ways, such as 08/07/2030, the one that the subject has."""
    slot = binding.slot
    literal = next((x.literal for x in clause.mentions if x.start == binding.start), None)
    readings = (slot.sizes.get(size) for size in (literal.sizes if literal else ()))
    cells = situation.service.cells(situation.subject, slot.name)
    return next((each for each in readings if each and each in cells), binding.value)


def as_in_table(slot: SlotProfile, said: str, situation: Situation) -> str:
    """The subject's own value, where the words give it in part or in another form."""
    if slot.kind != Kind.TEXT or slot.numeric or said == UNKNOWN:
        return said
    cells = situation.service.cells(situation.subject, slot.name)
    if said in cells:
        return said
    if "phone" in slot.concepts:
        return next((cell for cell in cells if _same_phone(said, cell)), said)
    words = () if slot.shapes else _words(said)
    for cell in cells if words else ():
        own = _words(cell)
        if all(word in own or any(_misspells(word, each) for each in own) for word in words):
            return cell
    return said


def price_of_one(clause: Clause, price: Binding, situation: Situation) -> str:
    """Where the sum for a whole party is given. A total that fits no price is no fact: empty."""
    slot, said = price.slot, price.value
    size, total = magnitude(Kind.NUMBER, said), "total" in clause.tags
    total = total and any(not each.meaning.labels for each in clause.tagged("total"))  # no column
    if size is None or (size in slot.sizes and not total):
        return said
    for name, wish in situation.wishes.items():
        detail = situation.service.slots.get(name)
        count = magnitude(Kind.NUMBER, wish) if detail and detail.is_detail else None
        if count and (known := slot.sizes.get(round(size / count, 2))):
            return known
    return "" if total and size not in slot.sizes else said


def _same_phone(one: str, other: str) -> bool:
    """A country's code may take the place of a leading zero."""
    digits = (re.sub(r"\D", "", each.replace("(0)", "")) for each in (one, other))
    short, full = sorted(digits, key=len)
    return len(short) > 8 and full.endswith(short.removeprefix("0")) and "+" in one + other


def _misspells(said: str, own: str) -> bool:
    return said.isalpha() and fuzz.ratio(said, own) >= 82


def _words(text: str) -> list[str]:
    return [_SHORT_WORDS.get(word, word) for word in re.findall(r"[^\W_]+", text.lower())]
