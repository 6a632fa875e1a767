"""Whether another text still carries an utterance's values, and where they now stand."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations

from duologue.domain.acts import Act
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain, Kind
from duologue.domain.values import fold, tidy
from duologue.language.writing import english
from duologue.language.writing.draft import with_span
from duologue.language.writing.services import Services

Span = tuple[int, int]

_LONGEST = 6
"""Words in a value that is looked for."""
_VALUES_A_SLOT = 50_000
_WORD = re.compile(r"\w+")
_FIGURES = {*english.NUMBERS, *english.WEEKDAYS, *map(str.lower, english.MONTHS)} - {"one", "may"}
_NEGATION = re.compile(
    r"n't\b|\b(?:no(?! (?:more|less|fewer|earlier|later))|not|nope|none|nothing|never|without"
    r"|cannot|unable|unsuccessful|failed)\b"
)
_AGREEMENT = re.compile(
    r"\b(?:yes|yep|yeah|sure|okay|ok|exactly)\b|(?:^|[.!] |'s )(?:right|correct)"
)
_FAREWELL = re.compile(r"bye\b|\b(?:see you|take care|farewell)\b")
_MORE = re.compile(r"\b(?:(?:an)?others?|else|different|alternatives?)\b")
_SIGNS = _NEGATION, _AGREEMENT, _FAREWELL, _MORE
_FLOOR = r"at least|minimum(?: \w+){0,3}|no (?:less|fewer|earlier) than|(?<!m )after|over"
_CEILING = r"at most|maximum(?: \w+){0,3}|no (?:more|later) than|up to|under|before|by|budget \w+"
_BOUNDS = (
    (re.compile(rf"\b(?:{_FLOOR})\W*$"), re.compile(r"(?: \w+)? or (?:more|higher|above|later)")),
    (
        re.compile(rf"\b(?:{_CEILING})\W*$"),
        re.compile(r"(?: \w+)? (?:or (?:less|lower|below|earlier)|at the latest)"),
    ),
)


class ValueCheck:
    """It goes by words, and errs towards refusing. Of intents it checks only plain signs."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._services = Services(domain)

    def realign(self, text: str, original: Utterance) -> Utterance | None:
        """The original's acts with this text; None if it loses, swaps, negates or adds a value."""
        text = tidy(text)
        new = Utterance(self.find_spans(text, original.acts, original.text), text=text)
        pairs = list(zip(original.acts, new.acts, strict=True))
        if not text or any(old.span and not act.span for old, act in pairs):
            return None
        before, after = remainder(original), remainder(new)
        sound = (
            self.values_in(after) <= self.values_in(before)
            and all(bool(sign.search(before)) == bool(sign.search(after)) for sign in _SIGNS)
            and self._same_subject(original, text)
            and all(self._still_named(act, before, after) for act in original.acts if not act.span)
            and all(self._same_bound(old, act, original.text, text) for old, act in pairs)
            and not any(self._swapped(*two, original.text, text) for two in permutations(pairs, 2))
        )
        return new if sound else None

    def find_spans(self, text: str, acts: Sequence[Act], earlier: str = "") -> list[Act]:
        """The acts, each with the span of some spelling of its value, or with none.

        Where their spans are those of an `earlier` text, its wording settles any tie.
        """
        spans: dict[int, Span] = {}
        places = [list(self._places(text, act, earlier)) for act in acts]
        for index in sorted(range(len(acts)), key=lambda index: -len(acts[index].value)):
            act = acts[index]
            rivals = [span for other, span in spans.items() if acts[other].value != act.value]
            free = [span for span in places[index] if not any(_meet(span, r) for r in rivals)]
            free = [span for span in free if span not in spans.values()] or [
                span for other, span in spans.items() if _is_echo(acts[other], act)
            ]
            if free:
                cues = _cues(earlier, act.span) if earlier and act.span else set()
                spans[index] = max(free, key=lambda span: len(cues & _cues(text, span)))
        return [with_span(act, spans.get(index)) for index, act in enumerate(acts)]

    def values_in(self, text: str) -> set[str]:
        """The numbers, days and values of the domain that the text holds."""
        words = _WORD.findall(fold(text))
        runs = {
            " ".join(words[start : start + size])
            for start, word in enumerate(words)
            if word in self._first_words
            for size in range(1, _LONGEST + 1)
        }
        figures = {word for word in words if word in _FIGURES or any(map(str.isdigit, word))}
        return runs & self._values | figures

    @cached_property
    def _values(self) -> set[str]:
        found: list[str] = []
        for service in self._domain.services.values():
            columns = service.table.columns if service.table else {}
            for name, slot in service.slots.items():
                if slot.kind != Kind.YESNO and not slot.pattern:
                    found += columns[name].values[:_VALUES_A_SLOT] if name in columns else ()
                    found += [
                        *slot.values,
                        *(way for ways in slot.synonyms.values() for way in ways),
                    ]
        return {" ".join(_WORD.findall(fold(value))) for value in found if len(value) > 1}

    @cached_property
    def _first_words(self) -> set[str]:
        return {value.partition(" ")[0] for value in self._values}

    def _places(self, text: str, act: Act, earlier: str) -> Iterator[Span]:
        ways = {tidy(act.value)} - {""}
        if ways and act.slot:
            words = self._services[act.service].slots[act.slot]
            if not (spellings := words.saying(act.value).spellings):
                return
            ways |= {*spellings, *words.slot.synonyms.get(act.value, ())}
        if earlier and act.span:
            ways.add(earlier[slice(*act.span)])
        if ways:
            choices = "|".join(map(re.escape, sorted(ways, key=lambda way: (-len(way), way))))
            pattern = rf"(?i)(?<!\w)(?<!\d[.,:])(?:{choices})(?!\w|[.,:]\d| ?[ap]\.?m\b)"
            yield from (found.span() for found in re.finditer(pattern, text))

    def _same_subject(self, original: Utterance, text: str) -> bool:
        names = {act.service for act in original.acts} if len(self._domain.services) > 1 else ()
        services = (self._services[name] for name in names if name)
        return all(each.is_named_in(text) for each in services if each.is_named_in(original.text))

    def _still_named(self, act: Act, before: str, after: str) -> bool:
        """A request, a yes or no, or a "don't care" lives in its slot's name."""
        if not act.slot:
            return True
        slot = self._services[act.service].slots[act.slot]
        names = {word for label in slot.given["label"] for word in _WORD.findall(fold(label))}
        pattern = "|".join(names - {"of", "the", "number", "s"} or names)
        old, new = (re.search(rf"\b(?:{pattern})", text) for text in (before, after))
        if not old:
            return "?" not in before or "?" in after or new is not None
        if new and act.value and slot.kind == Kind.YESNO:
            return _is_negated(old) == _is_negated(new)
        return new is not None

    def _same_bound(self, old: Act, new: Act, before: str, after: str) -> bool:
        if not (old.span and new.span and self._kind(old).ordered):
            return True
        return _bound(before, old.span) == _bound(after, new.span)

    def _swapped(
        self, one: tuple[Act, Act], other: tuple[Act, Act], before: str, after: str
    ) -> bool:
        """Whether one value now has the words around it that the other had."""
        (old, new), (rival, moved) = one, other
        if not (old.span and new.span and rival.span and moved.span and old.slot and rival.slot):
            return False
        slots = [self._services[act.service].slots[act.slot] for act in (old, rival)]
        if old.slot == rival.slot or old.value == rival.value or slots[0].kind != slots[1].kind:
            return False
        if any(slot.given["distinct"] for slot in slots):
            return False
        cues = _cues(after, new.span)
        own, others = (len(cues & _cues(before, act)) for act in (old.span, rival.span))
        reordered = (old.span < rival.span) != (new.span < moved.span)
        return others > own or (others == own and reordered)

    def _kind(self, act: Act) -> Kind:
        return self._services[act.service].slots[act.slot].kind if act.slot else Kind.TEXT


