"""A dialogue's frames as acts and calls, with the row that each is about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest

from msgspec.structs import force_setattr

from duologue.corpora.outline import Outline
from duologue.corpora.rows import Row
from duologue.corpora.sgd.records import Action, Frame, ServiceCall, SourceDialogue, SourceTurn
from duologue.corpora.spans import locate
from duologue.corpora.summary import Skipper
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call, Turn, Utterance

_COURTESIES = {"THANK_YOU": Intent.THANK, "GOODBYE": Intent.BYE, "REQ_MORE": Intent.REQMORE}
_BARE = {"SELECT": Intent.AFFIRM, "NEGATE": Intent.NEGATE, "REQUEST_ALTS": Intent.REQALTS}
_SILENCE = SourceTurn("SYSTEM", "", [])


def convert_turns(
    dialogue: SourceDialogue, services: Mapping[str, Outline], skip: Skipper
) -> list[Turn]:
    turns: list[Turn] = []

    def skip_here(what: str, reason: str) -> None:
        skip(f"{dialogue.dialogue_id} turn {len(turns)}: {what}", reason)

    named = dict.fromkeys(frame.service for turn in dialogue.turns for frame in turn.frames)
    threads = {name: _Thread(name, services[name], skip_here) for name in named if name in services}
    canonical = _Canon(dialogue)
    state: dict[str, dict[str, str]] = {}
    for user, system in zip_longest(dialogue.turns[::2], dialogue.turns[1::2], fillvalue=_SILENCE):
        turn = Turn(Utterance(text=user.utterance), Utterance(text=system.utterance))
        # A frame that only closes the last topic is said first, so the new topic has the focus.
        for frame in sorted(user.frames, key=lambda frame: any(a.slot for a in frame.actions)):
            if thread := threads.get(frame.service):
                turn.user.acts += thread.hear(frame, user.utterance)
                state = state | {frame.service: canonical.state(frame, thread.outline)}
        for frame in system.frames:
            if thread := threads.get(frame.service):
                turn.system.acts += thread.reply(frame, system.utterance, turn.calls)
        turn.state = {name: values for name, values in state.items() if values}
        turns.append(turn)
    for thread in threads.values():
        thread.settle()
    return turns


class _Canon:
    """States hold values as they were worded. The acts say what each wording means."""

    def __init__(self, dialogue: SourceDialogue) -> None:
        self.meanings: dict[str | tuple[str, str], str] = {}
        for turn in dialogue.turns:
            for frame in turn.frames:
                for action in frame.actions:
                    for words, value in zip(action.values, action.canonical_values, strict=True):
                        self.meanings[action.slot, words] = self.meanings[words] = value

    def state(self, frame: Frame, outline: Outline) -> dict[str, str]:
        return {
            slot: self.meanings.get((slot, words[0])) or self.meanings.get(words[0], words[0])
            for slot, words in (frame.state.slot_values if frame.state else {}).items()
            if words and slot in outline.slots
        }


@dataclass
class _Entity:
    """What the system is talking about. Later results can add to it, so its row is found last."""

    row: Row
    method: str
    real: bool = True
    """False if no result bears it out."""
    told: set[str] = field(default_factory=set)
    mentions: list[Act | Call] = field(default_factory=list)


class _Thread:
    """One service's part of a dialogue."""

    def __init__(self, name: str, outline: Outline, skip: Skipper) -> None:
        self.name, self.outline, self.skip = name, outline, skip
        self.method = self.proposal = ""
        self.results: list[Row] = []
        self.entities: list[_Entity] = []
        self.given: dict[str, str] = {}
        self.confirming: dict[str, str] = {}

    def hear(self, frame: Frame, text: str) -> list[Act]:
        acts = [act for action in frame.actions for act in self._user_acts(action, frame, text)]
        self.given |= {act.slot: act.value for act in acts if act.value}
        return sorted(acts, key=lambda act: act.intent != Intent.WANT)

    def _user_acts(self, action: Action, frame: Frame, text: str) -> Iterator[Act]:
        name, kind = self.name, action.act
        if kind == "INFORM":
            yield from self._valued(Intent.INFORM, action, frame, text)
        elif kind == "REQUEST":
            yield Act(Intent.REQUEST, name, action.slot)
        elif kind == "INFORM_INTENT":
            yield from (Act(Intent.WANT, name, task=task) for task in action.canonical_values)
        elif kind == "AFFIRM_INTENT":
            yield Act(Intent.AFFIRM if self._proposed() else Intent.WANT, name, task=self.proposal)
        elif kind == "NEGATE_INTENT":
            yield Act(Intent.NEGATE, name, task=self.proposal if self._proposed() else "")
        elif kind == "AFFIRM":
            # A yes to something other than was asked for is the user's only word on the change.
            changed = [(s, v) for s, v in self.confirming.items() if self.given.get(s, v) != v]
            yield from (Act(Intent.AFFIRM, name, *pair) for pair in changed or [("", "")])
        elif kind == "SELECT" and action.values:
            self._choose({action.slot: action.canonical_values[0]}, again=True)
            yield from self._valued(Intent.AFFIRM, action, frame, text)
        elif kind in _BARE:
            yield Act(_BARE[kind], name)
        elif kind in _COURTESIES:
            yield Act(_COURTESIES[kind])

    def _proposed(self) -> bool:
        """Only a transaction can be proposed. A further search is offered as "anything else?"."""
        return self.proposal in self.outline.tasks and self.outline.tasks[self.proposal].transaction

    def reply(self, frame: Frame, text: str, calls: list[Call]) -> list[Act]:
        """The outcome and the offer come first, since a user takes in only so many acts."""
        kinds, acts = {action.act for action in frame.actions}, list[Act]()
        request = frame.service_call
        transacting = bool(request and self.outline.tasks[request.method].transaction)
        if request and transacting:
            calls.append(self._call(request, frame.service_results, "NOTIFY_FAILURE" not in kinds))
            acts += self._report(calls[-1], request, frame.service_results)
        elif request:
            self.method, self.results = request.method, list(frame.service_results)
        if "NOTIFY_FAILURE" in kinds and not transacting:
            acts.append(Act(Intent.NOOFFER, self.name))
        if "OFFER" in kinds and not transacting:
            acts += self._offer(frame, text)
        tried = request.parameters if request and transacting else {}
        for action in sorted(frame.actions, key=lambda action: action.act != "INFORM"):
            acts += self._system_acts(action, frame, text, tried)
        self.confirming = {act.slot: act.value for act in acts if act.intent == Intent.CONFIRM}
        if self.entities:
            self.entities[-1].told.update(act.slot for act in acts if act.intent == Intent.INFORM)
        return acts

    def _system_acts(self, action: Action, frame: Frame, text: str, tried: Row) -> Iterator[Act]:
        kind = action.act
        # What is offered after a failed transaction is another try at it.
        retry = kind == "OFFER" and action.slot in tried
        if kind == "CONFIRM" or retry:
            yield from self._valued(Intent.CONFIRM, action, frame, text)
        elif kind == "INFORM" or (kind == "OFFER" and action.slot != self.outline.name_slot):
            intent = Intent.INFORM if len(action.values) == 1 else Intent.SELECT
            yield from self._valued(intent, action, frame, text)
        elif kind == "REQUEST":
            yield Act(Intent.REQUEST, self.name, action.slot)
            yield from self._valued(Intent.SELECT, action, frame, text)
        elif kind == "INFORM_COUNT":
            for count in action.canonical_values:
                yield Act(Intent.COUNT, self.name, value=count, span=locate(text, count))
        elif kind == "OFFER_INTENT":
            self.proposal = "".join(action.canonical_values[:1])
            proposal = Act(Intent.PROPOSE, self.name, task=self.proposal)
            yield proposal if self._proposed() else Act(Intent.REQMORE)
        elif kind in _COURTESIES:
            yield Act(_COURTESIES[kind])

    def _valued(self, intent: Intent, action: Action, frame: Frame, text: str) -> Iterator[Act]:
        for words, value in zip(action.values, action.canonical_values, strict=True):
            spans = ((s.start, s.exclusive_end) for s in frame.slots if s.slot == action.slot)
            span = next((span for span in spans if text[span[0] : span[1]] == words), None)
            if not span and value != DONTCARE:
                span = locate(text, words)  # the corpus marks no spans for slots with few values
            yield Act(intent, self.name, action.slot, value, span=span)

    def _offer(self, frame: Frame, text: str) -> list[Act]:
        offered = [action for action in frame.actions if action.act == "OFFER" and action.values]
        names = [
            act
            for action in offered
            if action.slot == self.outline.name_slot
            for act in self._valued(Intent.OFFER, action, frame, text)
        ]
        if len(names) > 1:
            return names  # with no rows, so that the user can still pick any of them by its name
        if not self._choose({action.slot: action.canonical_values[0] for action in offered}):
            self.skip(self.name, "rows for offers that are not among the results")
            return names or [Act(Intent.OFFER, self.name)]
        return [self._mention(*names)]

    def _choose(self, facts: Row, again: bool = False) -> bool:
        """Turn to the next result of which the facts are true."""
        if again and self.entities and facts.items() <= self.entities[-1].row.items():
            return True
        result = next((row for row in self.results if facts.items() <= row.items()), None)
        if result is not None:
            self.results.remove(result)
            self._turn_to(result, self.method)
        return result is not None

    def _turn_to(self, facts: Row, method: str) -> bool:
        """Whether the facts are about a new entity, and not more about the last."""
        name_slot = self.outline.name_slot or ""
        last = self.entities[-1] if self.entities else _Entity({}, method)
        agrees = all(
            facts.get(slot, last.row.get(slot)) == last.row.get(slot) for slot in last.told
        )
        if last.method != method and agrees and last.row.get(name_slot) == facts.get(name_slot):
            last.row = last.row | facts
            return False
        namesake = name_slot in facts and facts[name_slot] == last.row.get(name_slot)
        self.entities.append(_Entity(last.row | facts if namesake else facts, method))
        return True

    def _mention(self, offer: Act | None = None) -> Act:
        entity, slot = self.entities[-1], self.outline.name_slot or ""
        offer = offer or Act(Intent.OFFER, self.name, slot, entity.row.get(slot, ""))
        entity.mentions.append(offer)
        return offer

    def _call(self, request: ServiceCall, results: list[Row], ok: bool) -> Call:
        task, result = self.outline.tasks[request.method], results[0] if results and ok else {}
        values = {s: v for s, v in request.parameters.items() if s in task.inputs and v != DONTCARE}
        outputs = {slot: result[slot] for slot in task.answers if slot in result}
        return Call(self.name, request.method, values, ok=ok, outputs=outputs)

    def _report(self, call: Call, request: ServiceCall, results: list[Row]) -> Iterator[Act]:
        """A transaction on a row that was never offered, as when it goes by name, offers it."""
        if table := self.outline.table:
            asked, result = (
                table.cells(request.parameters),
                table.cells(results[0] if results else {}),
            )
            facts = (
                result | asked if call.ok else asked | result
            )  # a failure returns an alternative
            last = self.entities[-1].row if self.entities else {}
            if not facts.items() <= last.items() and self._turn_to(facts, request.method):
                self.entities[-1].real = bool(results)
                if results:
                    yield self._mention()
            if self.entities:
                self.entities[-1].mentions.append(call)
        yield Act(Intent.DONE if call.ok else Intent.FAILED, self.name, task=call.task)

    def settle(self) -> None:
        """Give each offer and call its row."""
        if table := self.outline.table:
            for entity in self.entities:
                number = table.place(entity.row) if entity.real else table.find(entity.row)
                for mention in entity.mentions:
                    force_setattr(mention, "entity", number)  # acts are frozen once handed out
