"""Whether a text says what its acts mean: by the values in it, and by reading it back."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain
from duologue.language.context import Context
from duologue.language.reading.matching import act_key
from duologue.language.reading.rules import RuleReader
from duologue.language.writing.checking import ValueCheck, remainder
from duologue.language.writing.draft import with_span
from duologue.language.writing.english import words_of
from duologue.language.writing.services import Services

_ANSWERS = (Intent.AFFIRM, Intent.NEGATE)
_IDLE = (Intent.GREET, Intent.THANK, Intent.REQMORE, Intent.WANT)


class SlotErrors(NamedTuple):
    """As Wen et al. 2015 count them."""

    missing: int
    redundant: int
    slots: int


def error_rate(counts: Iterable[SlotErrors]) -> float:
    """
    >>> error_rate([SlotErrors(1, 0, 3), SlotErrors(0, 1, 1)])
    0.5
    """
    listed = list(counts)
    errors = sum(each.missing + each.redundant for each in listed)
    return errors / max(sum(each.slots for each in listed), 1)


def _inflected(text: str, value: str) -> tuple[int, int] | None:
    """
    >>> _inflected("It is moderately priced.", "moderate")
    (6, 16)
    """
    found = value[-1:].isalpha() and re.search(rf"(?i)\b{re.escape(value)}(?:ly|e?s|ern?)\b", text)
    return found.span() if found else None


class SlotCheck:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._services, self._values = domain, Services(domain), ValueCheck(domain)

    def spellings(self, act: Act) -> Sequence[str]:
        """There are none where a phrase holds the value, as "without wifi" or "any area" does."""
        if not (act.slot and act.value):
            return [act.value] if act.value else []
        return self._services[act.service].slots[act.slot].saying(act.value).spellings

    def must_be_said(self, act: Act) -> bool:
        return act.intent not in _ANSWERS and bool(self.spellings(act))

    def located(self, said: Utterance) -> Utterance:
        """With a span for each spelled value that the text holds, and for no other."""
        acts = said.acts
        if any(not act.span and self.must_be_said(act) for act in acts):
            found = self._values.find_spans(said.text, acts)
            acts = [
                old if old.span else with_span(old, new.span or _inflected(said.text, old.value))
                for old, new in zip(acts, found, strict=True)
            ]
        acts = [act if self.spellings(act) else with_span(act, None) for act in acts]
        return Utterance(acts, text=said.text)

    def count(self, said: Utterance) -> SlotErrors:
        said = self.located(said)
        due = {(x.service, x.slot, x.value) for x in said.acts if self.must_be_said(x)}
        placed = {(x.service, x.slot, x.value) for x in said.acts if x.span}
        strays = self._values.values_in(remainder(said)) - self._schema_words
        return SlotErrors(len(due - placed), len(strays), len(due))

    def reads_back(self, speaker: Role, said: Utterance, context: Context) -> bool:
        """Whether the rule reader finds these acts in the text, and no other that matters."""
        (read,) = self._reader.read(speaker, [said.text], [context])
        if meant := self._gist(said.acts):
            return meant == self._gist(read)
        heard = {(act.intent, act.service, act.task) for act in read}
        return not self._gist(read) and all(
            (act.intent, act.service, act.task) in heard for act in said.acts[-1:]
        )

    def _gist(self, acts: Iterable[Act]) -> set[object]:
        return {
            act_key(self._domain, act)[:4]
            if act.slot and act.intent not in _ANSWERS
            else act.intent
            for act in acts
            if act.intent not in _IDLE
        }

    @cached_property
    def _reader(self) -> RuleReader:
        return RuleReader(self._domain)

    @cached_property
    def _schema_words(self) -> set[str]:
        """A service's or a slot's own name is no stray, even where it is also a value."""
        names = [
            name
            for service in self._domain.services.values()
            for name in (service.name, *service.slots, *self._services[service.name].nouns)
        ]
        return {word for name in map(words_of, names) for word in (name, *name.split())}
