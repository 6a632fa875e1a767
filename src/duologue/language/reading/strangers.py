"""Values that the domain does not hold, such as an invented name, taken as they are stated."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from duologue.domain.acts import UNKNOWN
from duologue.domain.schema import Kind
from duologue.domain.values import is_unknown
from duologue.language.reading.binding import ENOUGH, Binding
from duologue.language.reading.english import COMMON, NOUN, PLAIN, STREETS, VERB
from duologue.language.reading.profiles import FEW, SlotProfile
from duologue.language.reading.scanning import Clause
from duologue.language.reading.situation import Situation
from duologue.language.reading.text import squash

_JOINERS = ("s", "of", "the", "and")
_NAME_VERBS = frozenset(
    ("is", "has", "serves", "offers", "fits", "matches", "would", "might", "meets", "seems", "s")
)
_SHORT_STREETS = {"st": "street", "rd": "road", "ave": "avenue", "ln": "lane", "sq": "square"}
_SHORT_STREETS |= {"center": "centre", "saint": "street"}
_ARTICLE = re.compile(r"^(?:(?:an?|the|in|at|on|about|around) )+")


def with_strangers(
    clause: Clause, situation: Situation, bound: list[Binding], background: frozenset[str]
) -> list[Binding]:
    """A system's bindings, and the unknown names, addresses and labelled values among its words."""
    service = situation.service
    for start, end in _unknown_runs(clause, background) if service.spec.table else ():
        inside = [b for b in bound if _overlaps(clause, b, start, end)]
        if any(_is_whole(clause, binding) for binding in inside):
            continue
        said = clause.text(start, end)
        if service.address and _is_address(clause, start, end, situation):
            slot = service.slots[service.address]
        elif service.needs_name and not any(
            b.slot.is_name
            for b in bound
            if b not in inside and "or" not in clause.tags and "and" not in clause.tags
        ):
            slot = service.slots[service.name_slot]
            if known := _misquoted(said, slot, situation):
                said = known
            elif not _is_name(clause, start, end, slot):
                continue
        else:
            continue
        place = next(
            (n for n, each in enumerate(clause.mentions) if each.end > start), len(clause.mentions)
        )
        bound = [b for b in bound if b not in inside] + [Binding(place, slot, said, ENOUGH - 0.5)]
        bound.sort(key=lambda binding: (binding.place, binding.score))
    return sorted(bound + list(_labelled(clause, situation, bound)), key=lambda b: b.place)


def _overlaps(clause: Clause, binding: Binding, start: int, end: int) -> bool:
    mention = (
        clause.mentions[min(binding.place, len(clause.mentions) - 1)] if clause.mentions else None
    )
    return bool(mention and binding.score >= ENOUGH and mention.start < end and start < mention.end)


def _is_whole(clause: Clause, binding: Binding) -> bool:
    """Whether it is a name or an address in full, which no word beside it makes another."""
    mention = clause.mentions[binding.place]
    own = (
        binding.slot.is_name or "address" in binding.slot.concepts or binding.slot.kind == Kind.TEXT
    )
    return own and not mention.meaning.partial and not mention.literal


