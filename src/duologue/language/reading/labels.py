"""The words by which people speak of a slot or a service, from its name and its description."""

import re
from collections.abc import Iterator
from itertools import takewhile

from duologue.domain.schema import Kind
from duologue.language.reading.english import (
    ALIKE,
    CONCEPTS,
    HINT,
    NOUN,
    PLAIN,
    VERB,
    forms,
    name_words,
)
from duologue.language.reading.profiles import SAME_UNITS, ServiceProfile, SlotProfile

PROPER = re.compile(r"(?<=\w )[A-Z]\w+")
_VERBAL = ("leave", "arrive", "opens", "closes", "origin", "destination")
"""A slot of these may be named by a verb or a preposition, which asks for nothing by itself."""
_VAGUE = {form for word in ("date", "time", "maximum", "minimum") for form in forms(word)}
"""Words that spelling out adds to a header, and that do not name it."""
_HAVING = ("takes", "accepts", "allows", "provides", "sells", "supports", "requires", "shows")
"""In a header such as "takes cars", the verb alone is not the feature."""
_LEAD_INS = re.compile(r"^((the|a|an|whether|if|there|is|are|it|has|have|its) )+")
_PURPOSE = re.compile(r"\b(?:places?|things|something) to (\w+)(?: (?:and|or) (\w+))?")


def slot_phrases(slot: SlotProfile, service_words: set[str]) -> dict[str, float]:
    """Each with how surely it points at the slot."""
    named, said = (
        name_words(re.sub(r"\(.*\)", "", each)) or name_words(each)
        for each in (slot.name, slot.header)
    )
    found = _own_phrases(slot, named, service_words)
    if said != named:
        found |= {
            phrase: max(weight, found.get(phrase, 0))
            for phrase, weight in _own_phrases(slot, said, service_words).items()
            if phrase not in _VAGUE
        }
    for concept in sorted(slot.concepts):
        verbal = concept in _VERBAL and len(named) == 1
        for phrase, weight in CONCEPTS[concept].phrases.items():
            kept = phrase in found and not verbal and phrase not in PLAIN
            found[phrase] = max(weight, found[phrase]) if kept else weight
    if named == ["time"] or (len(named) == 1 and not slot.concepts):
        found[named[0]] = NOUN
    for pair in (group for group in ALIKE if len(group) == 2):
        if weight := max(found.get(word, 0) for word in pair):
            found |= dict.fromkeys(pair, weight)
    if slot.unit and not slot.money:
        same = next((group for group in SAME_UNITS if slot.unit in group), (slot.unit,))
        found |= {unit: max(VERB, found.get(unit, 0)) for unit in same}
    return found


def _own_phrases(slot: SlotProfile, named: list[str], service_words: set[str]) -> dict[str, float]:
    found: dict[str, float] = {}
    described = name_words(slot.spec.description)
    head = list(takewhile(lambda word: word not in ("of", "that", "to", "for"), described))
    head = described if PLAIN.issuperset(head) and len(described) < 6 else head[:4]
    for words, weight in ((described, HINT), (head, VERB), (named, VERB)):
        content = [word for word in words if word not in PLAIN and word not in service_words]
        if slot.kind == Kind.YESNO and len(content) > 1 and content[0] in _HAVING:
            del content[0]
        is_feature = slot.kind == Kind.YESNO and (words is named or len(content) == 1)
        for word in content:
            found |= dict.fromkeys(forms(word), NOUN if is_feature else weight)
    if len(named) == 1 and named[0] not in PLAIN:
        found[named[0].removesuffix("s")] = NOUN
    if len(named) == 3 and slot.kind.ordered:  # "check in date" is for checking in
        found |= {f"{form} {named[1]}": VERB for form in forms(named[0])}
    own = [word for word in named if word not in service_words]
    unitless = (
        named[: -1 if any(named[-1] in group for group in SAME_UNITS) else None] if named else []
    )
    for words in (named, described, own, unitless, [word for word in named if word != "name"]):
        if phrase := _LEAD_INS.sub("", " ".join(words)):
            found[phrase] = NOUN
    return found


def service_phrases(service: ServiceProfile) -> Iterator[tuple[str, float]]:
    own = name_words(service.name)
    for phrase in (" ".join(own), *own[-1:]):
        spellings = (phrase, phrase.removesuffix("s"), phrase + "s", re.sub("y$", "ies", phrase))
        yield from ((form, NOUN) for form in spellings if form not in PLAIN)
    if number := re.search(r"\d+$", service.name):  # it tells services of one noun apart
        yield f"{' '.join(own)} {number[0]}", NOUN
    tasks = service.spec.tasks.values()
    # What a task such as `FindAttractions` finds, or a `dentist_name` names, is its noun too.
    nouns = [name_words(task.name)[1:][-1:] for task in tasks if not task.transaction]
    nouns += [named[:1] for named in [name_words(service.name_slot)] if named[1:] == ["name"]]
    for noun in (word.removesuffix("s") for words in nouns for word in words if word not in PLAIN):
        if not any(noun in name_words(slot) for slot in service.slots if slot != service.name_slot):
            yield from ((noun, NOUN), (noun + "s", NOUN))
    for about in (service.spec.description, *(f"{x.name} {x.description}" for x in tasks)):
        words = name_words(PROPER.sub("", about))
        yield from ((word, HINT) for word in words if word not in PLAIN)
        for verb in (verb for verbs in _PURPOSE.findall(" ".join(words)) for verb in verbs if verb):
            yield f"to {verb}", VERB
            for thing in ("place", "places", "somewhere", "something", "things"):
                yield f"{thing} to {verb}", NOUN
