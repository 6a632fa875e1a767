"""Text with placeholders for its values, such as `the [cafe_name] is in the [cafe_area]`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from duologue.domain.acts import Act, Intent
from duologue.domain.schema import Domain, Kind, Ref, Service, Slot
from duologue.domain.values import STAND_INS, fold
from duologue.nn.sequences.words import detokenise, tokenise

State = Mapping[str, Mapping[str, str]]
"""What the user has asked for, by service and slot."""

COUNT = "[count]"
"""How many rows match."""
PLURAL = "s"
"""A word of its own after a placeholder, so that `[cafe_type]s` needs no second placeholder."""
PLACEHOLDER = re.compile(r"\[[^\[\]]+\]")

_APART = re.compile(r" (?=n't\b|'(s|m|d|ll|re|ve)\b)|(?<=\])(-e?|e)(?=s\b)")
_ENDING = re.compile(r"\] (?:(') )?s\b")
_HALF_DAY = re.compile(r"(?<=\d)(?=[ap]m$)", re.IGNORECASE)

Phrase = tuple[str, ...]


def words(text: str) -> list[str]:
    """
    >>> words("We do n't list [cafe_type]s at 7:30.")
    ['we', "don't", 'list', '[cafe_type]', 's', 'at', '7:30', '.']
    """
    return tokenise(_APART.sub("", fold(text)))


def joined(tokens: Iterable[str], capitals: bool = False) -> str:
    """The reverse of `words`, but for letter case.

    >>> joined(words("We don't list [cafe_type]s at 7:30."))
    "we don't list [cafe_type]s at 7:30."
    """
    return _ENDING.sub(r"]\1s", detokenise(tokens, capitals))


def placeholder(service: str, slot: str) -> str:
    """
    >>> placeholder("Restaurants_1", "price range")
    '[restaurants_1_price_range]'
    """
    return "[" + re.sub(r"[\s\[\]]+", "_", fold(f"{service} {slot}")) + "]"


def placeholders(domain: Domain) -> dict[str, Ref]:
    return {
        placeholder(service.name, slot): Ref(service.name, slot)
        for service in domain.services.values()
        for slot in service.slots
    }


def outputs(domain: Domain) -> set[str]:
    """The placeholders of what only a transaction can give, such as a reference."""
    return {
        placeholder(service.name, slot)
        for service in domain.services.values()
        for task in service.tasks.values()
        for slot in (task.answers if task.transaction else ())
        if not (service.table and slot in service.table.columns)
    }


def yes_or_no_in_words(slot: Slot, value: str) -> str:
    """What a placeholder of a yes/no slot stands for, as in `it has [hotel_parking]`."""
    thing = slot.description if 0 < len(slot.description.split()) < 4 else slot.name
    return f"{'' if value == 'yes' else 'no '}{thing.replace('_', ' ')}"


class Value(NamedTuple):
    service: str
    slot: str
    value: str


class Delexicaliser:
    """It goes by the acts' spans, then by the values of the acts, the state and the tables.

    `others` are further spellings to look for, each with its value.
    """

    def __init__(self, domain: Domain, others: Sequence[tuple[str, Value]] = ()) -> None:
        self.domain, self._common = domain, {name.lower() for name in domain.services}
        self._others = others
        self._phrase = lru_cache(1 << 14)(self._said_as)

    def __call__(
        self, text: str, acts: Sequence[Act] = (), state: State | None = None, service: str = ""
    ) -> list[str]:
        """The words of the text. Of other services than `service`, only names are looked for."""
        tokens = words(with_spans_replaced(text, acts))
        known = state or {}
        wishes = known.get(service, {}).items()
        given = [(service, slot, value) for slot, value in wishes if self._is_telling(value)]
        given += [(act.service, act.slot, act.value) for act in acts if act.slot and not act.span]
        own = {phrase: placeholder(*each[:2]) for each in given if (phrase := self._phrase(*each))}

        def rank(each: Value) -> tuple[bool, bool]:
            return each.service == service, known.get(each.service, {}).get(each.slot) == each.value

        for start, end, meanings, plural in reversed(list(self.find(tokens))):
            if tuple(tokens[start:end]) in own:
                continue
            best = max(meanings, key=rank)
            named = best.slot == self.domain.services[best.service].name_slot
            if acts and named and end - start == 1 and not rank(best)[1]:
                continue  # the labels name no such entity, so "ask" is only a verb
            if named or service in ("", best.service):
                tokens[start:end] = [placeholder(best.service, best.slot), *[PLURAL] * plural]
        for phrase in sorted(own, key=len, reverse=True):
            for start in reversed(range(len(tokens))) if phrase[0] in tokens else ():
                if tuple(tokens[start : start + len(phrase)]) == phrase:
                    tokens[start : start + len(phrase)] = [own[phrase]]
        return tokens

    def values(self, text: str) -> list[list[Value]]:
        """For each value of the domain in the text, all that it could be."""
        return [meanings for _, _, meanings, _ in self.find(words(text))]

    def _said_as(self, service: str, slot: str, value: str) -> Phrase:
        known = self.domain.services.get(service)
        spec = known.slots.get(slot) if known else None
        is_said = spec and spec.kind != Kind.YESNO and value not in STAND_INS
        return tuple(words(value)) if is_said else ()

    def _is_telling(self, value: str) -> bool:
        """A small number, or the name of a service, says nothing about its slot."""
        return value.lower() not in self._common and not (len(value) < 5 and value.isdecimal())

    def find(self, tokens: list[str]) -> Iterator[tuple[int, int, list[Value], bool]]:
        """The longest phrases from left to right, and whether each is in the plural."""
        phrases, lengths = self._phrases
        end = 0
        for start, token in enumerate(tokens):
            if start >= end and token in lengths:
                for length in lengths[token]:
                    if found := phrases.get(tuple(tokens[start : start + length])):
                        end = min(start + length, len(tokens))
                        yield start, end, *found
                        break

    @cached_property
    def _phrases(self) -> tuple[dict[Phrase, tuple[list[Value], bool]], dict[str, list[int]]]:
        """What each phrase can mean; and by first word, the phrases' lengths from the longest."""
        phrases: dict[Phrase, tuple[list[Value], bool]] = {}
        plurals = {}
        for service in self.domain.services.values():
            for slot, spelling, value in _spellings(service):
                if not self._is_telling(spelling):
                    continue
                phrase = tuple(words(spelling))
                meanings = phrases.setdefault(phrase, ([], False))[0]
                meanings.append(Value(service.name, slot.name, value))
                if slot.kind == Kind.CATEGORY and phrase:
                    plurals[*phrase[:-1], f"{phrase[-1]}s"] = meanings, True
        for spelling, other in self._others:
            if other not in (
                meanings := phrases.setdefault(tuple(words(spelling)), ([], False))[0]
            ):
                meanings.append(other)
        phrases = plurals | phrases
        lengths: dict[str, set[int]] = {}
        for phrase in filter(None, phrases):
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        return phrases, {word: sorted(each, reverse=True) for word, each in lengths.items()}


def _spellings(service: Service) -> Iterator[tuple[Slot, str, str]]:
    """Each way to say a value of the table, and that value."""
    for name, column in service.table.columns.items() if service.table else ():
        slot = service.slots[name]
        if name != service.scope_slot and slot.kind != Kind.YESNO:
            for value in column.values:
                yield from ((slot, each, value) for each in (value, *slot.synonyms.get(value, ())))
                if slot.kind == Kind.TIME and (apart := _HALF_DAY.sub(" ", value)) != value:
                    yield slot, apart, value


def with_spans_replaced(text: str, acts: Iterable[Act]) -> str:
    """
    >>> with_spans_replaced("It is Thai.", [Act("inform", "cafe", "food", "thai", span=(6, 10))])
    'It is [cafe_food].'
    """
    spans = [(act.span, act) for act in acts if act.span and act.value not in STAND_INS]
    parts, done = [], 0
    for (start, end), act in sorted(spans, key=lambda pair: pair[0]):
        if start >= done and (act.slot or act.intent == Intent.COUNT):
            parts += [text[done:start], placeholder(act.service, act.slot) if act.slot else COUNT]
            done = end
    return "".join([*parts, text[done:]])