def _unknown_runs(clause: Clause, background: frozenset[str]) -> Iterator[tuple[int, int]]:
    """Stretches of capitalised or unusual words that no one mention accounts for."""
    keys, tokens = clause.keys, clause.parts[1::2]
    covered = {}
    for number, mention in enumerate(clause.mentions):
        for place in range(mention.start, mention.end):
            covered[place] = number
    place = clause.start
    while place < clause.end:
        key, token = keys[place], tokens[place]
        titled = token[0].isupper() and (
            key not in PLAIN
            or (key == "the" and place + 1 < clause.end and tokens[place + 1][0].isupper())
        )
        if not key or not (titled or (key not in COMMON and place not in covered and len(key) > 2)):
            place += 1
            continue
        start, place = place, place + 1
        while place < min(clause.end, start + 10) and keys[place]:
            joins = keys[place] in _JOINERS and keys[place] != "and" and place + 1 < clause.end
            ahead = place + joins
            if titled and (not tokens[ahead][0].isupper() or keys[ahead] == "i"):
                break
            if not titled and (keys[ahead] in PLAIN or not keys[ahead].isalpha()):
                break
            place = ahead + 1
        if not titled:  # without capitals, a name may begin with any word that is not plain
            while (
                start > clause.start
                and keys[start - 1].isalpha()
                and keys[start - 1] not in PLAIN
                and place - start < 5
            ):
                start -= 1
        if (
            start > clause.start
            and re.fullmatch(r"\d{1,5}[a-z]?", keys[start - 1])
            and keys[place - 1].isalpha()
        ):
            if keys[place - 1] in STREETS or (titled and clause.key(start - 2) in ("at", "is", "")):
                start -= 1
        numbers = {covered.get(each, -1) for each in range(start, place) if keys[each] != "the"}
        loose = any(
            each not in covered and tokens[each] not in background and keys[each] not in PLAIN
            for each in range(start, place)
        )
        if loose or (len(numbers) > 1 and (keys[start] == "the" or keys[start][0].isdigit())):
            yield start, place


def _is_address(clause: Clause, start: int, end: int, situation: Situation) -> bool:
    before, keys = clause.key(start - 1), clause.keys[start:end]
    if len(keys) < 2 or keys[0] == "the":
        return False
    numbered = keys[0][0].isdigit()
    if not STREETS.isdisjoint(keys[1:]):
        return (numbered and keys[-1] not in ("walk", "drive")) or before in ("at", "on", "is")
    return numbered and (before == "at" or situation.service.address in situation.asked)


def _is_name(clause: Clause, start: int, end: int, slot: SlotProfile) -> bool:
    keys, said = clause.keys[start:end], clause.text(start, end)
    lead = start - (clause.key(start - 1) == "the")
    cue = next((each.meaning for each in clause.mentions if each.end == lead), None)
    tags = cue.tags if cue else ()
    if keys[0].endswith("ing") and not said[0].isupper():
        return False
    if "called" in tags:
        return True
    if not said[0].isupper():
        subject = lead == 0 and clause.key(end) == "is" and clause.key(end + 1) in ("a", "an")
        return len(keys) > 1 and (subject or ("offering" in tags and lead < start))
    if "offering" in tags:
        return True
    if len(keys) < 2:
        return (
            clause.key(end) == "is" and clause.key(end + 1) in ("a", "an") and keys[0] not in COMMON
        )
    if "exists" in tags or (lead == 0 and clause.key(end) in _NAME_VERBS):
        return True
    alike = sum(key in slot.name_words for key in keys if key != "the")
    placed = clause.key(start - 1) in ("near", "in", "to", "by", "from", "of", "opposite", "on")
    heads = lead == 0 and (end == clause.end or not clause.key(end))
    return not placed and (
        keys[0] == "the"
        or (alike > 0 and (heads or lead > 0))
        or (heads and not COMMON.intersection(keys) and "!" not in clause.parts[-2:])
    )


def _misquoted(said: str, slot: SlotProfile, situation: Situation) -> str | None:
    """The one name of which the words are a part, or which they all but spell."""
    words = set(_words(said)) - {"the", "s", "and"}
    if not words - COMMON:
        return None
    if words <= set(_words(situation.subject)):
        return situation.subject
    if len(slot.values) > FEW or len(words) < 2:
        return None
    holders = [name for name, own in slot.words_of_values if words <= own]
    if len(holders) == 1:
        return holders[0]
    found = process.extractOne(
        said, slot.values, scorer=fuzz.ratio, processor=squash, score_cutoff=92
    )
    return found[0] if found and re.findall(r"\d+", said) == re.findall(r"\d+", found[0]) else None


def _words(text: str) -> list[str]:
    return [_SHORT_STREETS.get(word, word) for word in re.findall(r"[^\W_]+", text.lower())]


