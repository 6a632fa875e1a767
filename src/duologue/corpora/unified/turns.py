"""A dialogue's acts, states and calls."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from duologue.corpora.outline import Outline
from duologue.corpora.rows import Row
from duologue.corpora.spans import Span, locate
from duologue.corpora.summary import Skipper
from duologue.corpora.unified.records import SourceAct, SourceDialogue, SourceTurn
from duologue.corpora.unified.services import BOOK, COUNT, REFERENCE, SCOPE
from duologue.corpora.unified.spelling import respell
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call, Turn, Utterance

_COURTESIES = {
    "greet": Intent.GREET,
    "thank": Intent.THANK,
    "welcome": Intent.THANK,
    "bye": Intent.BYE,
    "reqmore": Intent.REQMORE,
}
_ABOUT_SLOTS = {
    "inform": Intent.INFORM,
    "recommend": Intent.INFORM,
    "request": Intent.REQUEST,
    "select": Intent.SELECT,
    "nooffer": Intent.NOOFFER,
}
_ABOUT_BOOKINGS = {
    "offerbook": Intent.PROPOSE,
    "book": Intent.DONE,
    "offerbooked": Intent.DONE,
    "nobook": Intent.FAILED,
}
_TELLING = (Intent.INFORM, Intent.SELECT)


class Reader:
    """Of one dialogue."""

    def __init__(self, id: str, services: Mapping[str, Outline], skip: Skipper) -> None:
        self.id, self.services, self.skip = id, services, skip
        self.turns: list[Turn] = []
        self.state: dict[str, Row] = {}
        self.offered: dict[str, int | None] = {}
        self.outputs: dict[str, Row] = {}
        self.spell = cache(self._spell)

    def read(self, dialogue: SourceDialogue) -> list[Turn]:
        for source in dialogue.turns:
            if source.speaker == "user":
                self.state = self._state(source)
                user = Utterance(self._acts(source), text=source.utterance)
                self.turns.append(Turn(user, Utterance(), state=self.state))
                continue
            if not self.turns or self.turns[-1].system.text:
                self.turns.append(Turn(Utterance(), Utterance()))
            acts = self._transact(self._refer(self._acts(source)), self.turns[-1].calls)
            self.turns[-1].system = Utterance(acts, text=source.utterance)
        return self.turns

    def _spell(self, service: str, slot: str, words: str) -> str:
        outline = self.services[service]
        if slot == REFERENCE:
            return words
        if not outline.table or slot in outline.table.bounds:
            return respell(words, ())
        numbers = outline.table.search({SCOPE: self.id})
        return respell(words, (outline.table.rows[n].get(slot, "") for n in numbers))

    def _state(self, turn: SourceTurn) -> dict[str, Row]:
        state: dict[str, Row] = {}
        for service in self.services:
            for slot, words in turn.state.get(service, {}).items():
                if words and slot in self.services[service].slots:
                    value = self.spell(service, slot, words.partition("|")[0])
                    state.setdefault(service, {})[slot] = value
        return state

    def _acts(self, turn: SourceTurn) -> list[Act]:
        """In the order of the text, which alone says whose facts are whose."""
        acts: list[Act] = []
        for source in turn.acts:
            if not (found := list(self._convert(source, turn))):
                label = f"{source.intent}({source.domain}.{source.slot})"
                self.skip(f"{self.id}: {label}", "acts that we have no meaning for")
            acts += found
        return sorted(dict.fromkeys(acts), key=lambda act: act.span or (len(turn.utterance), 0))

    def _convert(self, source: SourceAct, turn: SourceTurn) -> Iterator[Act]:
        service, slot, text = source.domain, source.slot, turn.utterance
        if source.intent in _COURTESIES:
            yield Act(_COURTESIES[source.intent])
        if service not in self.services:
            return
        tasks, intent = self.services[service].tasks, _ABOUT_SLOTS.get(source.intent)
        if source.intent in _ABOUT_BOOKINGS and BOOK in tasks:
            yield Act(_ABOUT_BOOKINGS[source.intent], service, task=BOOK)
            intent = Intent.INFORM if source.intent in ("book", "offerbooked") else None
        if intent == Intent.INFORM and slot == COUNT:
            yield Act(Intent.COUNT, service, value=source.value, span=_span(source, text))
        elif intent == Intent.INFORM and not slot and turn.speaker == "user":
            yield Act(Intent.WANT, service, task=next(iter(tasks)))
        elif intent == Intent.REQUEST and slot:
            yield Act(intent, service, slot)
        elif intent and slot and source.value:
            value = self.spell(service, slot, source.value)
            yield Act(intent, service, slot, value, span=_span(source, text))
        elif intent == Intent.NOOFFER:
            yield Act(intent, service)

    def _refer(self, acts: list[Act]) -> list[Act]:
        """Labels call it all `inform`: offers, facts, options and what a refusal is about."""
        referred = []
        for service in dict.fromkeys(act.service for act in acts):
            own = [act for act in acts if act.service == service]
            name_slot = self.services[service].name_slot if service else None
            names = {a.value for a in own if a.slot == name_slot and a.intent in _TELLING}
            if len(names) > 1:  # with no rows, so that the user can still pick any by its name
                self.offered[service] = None
                referred += [_offer(act) if act.value in names else act for act in own]
            elif names:
                name = next(act for act in own if act.value in names)
                row = self.offered[service] = self._row(name, self.state.get(service, {}))
                facts = (self._as_cell(act) for act in own if act.value not in names)
                referred += [_offer(name, row), *sorted(facts, key=self._is_unasked)]
            else:
                referred += map(self._as_cell, _remarks(own, self.state.get(service, {})))
        return referred

    def _is_unasked(self, fact: Act) -> bool:
        return Act(Intent.REQUEST, fact.service, fact.slot) not in self.turns[-1].user.acts

    def _as_cell(self, act: Act) -> Act:
        """A part of the offered row's value, such as its street, stands for the whole."""
        row = self.offered.get(act.service)
        if act.intent == Intent.INFORM and row is not None:
            table = self.services[act.service].table
            if table and locate(cell := table.rows[row].get(act.slot, ""), act.value):
                return replace(act, value=cell)
        return act

    def _row(self, name: Act, asked: Row) -> int | None:
        table = self.services[name.service].table
        if not table:
            return None
        suited = table.search(asked | {name.slot: name.value})  # names need not be unique
        return suited[0] if suited else table.find({name.slot: name.value})

    def _transact(self, acts: list[Act], calls: list[Call]) -> list[Act]:
        """The format has no calls, so one is made wherever the system reports or gives a result."""
        reports = {act.service: act for act in acts if act.intent in (Intent.DONE, Intent.FAILED)}
        rest = [act for act in acts if act not in reports.values()]
        for service in dict.fromkeys(act.service for act in acts if act.service):
            told = {
                a.slot: a.value for a in acts if (a.service, a.intent) == (service, Intent.INFORM)
            }
            for name, task in self.services[service].tasks.items():
                outputs = {slot: told[slot] for slot in task.answers if slot in told}
                if task.transaction and (outputs or service in reports):
                    report = reports.setdefault(service, Act(Intent.DONE, service, task=name))
                    calls.append(self._call(report, task.inputs, outputs))
        return [*reports.values(), *rest]

    def _call(self, report: Act, inputs: list[str], outputs: Row) -> Call:
        service, asked = report.service, self.state.get(report.service, {})
        values = {slot: v for slot, v in asked.items() if slot in inputs and v != DONTCARE}
        if report.intent == Intent.FAILED:
            return Call(service, report.task, values, self.offered.get(service), ok=False)
        again = service in self.outputs  # a result told over several turns is still one result
        outputs = self.outputs[service] = self.outputs.get(service, {}) | outputs
        return Call(service, report.task, values, self.offered.get(service), True, outputs, again)


def _offer(name: Act, row: int | None = None) -> Act:
    return replace(name, intent=Intent.OFFER, entity=row)


def _remarks(acts: list[Act], asked: Row) -> list[Act]:
    """With no name, two values of a slot are options, and an echo beside a refusal is refused."""
    values = Counter(slot for slot, _ in {(a.slot, a.value) for a in acts if a.intent in _TELLING})
    refusing = any(act.intent == Intent.NOOFFER for act in acts)
    remarks = []
    for act in acts:
        if act.intent == Intent.INFORM and refusing and act.value == asked.get(act.slot):
            act = replace(act, intent=Intent.NOOFFER)
        elif act.intent == Intent.INFORM and values[act.slot] > 1:
            act = replace(act, intent=Intent.SELECT)
        remarks.append(act)
    if any(act.intent == Intent.NOOFFER and act.slot for act in remarks):
        return [act for act in remarks if act.intent != Intent.NOOFFER or act.slot]
    return remarks


def _span(act: SourceAct, text: str) -> Span | None:
    if act.start is not None and act.end is not None and 0 <= act.start < act.end <= len(text):
        return act.start, act.end
    return locate(text, act.value)
