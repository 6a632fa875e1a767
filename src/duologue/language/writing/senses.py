"""Working out what each slot is, from its name, kind, description and values."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from duologue.domain.schema import Kind, Service, Slot
from duologue.domain.values import fold, parse_number
from duologue.language.headers import as_noun, spelt_out
from duologue.language.writing import english
from duologue.language.writing.phrasebook import Share, X, lineage
from duologue.language.writing.slots import SENSES, SlotWords

_SAMPLE = 2000
"""How many of a slot's values it is judged by."""
_UNIT = re.compile(r"\s*[(\[]([^)\]]*)[)\]]|\s(?:in )?(\S+)$")
_NOT_NOUNS = re.compile(
    r"from|to|where to|leaves?|arrives?|departs?|opens?|closes?|phone|tel|\w+ (by|at)"
)
_DESCRIBED = re.compile(r"the ((?!.*\b(?:that|to|is|out)\b)[^\s,.()]+(?: [^\s,.()]+){0,3})\.?")


def slot_words(service: Service, share: Share) -> dict[str, SlotWords]:
    """No two slots get the same sense or label, so that the words tell them apart."""
    found = {name: _guess(slot, service, share) for name, slot in service.slots.items()}
    senses = {each.sense for each in found.values()}
    for each in found.values():
        if each.sense == "destination" and "origin" not in senses and service.table:
            each.sense = "city"
        elif each.sense == "origin" and "destination" not in senses and service.table:
            each.sense = "provenance"
    labels = {name: _labels(each) for name, each in found.items()}
    _settle_rivals(list(found.values()))
    shared = Counter(label for each in labels.values() for label in set(each))
    folded = {name: set(map(fold, each.values)) for name, each in found.items()}
    holders = Counter(value for values in folded.values() for value in values)
    for name, each in found.items():
        own = [label for label in labels[name] if shared[label] == 1] or [_written(name)]
        # A few shared values do no harm where they are said with the label.
        each.shared = {value for value in folded[name] if holders[value] > 1}
        distinct = not each.kind.ordered and len(each.shared) <= len(folded[name]) // 5
        each.given = _given(each, own, distinct) | {"at": ["at" if "address" in senses else "for"]}
    return found


def _guess(slot: Slot, service: Service, share: Share) -> SlotWords:
    column = service.table.columns.get(slot.name) if service.table else None
    values = [*islice(slot.values, _SAMPLE), *(column.values[:_SAMPLE] if column else ())]
    values = [] if slot.pattern else values
    is_input = any(slot.name in task.inputs for task in service.tasks.values())
    kind = slot.kind
    if not kind.ordered and _mostly(rf"(?i).*({'|'.join(english.WEEKDAYS)}|tomorrow)", values):
        kind = Kind.DATE
    words = SlotWords(slot, kind, values, is_input, column is not None, share)
    if slot.name == service.name_slot:
        words.sense = "name"
        return words
    name = _without_unit(slot.name)[0]
    for sense, table in SENSES.items():
        named = "named" in table and re.fullmatch(table["named"], name)
        if (
            named
            and kind in table.get("kinds", kind).split()
            and ("valued" not in table or _mostly(table["valued"], values))
            and (is_input or not table.get("only_inputs"))
            and (column or not table.get("only_columns"))
            and (words.is_detail or not table.get("only_details"))
        ):
            words.sense = sense
            words.parts = {key: part for key, part in named.groupdict().items() if part}
            if "tally" in lineage(SENSES, sense):
                unit = words.parts.get("unit") or words.parts.get("plural") or table.get("unit")
                words.kind, words.parts = Kind.NUMBER, {"unit": english.plural(unit or "people")}
            return words
    words.sense = _plain_sense(words)
    return words


def _plain_sense(words: SlotWords) -> str:
    return "detail" if words.is_detail and not words.kind.ordered else ""


def _settle_rivals(slots: list[SlotWords]) -> None:
    """Of slots with one sense, a lone input keeps it; the others are called by their labels."""
    groups: dict[tuple[object, ...], list[SlotWords]] = {}
    for each in slots:
        sense = "city" if each.sense in ("area", "district") else each.sense
        if sense not in ("", "detail", "quality", "grouping", "credit") and each.kind != Kind.YESNO:
            key = sense, each.kind.ordered and each.kind, *each.parts.values()
            groups.setdefault(key, []).append(each)
    for rivals in (group for group in groups.values() if len(group) > 1):
        inputs = [each for each in rivals if each.is_input]
        for each in rivals:
            if [each] != inputs:
                each.sense = _plain_sense(each)