def remainder(utterance: Utterance) -> str:
    """Its text, folded, with a bar in the place of each value."""
    letters = list(utterance.text)
    for start, end in filter(None, (act.span for act in utterance.acts)):
        letters[start:end] = "|" * len(letters[start:end])
    return fold(re.sub(r"\|+", "|", "".join(letters)))


def _meet(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _is_echo(one: Act, other: Act) -> bool:
    return (one.slot, one.value) == (other.slot, other.value)


def _cues(text: str, span: Span) -> set[tuple[int, str]]:
    before, after = (_WORD.findall(part.lower()) for part in (text[: span[0]], text[span[1] :]))
    return {*((-1, word) for word in before[-2:]), *((0, word) for word in before[-1:])} | {
        (1, word.removesuffix("s")) for word in after[:1] if word not in english.PREPOSITIONS
    }


def _bound(text: str, span: Span) -> list[bool]:
    before, after = text[: span[0]].lower(), text[span[1] :].lower()
    return [bool(lead.search(before) or tail.match(after)) for lead, tail in _BOUNDS]


def _is_negated(name: re.Match[str]) -> bool:
    clause = re.split(r"[.,;?!]|\b(?:and|but|with)\b", name.string[: name.start()])[-1]
    return _NEGATION.search(clause) is not None
