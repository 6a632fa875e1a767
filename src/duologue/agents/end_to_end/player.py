"""Any model of replies as a system in words, with true values and real transactions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

from duologue.agents.end_to_end.situation import Desk, Notebook, Said, Situation
from duologue.agents.plain import SystemTurn
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Call
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.language.delexical import State

EXPLANATIONS = "explanations"
"""The key, in a dialogue's `meta`, of a list with one JSON object for each reply."""


class Reply(NamedTuple):
    words: list[str]
    """With placeholders, or with the values themselves."""
    explanation: dict[str, Any] = {}
    """Why it says that. Each value is text, a number or a list of texts."""
    state: State | None = None
    """Its own belief, if it has trackers of its own."""
    entities: dict[str, int] = {}
    """By service, the row that it names, if it chooses rows itself."""


class Model(Protocol):
    desk: Desk

    def replies(self, situations: Sequence[Situation]) -> list[Reply]: ...


class Conversations:
    """The system's notebooks for the rows of one side."""

    def __init__(self, desk: Desk, side: Side, notebooks: dict[int, Notebook]) -> None:
        self._desk, self._side, self._notebooks = desk, side, notebooks

    def listen(self, row: int) -> Situation:
        """The built-in tracker takes the place of a corpus's state labels."""
        side, turn = self._side, SystemTurn(self._side, row, self._desk.domain)
        if turn.number == 0:
            self._notebooks[row] = Notebook(self._desk, side.context(row).scope)
        return self._notebooks[row].hear(side.heard_text(row), turn.heard, turn.state)

    def speak(self, row: int, reply: Reply) -> None:
        """A transaction is made when the reply gives its outputs, or reads as reporting it."""
        side, notebook = self._side, self._notebooks[row]
        if reply.state is not None:
            notebook.believe(reply.state)
        for service, entity in reply.entities.items():
            notebook.choose(service, entity)
        for due in self._claimed(row, reply.words):
            call = SystemTurn(side, row, self._desk.domain).transact(
                due.service, due.task, due.values, due.entity, replace=due.replaces
            )
            if not call.ok:  # the model could not have known, so its words do not fit
                refusal = Act(Intent.FAILED, call.service, task=call.task)
                return self._say_instead(row, refusal)
            notebook.standing[call.service] = call
        text, kept = notebook.fill(reply.words)
        if not text:
            return self._say_instead(row, Act(Intent.REPEAT))
        notebook.note_reply(Said(text, kept))
        return side.say_text(row, text)

    def _claimed(self, row: int, words: list[str]) -> list[Call]:
        notebook, services = self._notebooks[row], self._desk.domain.services
        given = [ref for word in words if (ref := self._desk.placeholders.get(word))]
        claimed = []
        for service in dict.fromkeys([notebook.service, *(ref.service for ref in given)]):
            if due := notebook.due(service):
                outputs = services[service].tasks[due.task].answers
                if any((service, slot) in given for slot in outputs) or any(
                    act.intent == Intent.DONE and act.service == service
                    for act in self._side.understand(row, notebook.fill(words).text)
                ):
                    claimed.append(due)
        return claimed

    def _say_instead(self, row: int, act: Act) -> None:
        self._notebooks[row].note_reply(Said("", []))
        self._side.say(row, [act])


class EndToEndPlayer:
    batch_size = 256
    in_words = True

    def __init__(self, model: Model) -> None:
        self.model = model
        self._notebooks: WeakKeyDictionary[Side, dict[int, Notebook]] = WeakKeyDictionary()

    def reset(self, side: Side, rows: Ints) -> None:
        self._notebooks.setdefault(side, {})

    def act(self, side: Side, rows: Ints) -> None:
        conversations = Conversations(self.model.desk, side, self._notebooks[side])
        replies = self.model.replies([conversations.listen(row) for row in rows.tolist()])
        for row, reply in zip(rows.tolist(), replies, strict=True):
            explanation = {"generated": " ".join(reply.words)} | reply.explanation
            side.notes(row).setdefault(EXPLANATIONS, []).append(explanation)
            conversations.speak(row, reply)