def _labels(words: SlotWords) -> list[str]:
    name, slot = _without_unit(words.slot.name)[0], words.slot
    if words.kind == Kind.YESNO:
        return [_written(words.parts.get("feature", name))]
    senses = lineage(SENSES, words.sense) if words.sense else ()
    usual: list[str] = next(
        (SENSES[sense]["labels"] for sense in senses if "labels" in SENSES[sense]), []
    )
    fill = {"moment": words.kind, "units": words.parts.get("unit"), "words": name}
    found = [label.format(**fill) for label in usual]
    if described := _DESCRIBED.fullmatch(slot.description):
        found.append(described[1])
    if not (found and (_NOT_NOUNS.fullmatch(name) or "unit" in words.parts)):
        name = name if words.sense == "name" else name.removesuffix(" name")
        name = re.sub(r"^to ", "arrival ", re.sub(r"^from ", "departure ", name))
        name = as_noun(name, words.slot.kind)
        is_day = words.kind == Kind.DATE and " " in name  # not "release day"
        found += [_written(name), *([] if is_day else english.with_synonyms(_written(name)))]
    return found


def _given(words: SlotWords, labels: list[str], distinct: bool) -> dict[str, Sequence[str]]:
    name, unit = _without_unit(words.slot.name)
    figures = [X]
    if unit and all((number := parse_number(each)) and not number.unit for each in words.values):
        ways = english.KNOWN["units"].get(unit, ["{x} " + unit])
        figures = [way.replace("{x}", X) for way in ways]
    verbs = words.parts.get("verb") or SENSES.get(words.sense, {}).get("verb", "")
    counted = [words.parts["unit"]] if "unit" in words.parts else []
    is_one = words.sense == "has" and labels[0].rpartition(" ")[2] in english.FITTINGS
    feature = english.indefinite(labels[0]) if is_one else labels[0]
    return {
        "label": labels,
        "noun": [each for each in labels if words.is_column and not re.search(" of |'", each)],
        "words": [name],
        "figure": figures,
        "exact": figures,
        "several": [X],
        "distinct": [X] if distinct else [],
        "unit": counted,
        "units": counted,
        "feature": list(_features(words.slot, feature)),
        "bare_feature": [feature],
        "has_no": ["has no"] if feature == labels[0] else [],
        "verbs": [verbs],
        "verb": [verbs.removesuffix("s")],
    }


def _features(slot: Slot, label: str) -> Iterator[str]:
    yield label
    if re.fullmatch(rf"[a-z]+ {re.escape(label)}", slot.description):  # "free parking"
        yield slot.description


def _without_unit(name: str) -> tuple[str, str]:
    """
    >>> _without_unit("price (eur)"), _without_unit("weight_kg"), _without_unit("phone number")
    (('price', 'eur'), ('weight', 'kg'), ('phone number', ''))
    """
    words = english.words_of(spelt_out(name))
    found = _UNIT.search(words)
    if found and found.start() and (found[1] or found[2] in english.KNOWN["units"]):
        return words[: found.start()] + words[found.end() :], found[1] or found[2]
    return words or name, ""


def _written(name: str) -> str:
    words = english.words_of(name).split() or [name]
    return " ".join(word.upper() if word in english.ACRONYMS else word for word in words)


def _mostly(pattern: str, values: Sequence[str]) -> bool:
    sample = values[:50]
    return sum(bool(re.fullmatch(pattern, value)) for value in sample) > len(sample) / 2


class Slots(dict[str, SlotWords]):
    """A service's slots. One that it lacks is called by its name, as any act must have words."""

    def __init__(self, known: Mapping[str, SlotWords], share: Share) -> None:
        super().__init__(known)
        self._share = share

    def __missing__(self, name: str) -> SlotWords:
        alone = Service(name="", slots={name: Slot(name=name)}, tasks={})
        return slot_words(alone, self._share)[name]
