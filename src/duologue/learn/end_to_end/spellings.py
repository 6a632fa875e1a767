"""The words in which a corpus's users say values, found from its labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process

from duologue.agents.end_to_end.beliefs import Spellings
from duologue.agents.end_to_end.situation import Desk
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.schema import Kind
from duologue.domain.values import STAND_INS
from duologue.language.delexical import Value, words

_ALIKE = 80


def spellings(desk: Desk, dialogues: Sequence[Dialogue]) -> Spellings:
    """The slots' own values, those of the labels, and the words that the labels point at."""
    return _commonest_first(desk, _labelled(desk, dialogues))


def near_spellings(desk: Desk, dialogues: Sequence[Dialogue]) -> Spellings:
    """Where a label's value is not in the text, the words that look like it: center for centre."""
    return [
        (spelling, value)
        for spelling, value in _commonest_first(desk, _near(dialogues))
        if not desk.delexicalise.values(spelling)
    ]


def _labelled(desk: Desk, dialogues: Sequence[Dialogue]) -> Iterator[tuple[str, Value]]:
    for service, name in desk.placeholders.values():
        slot = desk.domain.services[service].slots[name]
        for value in slot.values:
            for spelling in (value, *slot.synonyms.get(value, ())):
                yield spelling, Value(service, name, value)
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
        for act in meant(turn.user):
            yield act.value, (labelled := Value(act.service, act.slot, act.value))
            if act.span:
                yield turn.user.text[slice(*act.span)], labelled
        for service, values in (turn.state or {}).items():
            yield from ((value, Value(service, slot, value)) for slot, value in values.items())


def _near(dialogues: Sequence[Dialogue]) -> Iterator[tuple[str, Value]]:
    for said in (turn.user for dialogue in dialogues for turn in dialogue.turns):
        for act in meant(said):
            if act.span or not act.value or any(map(str.isdigit, act.value)):
                continue
            text, value = words(said.text), words(act.value)
            phrases = [" ".join(text[start : start + len(value)]) for start in range(len(text))]
            best = process.extractOne(" ".join(value), phrases, scorer=fuzz.ratio)
            if best and _ALIKE <= best[1] < 100:
                yield best[0], Value(act.service, act.slot, act.value)


def _commonest_first(desk: Desk, found: Iterable[tuple[str, Value]]) -> Spellings:
    services = desk.domain.services
    refs = desk.placeholders.values()
    said = {ref for ref in refs if services[ref.service].slots[ref.name].kind != Kind.YESNO}
    return [
        (spelling, value)
        for (spelling, value), _ in Counter(found).most_common()
        if value[:2] in said and value.value not in STAND_INS
    ]
