"""Checking the values that a system's replies state against the tables."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from duologue.agents.end_to_end.examples import scope_of
from duologue.agents.end_to_end.situation import Desk
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.values import STAND_INS, fold
from duologue.language.delexical import Value, words

_OF_NO_ONE_ROW = (Intent.NOOFFER, Intent.COUNT, Intent.SELECT)
_MOVES_ON = (Intent.INFORM, Intent.REQALTS)


class Claims:
    """A value that the user gave is never counted: a reply may repeat it to refuse or confirm."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.services = desk, desk.domain.services
        self._holders = lru_cache(1 << 15)(self._rows_with)

    def unfounded(self, dialogue: Dialogue) -> Iterator[tuple[int, str, str]]:
        """The turn from 0, the value, and what is wrong with it."""
        scope, heard, given = scope_of(dialogue), "", set[str]()
        subjects: dict[str, frozenset[int]] = {}
        for number, turn in enumerate(dialogue.turns):
            heard += _spaced(turn.user.text)
            given |= {fold(each[0].value) for each in self.desk.delexicalise.values(turn.user.text)}
            for act in meant(turn.user):
                given.add(fold(act.value))
                if act.intent in _MOVES_ON:
                    subjects.clear()
            acts = _stated(turn.system)
            subjects |= self._offered(acts, scope)
            about = {} if any(act.intent in _OF_NO_ONE_ROW for act in acts) else subjects
            faults = [*self._in_acts(acts, scope, about), *self._in_words(turn.system.text, scope)]
            for key, (value, cause) in {fold(x[0]): x for x in reversed(faults)}.items():
                if key not in given and _spaced(value) not in heard:
                    yield number, value, cause

    def _offered(self, acts: Sequence[Act], scope: str) -> dict[str, frozenset[int]]:
        """The rows that the reply could be about. None, if it offers one that does not exist."""
        found: dict[str, frozenset[int]] = {}
        for act in acts:
            if act.intent == Intent.OFFER:
                rows = self._holders(Value(act.service, act.slot, act.value), scope) or frozenset()
                found[act.service] = found.get(act.service, rows) | rows
        return found

    def _in_acts(
        self, acts: Sequence[Act], scope: str, subjects: dict[str, frozenset[int]]
    ) -> Iterator[tuple[str, str]]:
        for act in acts:
            holders = self._holders(Value(act.service, act.slot, act.value), scope)
            if holders is None or act.intent not in (Intent.INFORM, Intent.OFFER):
                continue
            slot, rows = f"{act.service}.{act.slot}", subjects.get(act.service)
            if not holders:
                yield act.value, f"{self._nowhere(act.service)} has it as {slot}"
            elif rows and holders.isdisjoint(rows):
                yield act.value, f"it is {slot} of another row than the one on offer"

    def _in_words(self, text: str, scope: str) -> Iterator[tuple[str, str]]:
        """A value of some other dialogue's rows needs no reader to be found."""
        for meanings in self.desk.delexicalise.values(text) if scope else ():
            service, slot, value = meanings[0]
            has_rows = any(self.desk.matches(each.service, {}, scope) for each in meanings)
            if has_rows and all(self._holders(each, scope) == frozenset() for each in meanings):
                yield value, f"{self._nowhere(service)} has it as {service}.{slot}"

    def _nowhere(self, service: str) -> str:
        return "no row of this dialogue" if self.services[service].scope_slot else "no row"

    def _rows_with(self, stated: Value, scope: str) -> frozenset[int] | None:
        """None if it is no column's value. A search alone would also give the rows past a limit."""
        (name, slot, value), catalog = stated, self.desk.catalog
        table = self.services[name].table if name in self.services else None
        if not table or slot not in table.columns or value in STAND_INS:
            return None
        number, column = catalog.services[name], table.columns[slot]
        code = catalog.lexicons[number][catalog.slots[number][slot]].code
        rows, wanted = self.desk.matches(name, {slot: value}, scope), code(value)
        return frozenset(row for row in rows if code(column[row]) == wanted)


def _stated(reply: Utterance) -> list[Act]:
    """A reader may take a few words for a name that was never said."""
    text = _spaced(reply.text)
    read = (x for x in reply.heard or () if x.intent != Intent.OFFER or _spaced(x.value) in text)
    return reply.acts or list(read)


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