def _labelled(clause: Clause, situation: Situation, bound: list[Binding]) -> Iterator[Binding]:
    """What follows "Cuisine:" or "the reference is", where it holds no value that is known."""
    service, mentions = situation.service, clause.mentions
    filled = {binding.slot.name for binding in bound}
    for place, mention in enumerate(mentions):
        slots = mention.meaning.slots.get(service.name)
        if not slots or max(slots.values()) < VERB or not filled.isdisjoint(slots):
            continue
        slot = service.slots[max(slots, key=slots.__getitem__)]
        start, colon = mention.end, False
        while start < clause.end and (
            clause.key(start) in ("is", "number") or clause.parts[2 * start + 1] in ":#="
        ):
            start, colon = start + 1, colon or not clause.key(start)
        end = start
        while end < min(clause.end, start + 12) and (
            clause.keys[end] not in ("", "and") or clause.parts[2 * end + 1] in "&/#%"
        ):
            end += 1
        said = clause.text(start, end)
        if not said or slots[slot.name] < NOUN and not colon:
            continue
        if slot.is_output and slot.shapes:
            said = said.split()[0]
            if len(said) > 3 and (said.isupper() or said.isdigit()) and said.lower() not in COMMON:
                filled.add(slot.name)
                yield Binding(place, slot, slot.spell_code(said), ENOUGH)
        elif start == mention.end or any(
            place < b.place < len(mentions) and mentions[b.place].start < end for b in bound
        ):
            continue
        elif is_unknown(said) or any(
            each.start == start and each.meaning.tags & {"unknown", "full"} for each in mentions
        ):
            yield Binding(place, slot, UNKNOWN, ENOUGH)
        elif (
            (colon or slot.name in situation.asked)
            and not clause.question
            and _is_open(slot)
            and not clause.is_plain(start, end)
        ):
            filled.add(slot.name)
            yield Binding(place, slot, said if slot.is_name else _ARTICLE.sub("", said), ENOUGH)


def _is_open(slot: SlotProfile) -> bool:
    return slot.kind in (Kind.TEXT, Kind.CATEGORY) and not slot.numeric


def as_in_table(binding: Binding, situation: Situation) -> str:
    """The subject's own value, where the words give it in part or in another form."""
    slot, said = binding.slot, binding.value
    if not _is_open(slot) or slot.kind != Kind.TEXT or slot.is_name or said == UNKNOWN:
        return said
    cells = situation.service.cells(situation.subject, slot.name)
    if said in cells:
        return said
    if "phone" in slot.concepts:  # a country's code takes the place of a leading zero
        digits = re.sub(r"\D", "", said.replace("(0)", ""))
        for cell in cells:
            short, full = sorted((digits, re.sub(r"\D", "", cell)), key=len)
            if len(short) > 8 and full.endswith(short.removeprefix("0")) and "+" in said + cell:
                return cell
    elif not slot.shapes:
        words = _words(said)
        for cell in cells:
            own = _words(cell)
            if all(any(_same_word(word, each) for each in own) for word in words):
                return cell
    return said


def _same_word(said: str, own: str) -> bool:
    return said == own or (said.isalpha() and fuzz.ratio(said, own) >= 85)


def unknown_wish(clause: Clause, situation: Situation) -> Binding | None:
    """A user's word before its slot's, as in "martian food", or a whole answer that is a value."""
    service = situation.service
    for place, mention in enumerate(clause.mentions):
        word, earlier = clause.key(mention.start - 1), clause.mentions[place - 1]
        if len(word) < 4 or word in COMMON or (place and earlier.end == mention.start):
            continue
        for name, weight in mention.meaning.slots.get(service.name, {}).items():
            slot = service.slots[name]
            many = len(slot.values) > 12  # a short list is likely to be complete
            if weight == NOUN and slot.is_input and slot.kind == Kind.CATEGORY and many:
                return Binding(place, slot, word, ENOUGH)
    if len(situation.asked) != 1 or clause.question or clause.tags - {"comma", "definite"}:
        return None
    slot = service.slots[situation.asked[0]]
    said = re.sub(
        r"(?i)^(?:from|to|at|in|it is|it's) |,? please\W*$|\W+$",
        "",
        clause.text(clause.start, clause.end),
    )
    if _is_open(slot) and 0 < len(said.split()) <= 5 and not COMMON.issuperset(_words(said)):
        return Binding(0, slot, said, ENOUGH)
    return None
