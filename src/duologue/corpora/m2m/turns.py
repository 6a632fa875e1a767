"""A dialogue's acts, with the user's values taken from its spans and states."""

from collections.abc import Iterator
from itertools import zip_longest

from duologue.corpora.m2m.records import SourceDialogue, SourceTurn, SourceUtterance
from duologue.corpora.outline import Outline
from duologue.corpora.rows import Row
from duologue.corpora.summary import Skipper
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call, Turn, Utterance

_COURTESIES = {
    "GREETING": Intent.GREET,
    "THANK_YOU": Intent.THANK,
    "GOOD_BYE": Intent.BYE,
    "CANT_UNDERSTAND": Intent.REPEAT,
}
_BARE = {"AFFIRM": Intent.AFFIRM, "NEGATE": Intent.NEGATE, "REQUEST_ALTS": Intent.REQALTS}
_QUESTIONS = {
    "REQUEST": Intent.REQUEST,
    "CONFIRM": Intent.CONFIRM,
    "SELECT": Intent.SELECT,
    "OFFER": Intent.CONFIRM,  # of another time
}
_REFUSALS = {"NEGATE", "NOTIFY_FAILURE"}


def convert_turns(
    dialogue: SourceDialogue, service: str, task: str, outline: Outline, skip: Skipper
) -> list[Turn]:
    reader = _Reader(service, task, outline)
    turns: list[Turn] = []
    for source, following in zip_longest(dialogue.turns, dialogue.turns[1:]):
        for act in source.user_acts:
            if act.type not in (*_COURTESIES, *_BARE, "INFORM"):
                record = f"{dialogue.dialogue_id} turn {len(turns)}: {act.type}"
                skip(record, "acts that we have no meaning for")
        user = Utterance(list(reader.user_acts(source)), text=source.user_utterance.text)
        turn = Turn(user, Utterance(), state={service: reader.state} if reader.state else {})
        if following and (reply := following.system_utterance):
            turn.system = Utterance(
                list(reader.reply(following, reply, turn.calls)), text=reply.text
            )
        turns.append(turn)
    return turns


class _Reader:
    def __init__(self, service: str, task: str, outline: Outline) -> None:
        self.service, self.task, self.outline = service, task, outline
        self.state: Row = {}
        self.suggested: set[tuple[str, str]] = set()
        self.last_call: Call | None = None

    def user_acts(self, turn: SourceTurn) -> Iterator[Act]:
        state = {slot: value for slot, value in turn.state.items() if slot in self.outline.slots}
        spans = {slot: span for slot, _, span in turn.user_utterance.mentions()}
        given = {s: v for s, v in state.items() if s in spans or v != self.state.get(s)}
        kinds = dict.fromkeys(act.type for act in turn.user_acts)
        accepted = {s for s, v in given.items() if "AFFIRM" in kinds and (s, v) in self.suggested}
        self.state = state
        if turn.user_intents:
            yield Act(Intent.WANT, self.service, task=self.task)
        for kind in kinds:
            if kind in _COURTESIES:
                yield Act(_COURTESIES[kind])
            elif kind in _BARE and not (kind == "AFFIRM" and accepted):
                yield Act(_BARE[kind], self.service)
        for slot, value in given.items():
            intent = Intent.AFFIRM if slot in accepted else Intent.INFORM
            yield Act(intent, self.service, slot, value, span=spans.get(slot))

    def reply(self, turn: SourceTurn, reply: SourceUtterance, calls: list[Call]) -> Iterator[Act]:
        yield from self._outcome({act.type for act in turn.system_acts}, calls)
        spans = {(slot, words): span for slot, words, span in reply.mentions()}
        agreed = any(act.type == "AFFIRM" for act in turn.user_acts)
        names = [
            a for a in turn.system_acts if a.type in ("OFFER", "SELECT") and self._names(a.slot)
        ]
        self.suggested = {(act.slot, act.value) for act in turn.system_acts}
        for act in sorted(turn.system_acts, key=lambda act: not self._names(act.slot)):
            slot, value, span = act.slot, act.value, spans.get((act.slot, act.value))
            # The system words values its own way: "march 08" for the user's "wednesday".
            if act.type == "NOTIFY_SUCCESS" or (act.type == "CONFIRM" and agreed):
                value = self.state.get(slot, value)
            if act in names or (act.type == "NOTIFY_SUCCESS" and self._names(slot)):
                # A list gives no rows, so that the user can still pick any of them by its name.
                row = self._row(value) if len(names) < 2 else None
                yield Act(Intent.OFFER, self.service, slot, value, entity=row, span=span)
            elif slot and act.type == "NOTIFY_SUCCESS":
                yield Act(Intent.INFORM, self.service, slot, value, span=span)
            elif slot and act.type in _QUESTIONS:
                yield Act(_QUESTIONS[act.type], self.service, slot, value, span=span)

    def _outcome(self, kinds: set[str], calls: list[Call]) -> Iterator[Act]:
        task, ok = self.outline.tasks[self.task], "NOTIFY_SUCCESS" in kinds
        if task.transaction and (ok or kinds & _REFUSALS):
            values = {s: v for s, v in self.state.items() if s in task.inputs and v != DONTCARE}
            row = self._row(self.state.get(self.outline.name_slot or ""))
            call = Call(self.service, self.task, values, row, ok)
            if call != self.last_call:  # else the system is only asked to say it again
                calls.append(call)
            self.last_call = call
            yield Act(Intent.DONE if ok else Intent.FAILED, self.service, task=self.task)
        elif kinds & _REFUSALS:
            yield Act(Intent.NOOFFER, self.service)

    def _names(self, slot: str) -> bool:
        return slot == self.outline.name_slot

    def _row(self, name: str | None) -> int | None:
        table, slot = self.outline.table, self.outline.name_slot
        return table.find(self.state | {slot: name}) if table and slot and name else None
